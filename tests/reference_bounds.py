"""The guarantees typed a second time, apart from the claim records, to run in mpmath or in NumPy."""

from fractions import Fraction
from types import SimpleNamespace

import mpmath
import numpy as np

from sgdbounds_bounds import planning
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.planning.inputs import typed_setting

MIRROR = {"D": 2, "G": 1, "R_1": 0.5, "R_sup": 2, "nu": 1.5, "nu1": 0.3, "n": 10, "H": 2}
PROJECTED = {"D": 2, "r": 1, "u": 1, "ell": 1, "n": 10, "sigma_hat": 0.3}

MP = SimpleNamespace(exp=mpmath.exp, log=mpmath.log, sqrt=mpmath.sqrt, minimum=min)


def planned(prefix, as_printed=False, **values):
    algorithm = catalog.algorithm_of(prefix)
    claims = catalog.select(prefix, algorithm.guarantees)
    return planning.plan(claims, typed_setting(algorithm, values, as_printed), as_printed)


def candidate(claim, as_printed=False, **values):
    (only,) = planned(claim, as_printed, **values).candidates
    return only


def evaluated(claim, as_printed=False, **values):
    setting = typed_setting(catalog.algorithm_of(claim), values, as_printed)
    return planning.evaluate(catalog.find(claim), setting, as_printed)


def precise(values):
    return SimpleNamespace(**{name: mpmath.mpf(str(value)) for name, value in values.items()})


def power_law_sums(factor, power, bias_factor, t):
    """sums(i, j) = the sum of step^i·bias^j to t, for step = factor/k^power and bias = bias_factor/k."""

    def sums(i, j):
        order = i * power + j
        return factor**i * bias_factor**j * (mpmath.zeta(order) - mpmath.zeta(order, t + 1))

    return sums


def mirror_holds(claim, c, sums, largest, whole_bias, m=np):
    """Whether the claim gives c.epsilon with probability 1 - c.delta, at sigma_R = 1 and kappa1 = 3."""
    A, S, Q, M = sums(1, 0), sums(2, 0), sums(4, 0), sums(1, 1)
    K = m.exp(-2 * whole_bias)
    tau, L1, L2 = c.epsilon * K * A / 3, m.log(1 / c.delta), m.log(2 / c.delta)
    T = (c.nu**2 + c.G**2) * S + sums(2, 2)
    C = c.R_1 + c.nu**2 * S / 2
    Gamma = c.G**2 * S + 2 * c.G * sums(2, 1) + sums(2, 2)
    psi = 1.5 * ((c.G**2 + c.n * c.nu1**2) * S + sums(2, 2) + 0.75 * c.n * (c.n + 2) * c.nu1**4 * Q)
    short = 2 * c.nu1**2 * (c.n + 2) / c.n * 3 * largest**2 <= 2
    if claim == "thm3.6":
        return (tau >= c.R_1 + M) & (c.nu**2 * S / (2 * tau) + 3 * c.D**2 * T / tau**2 <= c.delta)
    if claim == "cor2":
        return (tau >= c.R_sup + M) & (tau >= c.nu**2 * S / c.delta) & (tau**2 >= 3 * K * c.D**2 * T)
    if claim.startswith("thm3.10"):
        if claim.endswith("printed"):
            psi = 1.5 * ((c.G**2 + c.last_bias**2) * S + 0.75 * c.nu2**2 * Q)
        failure = m.exp(-(tau**2) / (2 * c.D**2 * c.nu1**2 * S)) + m.exp(m.minimum(psi - tau, 1))
        return short & (tau >= c.R_1 + M) & (failure <= c.delta)
    if claim == "cor3":
        return short & (tau >= c.R_sup + M) & (tau**2 >= 2 * c.D**2 * c.nu1**2 * S * L2) & (tau >= L2 + psi)
    if claim == "sharp.mean":
        return C + m.minimum(c.D, M + m.sqrt(M**2 + 2 * C)) * M <= c.epsilon * A
    if claim == "sharp.tail":
        return C + c.D * M + c.D * c.nu * m.sqrt(S * (1 - c.delta) / c.delta) <= c.epsilon * A
    if claim == "sharp.bounded":
        noise = c.H**2 * S / 2 + c.D * c.nu1 * m.sqrt(2 * S * L1)
    elif claim == "sharp.subgaussian":
        cross = 2 * c.D * (c.G * sums(3, 0) + sums(3, 1))
        fourth = c.G**2 * Q + 2 * c.G * sums(4, 1) + sums(4, 2)
        w = c.nu1**2 * (c.D**2 * S + cross + fourth) + c.n * c.nu1**4 * Q / 2
        noise = (Gamma + c.n * c.nu1**2 * S) / 2 + m.sqrt(2 * w * L1) + c.nu1**2 * largest**2 * L1
    else:
        assert claim == "sharp.subgaussian l1"
        spread = 4 * c.nu1**2 * (m.log(m.sqrt(2) * c.n) * S + largest**2 * L2)
        noise = c.D * c.nu1 * m.sqrt(2 * S * L2) + (m.sqrt(Gamma) + m.sqrt(spread)) ** 2 / 2
    return c.R_1 + c.D * M + noise <= c.epsilon * A


def projected_constants(c, m=MP):
    """c1 to c9 under A1, with w."""
    w, grown = c.u * (1 + 2 * c.ell), m.exp(c.ell)
    c1 = grown * m.sqrt(c.n) * c.sigma_hat
    c2 = (c.u + m.sqrt(2 * c.u * (c.D * c.u + c.D**2) / c.r)) * grown
    return SimpleNamespace(
        w=w,
        c1=c1,
        c2=c2,
        c3=2 * m.sqrt(2) * grown**2 * c.sigma_hat * c.D,
        c4=4 * grown**2 * c.sigma_hat**2,
        c5=grown**2 * (c.n + 1) * c.sigma_hat**2,
        c6=w * c1,
        c7=w * c2,
        c8=2 * w * (c1 + c2),
        c9=c.D * c.u + w * (c1 + c2),
    )


def greedy_breaks(steps):
    """The paper's break points, by adding one step at a time."""
    points, time = [0], Fraction(0) if isinstance(steps[0], Fraction) else 0.0
    for index, step in enumerate(steps):
        if time + step > 1:
            points.append(index)
            time -= time
        time += step
    return [*points, len(steps)]


def theorem_4(c, windows, m=MP):
    """The mean bound, its Markov term times the radius, the tail bound and the tail's radius.

    `windows` lists each window's sum of steps, sum of squares and largest step.
    """
    k, A = projected_constants(c, m), sum(time for time, _, _ in windows)
    drifts = [k.c1 * m.sqrt(S) + k.c2 * m.sqrt(a) for _, S, a in windows]
    L = m.log(2 * len(windows) / c.delta)
    h = [m.sqrt(k.c3 * m.sqrt(L * S) + (k.c4 * L + k.c5) * S) + k.c2 * m.sqrt(a) for _, S, a in windows]
    markov = c.u**2 * sum(each[0] * drift for each, drift in zip(windows, drifts, strict=True)) / A
    return (k.w * sum(drifts) + c.D * c.u) / A, markov, (k.w * sum(h) + c.D * c.u) / A, max(h)


def corollary_7_tail(c, step, N, m=MP):
    k, L = projected_constants(c, m), m.log(2 * (2 * step * N + 1) / c.delta)
    radius = (m.sqrt(k.c3 * m.sqrt(L) + k.c4 * L + k.c5) + k.c2) * step**0.25
    return 2 * k.w * radius + (k.w * radius + c.D * c.u) / (step * N), radius


def moreau(c, step, lam, omega=None, maximum=max, log=mpmath.log):
    """At a constant step the sharper bounds are start/N + floor. Returns both, and kappa."""
    theta, b = 1 - lam * c.ell, step / lam
    kappa, F = theta * (1 - theta * b / 2), maximum(1 + lam * c.ell, c.u * lam / c.radius)
    start, noise = c.D * c.u, c.n * c.sigma_hat**2 * step**2 / (2 * lam)
    if omega is not None:
        kappa = kappa - omega / (2 * (1 - omega * b))
        start, noise = start + c.sigma_hat**2 * step * log(1 / c.delta) / omega, noise / (1 - omega * b)
    return F**2 * start / (kappa * step), F**2 * noise / (kappa * step), kappa
