"""Stored results to draw. Their numbers are made up, since only how they are shown is under test."""

from functools import cache

import numpy as np

from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.plans import Candidate, ObservedCount, Plan, Sweep, SweepRow
from sgdbounds_verify.judging import statements
from sgdbounds_verify.results import (
    BestConstant,
    CertificateRecord,
    Chart,
    CheckRecord,
    ConstantRecord,
    Counterexample,
    Finding,
    LinkRecord,
    OptimumRecord,
    ProofLineRecord,
    Rate,
    Results,
    Series,
    Statement,
)

AWKWARD = r"a_b_c 50% R&D #1 $x^2$ \emph{y} <b>z</b> p|q *w* `v` [u](t) ~ {é} Dvořák γΣ 中 --out"
STEPS = [float(step) for step in np.unique(np.geomspace(1, 5000, 30).round())]
LONG_SUM = " + ".join(rf"\frac{{\nu_{{{term}}}^{{2}} S}}{{2 \sigma_R}}" for term in range(30))
STATEMENT = Statement(
    latex=r"\mathbb{E}\left[\mathrm{gap}\right] \leq \frac{R_1 + \left|x_1 - x_2\right| M}{A}",
    definitions_latex=[r"A = \sum_{k=1}^{N} \alpha_k", r"M = \sum_{k=1}^{N} \alpha_k B_k"],
    conditions_latex=[r"\alpha_k < \frac{1}{2}"],
    facts=["the objective is convex"],
    numbers_latex=r"\frac{0.5 + 2 \cdot 0.25}{36.7} \leq 0.0273",
)


def power_law(label, role, scale, exponent, band=False):
    y = [scale * step**exponent for step in STEPS]
    ends = {"low": [each / 2 for each in y], "high": [each * 2 for each in y]} if band else {}
    return Series(label=label, role=role, x=STEPS, y=y, claim=label if role == "bound" else None, **ends)


def chart(name="gap", label="smd.sharp.mean", **fields):
    series = [
        power_law(label, "bound", 3, -0.4),
        power_law("smd.thm3.6", "bound", 90, -0.4),
        power_law("observed mean", "mean", 0.5, -0.6, band=True),
        power_law("observed 95% quantile", "quantile", 1.2, -0.6),
    ]
    given = {"title": "Bounds over the gap", "x_label": "steps", "y_label": "gap", "series": series}
    return Chart(name=name, **given | fields)


def failure_chart():
    rate = Series(
        label="observed",
        role="rate",
        x=[0.01, 0.1, 1],
        y=[0.5, 0.02, 0],
        low=[0.4, 0.005, 0],
        high=[0.6, 0.05, 0.015],
    )
    bound = Series(label="smd.thm3.10", role="bound", x=[0.01, 0.1, 1], y=[1, 0.5, 1e-200])
    return chart("failures", title="Failure rates", x_label="ε", y_label="P(gap ≥ ε)", series=[bound, rate])


def finding(claim="smd.sharp.mean", **fields):
    rate = Rate(
        over="steps",
        window=(100, 5000),
        exponent="-2/5",
        bound_slope=-0.4321,
        observed_slope=-0.6149,
        interval=(-0.6512, -0.5788),
        slack=31.26,
    )
    given = {
        "form": "sharper",
        "verdict": "consistent",
        "standing": "proved",
        "origin": "proved",
        "title": "Mean gap of the averaged iterate",
        "statement": STATEMENT,
        "quantity": "mean gap",
        "steps": 5000,
        "trials": 200,
        "bound": "0.0991000000001",
        "observed": 0.003171,
        "observed_upper": 0.004001,
        "tightness": 0.1667,
        "rates": [rate],
        "method": "betting bound on the mean",
    }
    return Finding(claim=claim, **given | fields)


def candidate(claim="smd.sharp.bounded", iterations="1312345", **fields):
    given = {"status": "ok", "form": "sharper", "step": "0.000401", "guarantee": True, "origin": "proved"}
    return Candidate(claim=claim, iterations=iterations and int(iterations), **given | fields)


def plan(best=None, **fields):
    best = best or candidate()
    others = [
        candidate("smd.thm3.6", "123001" + "0" * 152, form="printed", least=False),
        candidate("smd.cor2", None, status="inapplicable", guarantee=False, reason="R_sup is infinite"),
    ]
    question = "Gap of the averaged iterate <= 0.01, with 95% confidence"
    given = {"question": question, "epsilon": "0.01", "confidence": "0.95", "candidates": (best, *others)}
    return Plan(best=best, **given | fields)


def verification(**fields):
    given = {
        "title": "Median fit on a ball",
        "algorithm": "mirror-descent",
        "study": {"format": 1, "problem": {"set": {"kind": "ball", "radius": 1}}, "run": {"N": 5000}},
        "problem": {"Set": "ball of radius 1", "Step": "0.5*k^-0.6"},
        "versions": {"sgdbounds": "0.1.0"},
        "seed": 0,
        "command": "sgdbounds verify study.toml",
        "constants": [
            ConstantRecord(
                name="G", latex="G", value="2.00001", origin="proved", meaning="bound on gradients"
            ),
            ConstantRecord(
                name="sigma_R", latex=r"\sigma_R", value="0.999999", origin="given", rounds="down"
            ),
        ],
        "plan": plan(),
        "findings": [
            finding(),
            finding("smd.thm3.6", form="printed", quantity="95% quantile of the gap", bound="2.98e400"),
            Finding(claim="smd.cor2", form="printed", verdict="inapplicable", reason="R_sup is infinite"),
        ],
        "charts": [],
        **statements.context(catalog.algorithm("mirror-descent"), [catalog.find("smd.thm3.6")]),
    }
    return Results(kind="verify", **given | fields)


def swept_plan():
    observed = [
        ObservedCount(
            label="at the guaranteed step", step="0.000401", iterations="12842", reached=True, trials=200
        ),
        ObservedCount(
            label="best step tried", step="0.3", iterations="1999" + "0" * 18, reached=False, trials=20
        ),
    ]
    rows = [
        SweepRow(value=f"1e-{power}", best=candidate(iterations=str(131 * 100**power))) for power in (1, 2, 3)
    ]
    sweep = Sweep(name="epsilon", rows=[*rows, SweepRow(value="1e-9", best=None)])
    record = plan(
        observed=observed, sweep=sweep, explanation=["the noise term dominates"], assumptions=["convexity"]
    )
    return Results(kind="plan", title="A plan", algorithm="mirror-descent", plan=record)


def audit(size=130):
    ordinary = [
        finding(
            f"{('smd.eq', 'psgd.lemma', 'psgd.eq')[number % 3]}{number}",
            form="printed",
            rates=[],
            statement=None,
            tightness=0.95**number,
            refuted_when_shrunk=2 if number < size - 3 else 1000,
            weak=number >= size - 3,
            instance="linear objective on the unit ball with Gaussian noise",
        )
        for number in range(size)
    ]
    erratum = {"erratum": "E1", "source": "Lemma 3.8", "rates": []}
    printed = finding(
        "smd.lemma3.8",
        form="printed",
        standing="refuted",
        verdict="refuted",
        tightness=1.0997,
        witness={"lambda": "0.1", "nu2": "1"},
        replay="sgdbounds check 'exp(lambda) <= exp(lambda^2/2)' --where 'lambda = 0.1'",
        **erratum,
    )
    repaired = finding("smd.lemma3.8", form="repaired", verdict="proved", **erratum)
    return Results(
        kind="audit",
        title="Audit of both papers",
        seed=0,
        findings=[*ordinary, printed, repaired],
        errata={"E1": "Jensen's inequality runs the other way."},
    )


def awkward():
    """Special characters in every piece of text, formulas longer than a line, and words that cannot break."""
    unbroken = "W" * 200
    statement = Statement(
        latex=rf"\mathrm{{gap}} \leq {LONG_SUM}",
        definitions_latex=[
            rf"A = \frac{{{LONG_SUM}}}{{N}}",
            rf"B = \sqrt{{{LONG_SUM}}}",
            r"C = \left(γ + 1\right)^{2}",
        ],
        facts=[AWKWARD],
    )
    texts = dict.fromkeys(("title", "source", "case", "quantity", "reason", "method", "replay"), AWKWARD)
    labels = {"title": AWKWARD, "caption": AWKWARD, "x_label": r"$\nonsense$ 中", "y_label": AWKWARD}
    return verification(
        title=AWKWARD,
        study={"title": AWKWARD, "problem": {"objective": "```\n" + unbroken}},
        problem={AWKWARD: AWKWARD, "Path": "/data/" + unbroken},
        command=AWKWARD,
        notes=[AWKWARD, "- 1. [x]", unbroken],
        plan=plan(candidate(AWKWARD, step=AWKWARD, notes=[AWKWARD]), question=AWKWARD),
        findings=[finding(AWKWARD, form="user", statement=statement, witness={AWKWARD: unbroken}, **texts)],
        charts=[chart("../Odd name", label="=1+1 _run $a$", **labels)],
    )


@cache
def catalogue_formulas():
    """Every formula of every claim, as the product prints them."""
    cases = (case for claim in catalog.everything() for form in claim.forms for case in form.cases)
    printed = map(statements.statement, cases)
    lines = (
        line for each in printed for line in (each.latex, *each.definitions_latex, *each.conditions_latex)
    )
    return list(dict.fromkeys(lines))


def catalogue():
    first, *others = catalogue_formulas()
    statement = Statement(latex=first, definitions_latex=others)
    return Results(kind="verify", title="The catalogue", findings=[finding(statement=statement)])


def certified_plan():
    """A plan on data, with every kind of count."""
    cost = {"gradient_evaluations": "6400", "epochs": "27.3"}
    observed = (
        ObservedCount("best step", "0.3", "400", True, 2000, certified=True, risk=1e-9, **cost),
        ObservedCount("at the guaranteed step", "0.000401", "12842", True, 50, interval=("11000", "15000")),
    )
    best = candidate(gradient_evaluations="20997520", epochs="89352")
    record = plan(best, observed=observed, sweep=Sweep("batch", (SweepRow("16", best, observed[:1]),)))
    optimum = OptimumRecord(
        low="0.25", high="0.2500001", origin="proved", start_gap="0.44312", constraint_active=False
    )
    return verification(plan=record, optimum=optimum, findings=[finding(approximate=True, crossing="250000")])


def checked_proof():
    lines = [ProofLineRecord(text="(a - b)^2 >= 0", latex=r"(a - b)^2 \ge 0", multiplier="1/2")]
    links = [
        LinkRecord(
            name="young",
            statement="a*b <= (a^2 + b^2)/2",
            latex=r"ab \le \frac{a^2 + b^2}{2}",
            reading="for all real a and b",
            verdict="proved",
            certificate=CertificateRecord(lines=lines, data={"multipliers": ["1/2"]}),
        ),
        LinkRecord(
            name="slip",
            statement="a*b <= a^2/2",
            verdict="refuted",
            counterexample=Counterexample(values={"a": "1", "b": "1"}, left="1", right="0.5"),
            replay="sgdbounds check 'a*b <= a^2/2' --where 'a = 1; b = 1'",
        ),
    ]
    best = BestConstant(name="c", proved="0.5", refuted="0.4996")
    return Results(
        kind="check", title="A proof", check=CheckRecord(verdict="refuted", links=links, best=best)
    )
