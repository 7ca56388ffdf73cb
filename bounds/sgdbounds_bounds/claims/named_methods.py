"""The methods that a study may ask for by name. They are written as a user's own are."""

from sgdbounds_bounds.claims.method import PROJECTED_STEP, Method
from sgdbounds_bounds.errors import InputError, quote, suggest

_MOMENTS = "m_next = beta1*m + (1 - beta1)*g\nv_next = beta2*v + (1 - beta2)*g^2\n"
_ADAM_VALUES = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8}

METHODS = {
    method.name: method
    for method in (
        PROJECTED_STEP,
        # Polyak, 1964.
        Method(
            "x_next = proj(x - step*g + beta*(x - previous))\nprevious_next = x",
            state={"previous": "x"},
            values={"beta": 0.9},
            name="heavy-ball",
            title="the heavy-ball method",
        ),
        # Nesterov, 1983.
        Method(
            "y = x + beta*(x - previous)\nx_next = proj(y - step*oracle(y))\nprevious_next = x",
            state={"previous": "x"},
            values={"beta": 0.9},
            name="nesterov",
            title="Nesterov's method",
        ),
        # Pascanu, Mikolov and Bengio, 2013, Algorithm 1.
        Method(
            "x_next = proj(x - step*g*clip/max(clip, norm(g)))",
            values={"clip": 1},
            name="clipped",
            title="clipped SGD",
        ),
        # Hazan, Levy and Shalev-Shwartz, 2015, Algorithm 2. Where g is 0 it stays still.
        Method("x_next = proj(x - step*g/max(norm(g), 1e-150))", name="normalized", title="normalised SGD"),
        # Ward, Wu and Bottou, 2019, Algorithm 1.
        Method(
            "b_next = sqrt(b^2 + norm(g)^2)\nx_next = proj(x - step*g/b_next)",
            state={"b": "b0"},
            values={"b0": 0.01},
            name="adagrad-norm",
            title="AdaGrad-norm",
        ),
        # Kingma and Ba, 2015, Algorithm 1.
        Method(
            _MOMENTS + "x_next = proj(x - step*m_next/(1 - beta1^k)/(sqrt(v_next/(1 - beta2^k)) + eps))",
            state={"m": 0, "v": 0},
            values=_ADAM_VALUES,
            name="adam",
            title="Adam",
        ),
        # Reddi, Kale and Kumar, 2018, Algorithm 2, which has no correction for the moments' bias.
        Method(
            _MOMENTS
            + "v_max_next = max(v_max, v_next)\nx_next = proj(x - step*m_next/(sqrt(v_max_next) + eps))",
            state={"m": 0, "v": 0, "v_max": 0},
            values=_ADAM_VALUES,
            name="amsgrad",
            title="AMSGrad",
        ),
    )
}


def method_named(name: str) -> Method:
    plain = "-".join(name.lower().replace("_", " ").replace("normalised", "normalized").split())
    if plain not in METHODS:
        raise InputError(f"unknown method {quote(name)}; {suggest(plain, METHODS)}")
    return METHODS[plain]
