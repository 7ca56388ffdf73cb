"""The papers' counts, this project's and the observed ones, as the table in docs/counts.md."""

import argparse
from pathlib import Path
from typing import Any

from sgdbounds_reports.numbers import count

import sgdbounds as sb

MIRROR = {"D": 2, "G": 1, "R_1": 0.5, "R_sup": 2, "nu1": 0.3, "n": 10, "H": 2}
MIRROR_TARGET = {"algorithm": "mirror-descent", "step": "0.5*k^-0.6", "epsilon": 0.1, "confidence": 0.95}
PROJECTED = {"D": 2, "r": 1, "u": 1, "n": 10, "sigma_hat": 0.3}
PROJECTED_TARGET = {"algorithm": "projected-sgd", "step": "auto", "epsilon": 0.01, "radius": 0.05}


def row(name: str, guaranteed: sb.Plan, observed: sb.Plan) -> str:
    answered = [each for each in guaranteed.candidates if each.guarantee]
    papers = next((each for each in answered if each.form != "sharper"), None)
    cells = ["none" if c is None else f"{count(c.iterations)} (`{c.claim}`)" for c in (papers, answered[0])]
    cells += [("" if each.reached else "> ") + count(each.iterations) for each in observed.observed]
    return "| " + " | ".join([name, *cells]) + " |"


def reference(name: str, problem: sb.Problem, constants: dict, target: dict, seconds: float) -> str:
    """Counts from the typed constants, beside runs of a problem that keeps them."""
    guaranteed = sb.plan(**constants, **target)
    proved = problem.setting(target["algorithm"]).constants
    for constant, value in constants.items():
        if constant != "bias" and float(proved[constant].value) > value * 1.0001:
            raise SystemExit(f"the problem of '{name}' does not keep {constant} = {value}")
    at_that_step: dict[str, Any] = target | {"step": guaranteed.best.step}
    return row(name, guaranteed, sb.plan(problem, observe=True, seconds=seconds, **at_that_step))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="the budget of each observed row")
    seconds = parser.parse_args().seconds
    print("| Case | The papers' best | Our best | Observed at that step | Observed at the best step tried |")
    print("|---|---|---|---|---|")
    shared: dict[str, Any] = {"dimension": 10, "set": sb.Ball(1)}
    for nu, bias in ((1.5, "0"), (1.6, "0.2/k")):
        problem = sb.Problem.from_formula("0.8*x1", noise=sb.Rademacher(0.3), bias=bias, **shared)
        constants = MIRROR | {"nu": nu, "bias": bias}
        print(
            reference(f"mirror descent, bias {bias}", problem, constants, MIRROR_TARGET, seconds), flush=True
        )
    for ell in (1, 5, 20):
        problem = sb.Problem.from_formula(f"sin({ell}*x1)/{ell}", noise=sb.Gaussian(0.3), **shared)
        for sense, confidence in (("mean", None), ("95%", 0.95)):
            name, target = f"projected SGD, ℓ = {ell}, {sense}", PROJECTED_TARGET | {"confidence": confidence}
            print(reference(name, problem, PROJECTED | {"ell": ell}, target, seconds), flush=True)
    for study in sorted((Path(sb.__file__).parent / "examples").glob("*.toml")):
        answer = sb.plan(study, observe=True, seconds=seconds)
        print(row(f"`{study.name}`", answer, answer), flush=True)


if __name__ == "__main__":
    main()
