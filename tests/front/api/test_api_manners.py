"""The API is safe in threads, silent, and leaves no global state changed."""

import random
from concurrent.futures import ThreadPoolExecutor

import flint
import mpmath
import numpy as np

import sgdbounds as sb

PROBLEM = {"dimension": 2, "set": sb.Ball(1), "noise": sb.Gaussian(1)}


def verified(folder):
    problem = sb.Problem.from_formula("sum((x - 1)^2)", **PROBLEM)
    results = sb.verify(problem, algorithm="mirror-descent", step="0.1/k^0.6", N=200, trials=64, epsilon=0.5)
    results.write(folder, ["md"])
    return (folder / "report.md").read_text("utf-8")


def jobs(folder):
    return [
        lambda: sb.plan(bound="1/sqrt(N)", epsilon="1e-200").best.iterations,
        lambda: sb.plan(claim="smd", D=2, nu=1.5, R_1=0.5, step="auto", epsilon=0.1, confidence=0.95).best,
        lambda: sb.evaluate("psgd.c2", D=2, r=1, u=1, ell=1).value,
        lambda: sb.check("exp(x) >= 1 + x + x^2/2").witness,
        lambda: verified(folder / "first"),
        lambda: verified(folder / "second"),
    ]


def global_state():
    return (
        flint.ctx.prec,
        flint.ctx.cap,
        mpmath.mp.prec,
        random.getstate(),
        np.random.get_state()[1].tobytes(),
        np.geterr(),
    )


def test_calls_in_threads_agree_with_calls_in_turn_and_leave_no_trace(tmp_path, capfd):
    before = global_state()
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda job: job(), jobs(tmp_path / "together")))
    assert together == [job() for job in jobs(tmp_path / "alone")]
    assert together[0] == 10**400
    assert global_state() == before
    assert capfd.readouterr() == ("", "")


def test_records_display_in_a_notebook():
    assert r"\mathbb{P}" in sb.claim("smd.thm3.6")._repr_latex_()
    assert "<table" in sb.plan(bound="1/N", epsilon=0.1)._repr_html_()
    problem = sb.Problem.from_formula("sum((x - 1)^2)", **PROBLEM)
    page = sb.verify(problem, algorithm="mirror-descent", step=0.01, N=200, trials=64)._repr_html_()
    assert "<table" in page
    assert "<svg" in page or "<img" in page


def test_every_public_name_resolves():
    assert all(getattr(sb, name) for name in sb.__all__)
