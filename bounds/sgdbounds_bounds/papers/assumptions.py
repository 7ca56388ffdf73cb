"""Whether a paper's assumption holds for a given schedule or problem."""

from collections.abc import Callable
from functools import partial

from sgdbounds_bounds.claims.facts import BIAS_BOUND, SUB_GAUSSIAN, Fact
from sgdbounds_bounds.claims.setting import Origin, Setting
from sgdbounds_bounds.claims.symbols import auto
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.papers.projected_sgd.constants import A1, A2, A3
from sgdbounds_bounds.planning import Evaluation
from sgdbounds_bounds.schedules import Schedule

Decision = tuple[bool | None, str]


def _of_schedule(name: str, setting: Setting) -> Decision:
    if setting.step is None:
        raise InputError("this assumption is about the steps; give step=...")
    schedule = Schedule(setting.step.subs(auto, 1), setting.bias)
    schedule.require_valid(1000)
    return getattr(schedule, name), "the series could not be shown to converge or to diverge"


def _of_problem(facts: tuple[Fact, ...], constant: str, setting: Setting) -> Decision:
    for fact in facts:
        if fact not in setting.facts:
            return None, setting.reasons.get(fact, f"it is not shown that {fact.words}")
    if constant not in setting.constants:
        return None, setting.reasons.get(constant, f"it needs {constant}")
    origins = {setting.constants[constant].origin, *(setting.facts[fact] for fact in facts)}
    return origins == {Origin.PROVED} or None, "it rests on your word; a study with a [problem] can prove it"


DECIDERS: dict[str, Callable[[Setting], Decision]] = {
    "smd.assumption1": partial(_of_problem, (BIAS_BOUND,), "nu"),
    "smd.assumption2": partial(_of_schedule, "robbins_monro"),
    "smd.assumption3": partial(_of_schedule, "summable_bias"),
    "smd.assumption4": partial(_of_problem, (SUB_GAUSSIAN,), "nu1"),
    "psgd.assumption1": partial(_of_problem, A1.facts, "sigma_hat"),
    "psgd.assumption2": partial(_of_problem, A2.facts, "sigma"),
    "psgd.assumption3": partial(_of_problem, A3.facts, "Psi2"),
    "psgd.eq2": partial(_of_schedule, "robbins_monro"),
}


def decide(claim_id: str, setting: Setting) -> Evaluation:
    """The value is "true" or "false", or None with the reason why neither was shown."""
    holds, doubt = DECIDERS[claim_id](setting)
    if holds is None:
        return Evaluation(claim_id, "printed", "undecided", reason=doubt)
    return Evaluation(claim_id, "printed", "ok", str(holds).lower(), guarantee=True)
