"""What goes beside a number: the values that it holds for, its notes, and whether it says anything."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.decimals import MAX_EXPONENT, round_down, round_up
from sgdbounds_bounds.arithmetic.display import brief, nearest, terminating
from sgdbounds_bounds.arithmetic.enclosure import enclose, precision
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Form
from sgdbounds_bounds.claims.setting import Origin, Setting
from sgdbounds_bounds.formulas.exact import InexactError
from sgdbounds_bounds.formulas.expressions import has
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.formulas.printing import text
from sgdbounds_bounds.planning.bound_case import BoundCase, uses_step
from sgdbounds_bounds.planning.margins import Margin
from sgdbounds_bounds.schedules.binding import sums_forever


def rounded_up(bound_case: BoundCase, steps: int, bound: sympy.Expr) -> str:
    """A claim's expression as a decimal that is at least its value, and equal to it if it is a short one."""
    for bits in (128, 256 + 4 * steps.bit_length()):
        with precision(bits):
            (ball,) = bound_case.balls(steps, bound)
        if tight := ball.is_finite() and ball.rel_accuracy_bits() > 48:
            break
    with precision(bits):
        if not tight and (ends := bound_case.ends(steps, bound)[0]).defined:
            ball = ends.high
        top = round_up(ball)
        if not ball.is_finite() or round_up(ball - abs(ball) / 2**60) == top:
            return top
        try:
            (value,) = bound_case.exact(steps, bound)
        except InexactError:
            return top
        return round_up(value) if value.is_Rational else top


def to_decimal(value: sympy.Expr, *, up: bool = True) -> str:
    """An exact number as a decimal of 12 digits, rounded up unless told otherwise."""
    with precision():
        return (round_up if up else round_down)(value if value.is_Rational else enclose(value))


def about(value: arb, digits: int = 4) -> str:
    """A number for a sentence, rounded to the nearest."""
    with precision():
        if not value.is_finite():
            return "no finite value"
        return nearest(Decimal(round_down(value.mid(), digits + 6)), digits)


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def comparison(bound_case: BoundCase, steps: int, margin: Margin) -> str:
    """A failed condition, with its two sides."""
    with precision():
        left, right = bound_case.balls(steps, margin.left, margin.right)
    relation = f"{text(margin.left)} {'<' if margin.strict else '<='} {text(margin.right)}"
    return f"{margin.words}, but {relation} reads {about(left)} against {about(right)}"


def decimal(number: sympy.Expr) -> str:
    """As `text`, but halves and quarters are decimals too."""
    return (number.is_Rational and terminating(int(number.p), int(number.q))) or text(number)


@lru_cache(maxsize=256)
def step_text(step: sympy.Expr) -> str:
    """The step as it would be typed, with its factor in front. Read back, it is the same step."""
    factor, shape = step.as_content_primitive() if step.is_Add else step.as_coeff_Mul()
    alike = not step.is_Add or all(term.as_coeff_Mul()[0] in (1, -1) for term in shape.args)
    if shape == 1:
        return decimal(factor)
    if not alike:
        signed = ((" - ", -term) if term.as_coeff_Mul()[0] < 0 else (" + ", term) for term in step.args)
        parts = sorted(signed, key=lambda part: part[0])
        return "".join(sign + step_text(term) for sign, term in parts).removeprefix(" + ").strip()
    is_quotient = shape.is_Pow and shape.exp.is_Rational and shape.exp < 0
    if (factor == 1 and not is_quotient) or 10**MAX_EXPONENT % factor.q:
        return text(step)
    number = decimal(factor)
    if is_quotient:
        shape = 1 / shape
        return f"{number}/({text(shape)})" if shape.is_Add or shape.is_Mul else f"{number}/{text(shape)}"
    rest = f"({text(shape)})" if shape.is_Add else text(shape)
    return number + (rest[1:] if rest.startswith("1/") else f"*{rest}")


def radius(bound_case: BoundCase, steps: int) -> str | None:
    return None if bound_case.case.radius is None else rounded_up(bound_case, steps, bound_case.case.radius)


def vacuity(bound_case: BoundCase, steps: int, level: str | None = None) -> str:
    """Why a level, or else epsilon, says nothing that was not plain beforehand; "" if it does say something."""
    if (measure := bound_case.case.measure) is None:
        return ""
    level = level or rounded_up(bound_case, 1, s.epsilon)
    limits = [(level, ceiling, f"the {measure.label} is never above") for ceiling in measure.ceilings]
    if measure.has_radius:
        limits.append(
            (radius(bound_case, steps) or "0", s.D, "its radius covers the whole set, whose diameter is")
        )
    for value, trivial, words in limits:
        known = all(symbol.name in bound_case.values for symbol in trivial.free_symbols)
        if known and Decimal(value) >= Decimal(limit := rounded_up(bound_case, 1, trivial)):
            return f"vacuous: {words} {text(trivial)} = {brief(limit, 4)}"
    return ""


def particulars(form: Form, bound_case: BoundCase, steps: int, origin: Origin) -> dict[str, Any]:
    """The fields that a count and a value share: what the number holds for, and how far it can be trusted."""
    free = (each.symbol.name for each in bound_case.case.tunables)
    return {
        "step": step_text(bound_case.schedule.step) if uses_step(bound_case.case) else None,
        "parameters": {name: decimal(bound_case.values[name]) for name in free},
        "radius": radius(bound_case, steps),
        "origin": origin,
        "guarantee": form.standing == "proved" and origin.trusted,
    }


def by_markov(mean: str, setting: Setting) -> Iterator[str]:
    """What a bound on the mean says about the tail, at the confidence and the accuracy that were given."""

    def divided(by: sympy.Expr) -> str:
        with precision():
            return brief(round_up(arb(mean) / enclose(by)), 6)

    if (delta := setting.value("delta")) is not None:
        percent = decimal(100 * (1 - delta))
        yield f"by Markov's inequality, the measure is at most {divided(delta)} with {percent}% confidence"
    if (epsilon := setting.value("epsilon")) is not None and Decimal(chance := divided(epsilon)) < 1:
        yield f"by Markov's inequality, the measure reaches {decimal(epsilon)} with probability at most {chance}"


def credit(form: Form) -> str:
    """Whose result the form is, unless it is a paper's."""
    return {
        "sharper": "this project's bound, not the paper's; not peer reviewed",
        "repaired": "this project's repair, not the paper's; not peer reviewed",
        "user": "no guarantee: this form is unproved",
    }.get(form.name, "")


def doubts(form: Form, origin: Origin) -> tuple[str, ...]:
    """What is wrong with the form or with its constants."""
    unsound = form.standing != "proved" and form.name != "user"  # `credit` says it of a study's own claim
    standing = [f"no guarantee: this form is {form.standing}"] if unsound else []
    constants = [] if origin.trusted else [f"no guarantee: it rests on a constant that is {origin}"]
    return (*standing, *constants)


def notes(form: Form, bound_case: BoundCase, steps: int, origin: Origin) -> list[str]:
    """Every remark on a value that holds after this many steps."""
    case, found = bound_case.case, list(filter(None, [credit(form), *doubts(form, origin)]))
    if case.radius is not None and case.quantity.has(Observable):
        found.append(
            "the radius is random, and the one given bounds its mean; give radius=... for a fixed one"
        )
    if any(has(each, sympy.oo) for each in case.expressions) and not sums_forever(bound_case.schedule):
        found.append(
            "the schedule is not shown to meet the conditions for convergence, so it is taken as the start of "
            "one that does, and each endless sum stops at N"
        )
    with precision():
        if not bound_case.is_sharp(steps, *case.expressions):
            found.append("the windows are too many to list, so their sum is bounded from above")
    return found
