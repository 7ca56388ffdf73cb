"""`check` on textbook inequalities and their false twins, beside random sampling and SymPy alone.

    python benchmarks/inequalities.py [--only PATTERN] [--suite FILE]

Both peers get a statement already parsed, written out at its first few dimensions, and with closed forms in
place of expectations, so the comparison is of the search and the proof alone. SymPy cannot be interrupted, so
it runs in a child process that is stopped at `check`'s own time budget.
"""

import argparse
import multiprocessing
import re
import signal
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sympy

from sgdbounds_verify.inequalities import check
from sgdbounds_verify.inequalities.algebra import nodes
from sgdbounds_verify.inequalities.algebra.region import Extent, Region
from sgdbounds_verify.inequalities.algebra.reparametrisation import enclosing
from sgdbounds_verify.inequalities.algebra.special import Gamma, NormalTail
from sgdbounds_verify.inequalities.algebra.values import estimate
from sgdbounds_verify.inequalities.budget import Budget, Intractable
from sgdbounds_verify.inequalities.checker import SCALAR_SECONDS
from sgdbounds_verify.inequalities.language import read
from sgdbounds_verify.inequalities.language.proposition import proposition
from sgdbounds_verify.inequalities.probability.quadrature import Integral
from sgdbounds_verify.inequalities.proof.reductions import without_normal_vectors
from sgdbounds_verify.inequalities.proof.sized import SizedInequality, instantiate, sizes_to_try

SUITE = Path(__file__).with_suffix(".txt")
SAMPLES = 100_000
IN_SYMPY = {
    nodes.Abs: sympy.Abs,
    nodes.Max: sympy.Max,
    nodes.floor: sympy.floor,
    nodes.When: lambda test, a, b: sympy.Piecewise((a, test > 0), (b, True)),
    Gamma: sympy.gamma,
    NormalTail: lambda x: sympy.erfc(x / sympy.sqrt(2)) / 2,
}


class Case(NamedTuple):
    name: str
    true: bool
    inequality: str
    where: str


def read_suite(path: Path = SUITE) -> Iterator[Case]:
    for name, *lines in re.findall(r"^\[(.*)\]\n(.*)\n(.*)", path.read_text(encoding="utf-8"), re.MULTILINE):
        true, twin = (line.split(" where ") for line in lines)
        yield Case(name, True, *true)
        yield Case(name, False, *(old if new == "same" else new for old, new in zip(true, twin, strict=True)))


def written_out(case: Case) -> tuple[list[tuple[SizedInequality, Region]], bool]:
    """The first instances, and whether they are all."""
    statement = without_normal_vectors(proposition(read(case.inequality, case.where)[0]))
    chosen, complete = sizes_to_try(statement)
    instances = []
    for sizes in chosen[:8]:
        with suppress(Intractable):
            instance = instantiate(statement, sizes, Budget(10))
            instances.append((instance, enclosing(instance.ranges, list(instance.conditions))))
    return instances, complete and len(instances) == len(chosen)


def by_check(case: Case) -> str:
    return str(check(case.inequality, case.where).verdict)


def by_sampling(case: Case, tolerance: float = 1e-9) -> str:
    """Uniform points, with infinite ranges cut to a width of 10 or 20. A violation must pass the tolerance."""
    random, (instances, _) = np.random.default_rng(0), written_out(case)
    for instance, region in instances:
        count = SAMPLES // len(instances) // (100 if instance.claim.expression.has(Integral) else 1)
        points = {x: _uniform(span, count, random) for x, span in region.box}
        left, right, gap = (
            estimate(e, points).value for e in (instance.left, instance.right, instance.claim[0])
        )
        with np.errstate(all="ignore"):
            margin = -abs(gap) if instance.claim.signs == nodes.ZERO else gap
            broken = margin < -tolerance * (1 + abs(left) + abs(right))
            for fact, signs in region.facts:
                broken = broken & np.isin(np.sign(estimate(fact, points).value), list(signs))
        if np.any(broken):
            return "refuted"
    return "consistent"


def _uniform(span: Extent, count: int, random: np.random.Generator) -> np.ndarray:
    low = float(span.low if span.low.is_finite else min(span.high, 0) - 10)
    high = float(span.high if span.high.is_finite else max(span.low, 0) + 10)
    return np.round(random.uniform(low, high, count)) if span.integer else random.uniform(low, high, count)


def by_sympy(case: Case) -> str:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=_ask_sympy, args=(case, sender))
    child.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:  # It ran out of time.
        return "consistent"
    finally:
        child.join()


def _ask_sympy(case: Case, sender: Connection) -> None:
    instances, complete = written_out(case)
    signal.setitimer(signal.ITIMER_VIRTUAL, SCALAR_SECONDS)
    answers = []
    for instance, region in instances:
        with suppress(NotImplementedError, TypeError, ValueError, AttributeError, sympy.PolynomialError):
            answers.append(_sympy_decides(instance, region))
        if False in answers:
            break
    proved = complete and answers == [True] * len(instances)
    sender.send("refuted" if False in answers else "proved" if proved else "consistent")


def _sympy_decides(instance: SizedInequality, region: Region) -> bool | None:
    """Assumptions, `factor` and `simplify`, and then `solveset` if there is one real variable."""
    signs = {nodes.POSITIVE: {"positive": True}, nodes.NONNEGATIVE: {"nonnegative": True}}
    names = {x: sympy.Symbol(x.name, real=True, **signs.get(span.signs(), {})) for x, span in region.box}
    gap = instance.claim.expression.xreplace(names)
    gap = gap.replace(lambda node: node.func in IN_SYMPY, lambda node: IN_SYMPY[node.func](*node.args))
    relation = {nodes.POSITIVE: sympy.Gt, nodes.NONNEGATIVE: sympy.Ge, nodes.ZERO: sympy.Eq}[
        instance.claim.signs
    ]
    for rewrite in (sympy.expand, sympy.factor, sympy.simplify):
        if (answer := relation(rewrite(gap), 0)) in (sympy.true, sympy.false):
            return bool(answer)
    if len(names) != 1 or region.facts:
        return None
    ((x, span),) = region.box
    failures = sympy.solveset(
        ~relation(gap, 0), names[x], sympy.Interval(span.low, span.high, span.low_open, span.high_open)
    )
    if (
        failures.is_empty is None
        or failures.has(sympy.ConditionSet)
        or (span.integer and not failures.is_empty)
    ):
        return None
    return failures.is_empty


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the names to run")
    parser.add_argument("--suite", type=Path, default=SUITE)
    arguments = parser.parse_args()
    cases = [case for case in read_suite(arguments.suite) if re.search(arguments.only, case.name)]
    methods = {"check": by_check, "random sampling": by_sampling, "SymPy alone": by_sympy}
    tallies = {name: Counter[tuple[bool, str]]() for name in methods}
    seconds = []
    for case in cases:
        for name, method in methods.items():
            start = time.process_time()
            verdict = method(case)
            tallies[name][case.true, verdict] += 1
            seconds += [time.process_time() - start] * (name == "check")
            wrong = verdict == ("refuted" if case.true else "proved")
            if wrong or (name == "check" and verdict not in ("proved", "refuted")):
                print(f"{name}: {verdict} for the {str(case.true).lower()} form of '{case.name}'", flush=True)
    print(
        f"\n{len(cases) // 2} pairs\n\n| Method | True proved | False refuted | True refuted | False proved |"
    )
    print("|---|---|---|---|---|")
    for name, tally in tallies.items():
        cells = (
            tally[key] for key in ((True, "proved"), (False, "refuted"), (True, "refuted"), (False, "proved"))
        )
        print(f"| {name} | " + " | ".join(map(str, cells)) + " |")
    print(
        f"\ncheck, CPU seconds for one case: median {statistics.median(seconds):.2f}, most {max(seconds):.1f}"
    )


if __name__ == "__main__":
    main()
