"""Measures: what a guarantee bounds."""

import re
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import sympy

from sgdbounds_bounds.claims.symbols import D, G, n, radius, u
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.expressions import Node
from sgdbounds_bounds.formulas.grammar import Scope, parse
from sgdbounds_bounds.formulas.letters import Observable

Place = Literal["last", "average", "steps", "least"]
PLACES: dict[Place, str] = {
    "last": "the last iterate",
    "average": "the step-weighted average of the iterates",
    "steps": "every iterate, in a mean weighted by the steps",
    "least": "the iterate at which it is least",
}


@dataclass(frozen=True)
class Measure:
    """A quantity of a run after N steps, and where in the run it is taken.

    `quantity` is a formula in the iterate `x`, or the name of one that the simulator knows, such as "gap".
    `label` names it in sentences and `latex` in statements; `meaning` and `meaning_latex` define it. It is proved
    to lie between 0 and each of the `ceilings`, and in the l2 norm each of the `euclidean_ceilings` too. A
    measure that is taken at a radius names, in `at_radius_0`, the one that bounds it at every radius.
    """

    name: str
    quantity: str
    at: Place = "last"
    label: str = ""
    latex: str = ""
    meaning: str = ""
    meaning_latex: str = ""
    ceilings: tuple[sympy.Expr, ...] = ()
    euclidean_ceilings: tuple[sympy.Expr, ...] = ()
    at_radius_0: "Measure | None" = None
    weights: str = "step"  # of the iterates in a mean, as a formula in k, N and step
    signed: bool = False  # it may be negative

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9-]*", self.name) or self.at not in PLACES:
            rule = f"a name of small letters, digits and hyphens, and `at` among {', '.join(PLACES)}"
            raise InputError(f"the measure {quote(self.name)} needs {rule}")
        defaults = {"label": self.name, "latex": rf"\text{{{self.name}}}", "meaning": self.quantity}
        for name, default in defaults.items():
            object.__setattr__(self, name, getattr(self, name) or default)

    @property
    def symbol(self) -> sympy.Expr:
        """What stands for it in a statement."""
        return Goldstein(radius) if self == GOLDSTEIN else MeasureSymbol(self)

    @property
    def over_steps(self) -> bool:
        """Whether it is taken at every iterate, and not at one point."""
        return self.at in ("steps", "least")

    @property
    def has_radius(self) -> bool:
        return self.at_radius_0 is not None

    @property
    def definition(self) -> str:
        return f"{self.meaning}, taken at {self.place}"

    @property
    def place(self) -> str:
        """Where it is taken, in words."""
        if self.weights == "step" or self.at == "least":
            return PLACES[self.at]
        return ("every iterate, in a mean" if self.over_steps else "the average of the iterates") + (
            " with equal weights" if self.weights == "1" else f" with weights {self.weights}"
        )

    def at_iterate(self, iterate: str) -> "Measure":
        """The same quantity at a study's `iterate`: last, average, or a formula for the weights of an average."""
        word = iterate.strip().lower()
        at: Place = "last" if word == "last" else "average"
        weights = "step" if word in ("last", "average") else iterate.strip()
        try:
            parse(weights, Scope({name: sympy.Symbol(name) for name in ("k", "N", "step")}), "iterate")
        except InputError as error:
            raise InputError(f"{error}; an iterate is last, average, or weights as a formula in k") from None
        if self.over_steps or (at, weights) == (self.at, self.weights):
            return self
        if self in (LAST_GAP, AVERAGE_GAP):
            return replace(gap(at), weights=weights)
        return replace(self, at=at, weights=weights, meaning_latex="")

    def _sympy_(self) -> sympy.Expr:
        """SymPy takes a measure wherever it takes a symbol."""
        return self.symbol


class MeasureSymbol(Observable):
    """A measure in a statement. The gaps at two iterates are different symbols with the same name."""

    measure: Measure

    def __new__(cls, measure: Measure, latex: str = "") -> Self:
        symbol = super().__new__(cls, measure.name.replace("-", "_"), latex or measure.latex)
        symbol.measure = measure
        return symbol

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.measure, self.latex), {}

    def _hashable_content(self) -> tuple[Any, ...]:
        return (*super()._hashable_content(), repr(self.measure))


def objective(at: Place) -> Measure:
    return Measure("objective", "objective", at, meaning="the objective's value")


def gap(at: Place) -> Measure:
    return Measure(
        "gap",
        "gap",
        at,
        latex=r"\mathrm{gap}",
        meaning="the objective's excess over its least value on the set",
        meaning_latex=rf"f({'z_N' if at == 'average' else 'x_{N+1}'}) - f^\star",
        ceilings=(G * D, u * D),
    )


def _stationarity(name: str, label: str, meaning: str, at_radius_0: Measure | None = None) -> Measure:
    # These are Euclidean lengths, while in the l1 norm G bounds each coordinate of the gradient.
    return Measure(name, name, "steps", label, "", meaning, "", (u**2, n * G**2), (G**2,), at_radius_0)


AVERAGE_GAP, LAST_GAP = gap("average"), gap("last")
NORMAL_CONE = _stationarity(
    "normal-cone",
    "squared normal-cone measure",
    "the squared distance from the negative gradient to the normal cone",
)
GOLDSTEIN = _stationarity(
    "goldstein",
    "squared Goldstein measure",
    "the squared distance from the negative gradient to the set's Goldstein subdifferential",
    NORMAL_CONE,
)
MOREAU = _stationarity("moreau", "squared Moreau measure", "the squared gradient of the Moreau envelope")
STATIONARITY = (
    GOLDSTEIN,
    MOREAU,
    _stationarity(
        "gradient-mapping", "squared gradient mapping", "the squared speed of a projected gradient step"
    ),
    NORMAL_CONE,
    _stationarity(
        "tangent-cone",
        "squared tangent-cone measure",
        "the squared projection of the negative gradient on the tangent cone",
    ),
)


class Goldstein(Node):
    """The Goldstein measure in a statement, at the radius that is its argument."""

    measure: ClassVar[Measure] = GOLDSTEIN

    def _sympystr(self, printer: Any) -> str:
        return f"goldstein({printer._print(self.args[0])})"

    def _latex(self, printer: Any) -> str:
        return rf"\mathcal{{M}}\left({printer._print(self.args[0])}\right)"
