"""Random one-step claims about abstract functions, with a meaning of their own that uses no code of `check`."""

import re
from fractions import Fraction
from itertools import permutations

import numpy as np

CURVATURES = {"2-smooth": (-2, 2), "2-smooth convex": (0, 2), "2-smooth 0.5-strongly convex": (0.5, 2)}
STEPS = {
    "plain": "y = x - {h}*grad f(x)",
    "projected": "C convex set; x, z in C; y = proj(C, x - {h}*grad f(x))",
    "noisy": "E[g] = grad f(x); E[norm(g - grad f(x))^2] <= norm(x - z)^2; y = x - {h}*g",
    "sampled": "fi {kind}; E[fi] = f; y = x - {h}*grad fi(x)",
}
TERMS = {
    "(f(y) - f(x))": lambda f, df, x, y, z: f(y) - f(x),
    "(f(y) - f(z))": lambda f, df, x, y, z: f(y) - f(z),
    "<grad f(y), y - x>": lambda f, df, x, y, z: df(y) @ (y - x),
    "<grad f(y), grad f(x)>": lambda f, df, x, y, z: df(y) @ df(x),
    "<grad f(x), y - z>": lambda f, df, x, y, z: df(x) @ (y - z),
    "norm(y - z)^2": lambda f, df, x, y, z: (y - z) @ (y - z),
    "norm(grad f(y))^2": lambda f, df, x, y, z: df(y) @ df(y),
}
SIZE = "(norm(x - z)^2 + norm(grad f(x))^2 + E[norm(y - x)^2])"


class RandomStep:
    """E[a few terms] <= c*SIZE, after one step of some kind on a function of some class."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.kind, self.step = random.choice(list(CURVATURES)), list(STEPS)[seed % len(STEPS)]
        self.h = Fraction(int(random.integers(1, 13)), 10)
        self.weights = {
            str(term): int(random.choice([-2, -1, 1, 3])) for term in random.choice(list(TERMS), 3)
        }
        self.where = f"f {self.kind}; x, z in R^n; " + STEPS[self.step].format(
            h=float(self.h), kind=self.kind
        )

    def claim(self, c):
        text = f"E[{' + '.join(f'({w})*{term}' for term, w in self.weights.items())}] <= ({c})*{SIZE}"
        return text if self.step in ("noisy", "sampled") else text.replace("E[", "(").replace("]", ")")

    def sides(self, f, df, x, z, outcomes):
        """The left side, and SIZE. Each outcome is a probability and a y."""
        left = sum(
            p * w * TERMS[term](f, df, x, y, z) for p, y in outcomes for term, w in self.weights.items()
        )
        return left, (x - z) @ (x - z) + df(x) @ df(x) + sum(p * (y - x) @ (y - x) for p, y in outcomes)

    def largest_ratio(self, count):
        """Over real functions of one variable, with one curvature to the left of a kink and one to its right."""
        return max(np.divide(*self._real_run()) for _ in range(count))

    def _real_run(self):
        random, h = self.random, float(self.h)
        x, z = random.normal(size=(2, 1))
        parts = [
            (random.normal(), random.normal(), random.choice(CURVATURES[self.kind], 2)) for _ in range(2)
        ]
        parts = parts if self.step == "sampled" else parts[:1]

        def slope(u, kink, tilt, curvatures):
            return tilt + curvatures[int(u[0] > kink)] * (u - kink)

        def f(u):
            return np.mean([(part[1] + slope(u, *part)) @ (u - part[0]) / 2 for part in parts])

        def df(u):
            return np.mean([slope(u, *part) for part in parts], axis=0)

        ys = [x - h * slope(x, *part) for part in parts]
        if self.step == "noisy":
            ys = [ys[0] + side * h * (x - z) for side in (1, -1)]
        if self.step == "projected":
            ys = [np.clip(ys[0], min(x, z) - random.choice([0, 1]), max(x, z) + random.choice([0, 1]))]
        return self.sides(f, df, x, z, [(1 / len(ys), y) for y in ys])

    def is_counterexample(self, link, c):
        """Whether the printed numbers meet every hypothesis, and break the claim, in exact arithmetic."""
        text = "\n".join(link.notes)
        x, z, ys = (vectors(link.point.values[name]) for name in "xzy")
        law = re.search(r"probabilities (\S+) and (\S+)\.", text)
        chances = list(map(Fraction, law.groups())) if law else [1]
        tables = [table(part) for part in text.split("(u) = ")[1:]]
        mixture = list(zip(chances if self.step == "sampled" else [1], tables, strict=True))

        def f(u):
            return sum(p * rows[tuple(u)][0] for p, rows in mixture)

        def df(u):
            return sum(p * rows[tuple(u)][1] for p, rows in mixture)

        (x,), (z,), outcomes = x, z, list(zip(chances, ys, strict=True))
        errors = [(x - y) / self.h - df(x) for y in ys]
        follows = {
            "plain": lambda: not errors[0].any(),
            "projected": lambda: all(errors[0] @ (w - ys[0]) <= 0 for w in (x, z)),
            "noisy": lambda: (
                not sum(p * e for p, e in zip(chances, errors, strict=True)).any()
                and sum(p * e @ e for p, e in zip(chances, errors, strict=True)) <= (x - z) @ (x - z)
            ),
            "sampled": lambda: all(
                (y == x - self.h * t[tuple(x)][1]).all() for y, t in zip(ys, tables, strict=True)
            ),
        }[self.step]()
        left, size = self.sides(f, df, x, z, outcomes)
        in_class = all(interpolable(rows, *map(Fraction, CURVATURES[self.kind])) for rows in tables)
        return follows and in_class and left > Fraction(c) * size


def vectors(text):
    return [np.array(list(map(Fraction, row.split(", ")))) for row in re.findall(r"\[(.*?)\]", text)]


def table(text):
    rows = re.findall(r"(\[.*\]): value (\S+), gradient (\[.*\])", text)
    return {tuple(vectors(x)[0]): (Fraction(value), vectors(gradient)[0]) for x, value, gradient in rows}


def interpolable(rows, low, high):
    """Theorem 4 of Taylor, Hendrickx and Glineur (2017), in the form printed there."""
    for (x, (v, g)), (y, (w, h)) in permutations(rows.items(), 2):
        dx, dg = np.subtract(x, y), g - h
        if v - w - h @ dx < (dg @ dg / high + low * dx @ dx - 2 * low / high * dg @ dx) / (
            2 * (1 - low / high)
        ):
            return False
    return True
