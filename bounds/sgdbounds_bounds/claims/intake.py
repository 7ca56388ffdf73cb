"""Values as users type them, checked and turned into a `Setting`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Rational, Real
from types import FunctionType

import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.claims import catalog
from sgdbounds_bounds.claims.setting import Constant, Origin, Setting, asserted_facts
from sgdbounds_bounds.claims.symbols import PARAMETERS, Algorithm, Domain
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.grammar import parse, plain_name
from sgdbounds_bounds.schedules import parse_bias, parse_step

_PRINTED_ONLY = ("nu2", "a")
_RULES: dict[Domain, str] = {
    "positive": "above 0",
    "nonnegative": "0 or more",
    "count": "a whole number, 1 or more",
    "probability": "strictly between 0 and 1, such as 0.95",
}


@dataclass(frozen=True)
class Typed:
    constants: dict[str, Constant]
    step: sympy.Expr | None
    bias: sympy.Expr | None
    norm: str | None


def canonical(name: str) -> str:
    """The name that a typed one stands for: 'λ' and 'lambda_' are 'lambda'."""
    return plain_name(name.strip()).removesuffix("_")


def number(name: str, value: object, domain: Domain | None = None) -> sympy.Expr:
    """An exact number from a Python number, or from text such as '1e-3' or 'ln(10)'."""
    if isinstance(value, str):
        result = parse(value, what=name)
    elif isinstance(value, sympy.Expr) and value.is_number and value.is_real and not value.has(sympy.Float):
        result = value
    elif isinstance(value, Rational) and not isinstance(value, bool):
        result = sympy.Rational(int(value.numerator), int(value.denominator))
    else:
        try:
            result = rational(value)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    if domain is not None and not _within(result, domain):
        raise InputError(f"{name} is {quote(value)}, but must be {_RULES[domain]}")
    return result


def _within(value: sympy.Expr, domain: Domain) -> bool:
    if domain == "nonnegative":
        return bool(value.is_nonnegative)
    whole = domain != "count" or value.is_Integer
    return bool(value.is_positive and whole and (domain != "probability" or (1 - value).is_positive))


@cache
def names_of(algorithm: Algorithm) -> tuple[str, ...]:
    """Every name that may be typed for the algorithm."""
    cases = [case for claim in catalog.computable(algorithm) for form in claim.forms for case in form.cases]
    used = {"epsilon"}.union(*(case.names for case in cases))
    extra = ("bias", "norm") if algorithm is Algorithm.MIRROR_DESCENT else ()
    return (*(name for name in PARAMETERS if name in used), "step", "confidence", *extra)


def guess_algorithm(names: Iterable[str]) -> Algorithm:
    """The algorithm whose claims use more of these names than the other's do."""
    typed = {canonical(name) for name in names}
    first, second = sorted(Algorithm, key=lambda algorithm: len(typed - set(names_of(algorithm))))
    if len(typed - set(names_of(first))) == len(typed - set(names_of(second))):
        raise InputError(
            "the constants do not tell which algorithm is meant; add --claim smd or --claim psgd"
        )
    return first


def read_values(algorithm: Algorithm, values: Mapping[str, object], as_printed: bool = False) -> Typed:
    """Check each name and value. `confidence` becomes `delta`, and None counts as not given."""
    typed = {canonical(name): value for name, value in values.items() if value is not None}
    for name in typed:
        if name not in names_of(algorithm):
            raise InputError(
                f"no claim of {algorithm} uses {quote(name)}; {suggest(name, names_of(algorithm))}"
            )
    step, bias, norm = typed.pop("step", None), typed.pop("bias", None), typed.pop("norm", None)
    if isinstance(step, FunctionType) or isinstance(bias, FunctionType):
        raise InputError("a Python function cannot be certified; give a formula in k, such as '0.5/k^0.6'")
    if norm is not None and str(norm) not in ("l1", "l2"):
        raise InputError(f"norm is {quote(norm)}, but must be l2 or l1")
    if _is_infinite(typed.get("R_sup")):
        del typed["R_sup"]
    if "confidence" in typed:
        if "delta" in typed:
            raise InputError("confidence and delta say the same thing; give one of them")
        typed["delta"] = 1 - number("confidence", typed.pop("confidence"), "probability")
    exact = {name: number(name, value, PARAMETERS[name].domain) for name, value in typed.items()}
    _refuse_unsafe(exact, as_printed)
    return Typed(
        {name: Constant(value) for name, value in exact.items()},
        None if step is None else parse_step(step),
        None if bias is None else parse_bias(bias),
        None if norm is None else str(norm),
    )


def _is_infinite(value: object) -> bool:
    return isinstance(value, str | Real) and str(value).lower() in ("inf", "infinity", "oo", "∞")


def _refuse_unsafe(values: Mapping[str, sympy.Expr], as_printed: bool) -> None:
    if "r" in values and "D" in values and 2 * values["r"] > values["D"]:
        raise InputError("no set of diameter D holds a ball of radius r above D/2; check r and D")
    if as_printed:
        return
    if values.get("kappa1", 3) < 3:
        raise InputError("kappa1 below 3 gives false bounds; leave it out, or add --as-printed")
    for name in _PRINTED_ONLY:
        if name in values:
            raise InputError(f"{name} belongs to the refuted Lemma 3.8; leave it out, or add --as-printed")


def typed_setting(algorithm: Algorithm, values: Mapping[str, object], as_printed: bool = False) -> Setting:
    """A setting with no problem behind it, in which the constants assert the algorithm's assumptions."""
    typed = read_values(algorithm, values, as_printed)
    bias = sympy.S.Zero if typed.bias is None else typed.bias
    facts = asserted_facts(typed.norm or "l2")
    return Setting(algorithm, typed.constants, facts, step=typed.step, bias=bias, bias_origin=Origin.GIVEN)
