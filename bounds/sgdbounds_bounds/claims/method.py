"""Methods: how the iterate moves."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sgdbounds_bounds.errors import InputError, quote, suggest

SAMPLINGS = ("replacement", "shuffle")


@dataclass(frozen=True)
class Method:
    """An update rule: its state, and one step that may call the oracle.

    `update` holds one assignment to a line, and `NAME_next` is a state's next value. `state` gives each state
    its starting value, and `values` gives the rule's own constants. Two methods with the same rule are equal,
    whatever they are called. A theorem about `special_case_of` holds for this method too.
    """

    update: str
    state: Mapping[str, object] = field(default_factory=dict, hash=False)
    values: Mapping[str, object] = field(default_factory=dict, hash=False)
    sampling: str = "replacement"  # how a data set's rows are drawn
    name: str = field(default="own", compare=False)
    title: str = field(default="your method", compare=False)
    special_case_of: "Method | None" = field(default=None, compare=False)

    def __post_init__(self) -> None:
        tables = (self.state, self.values)
        named = all(
            isinstance(each, Mapping) and all(isinstance(key, str) for key in each) for each in tables
        )
        if not (isinstance(self.update, str) and named):
            raise InputError(
                "a method's update must be text, and its state and values must map names to formulas"
            )
        if self.sampling not in SAMPLINGS:
            raise InputError(
                f"unknown sampling {quote(self.sampling)}; {suggest(str(self.sampling), SAMPLINGS)}"
            )

    def is_a(self, other: "Method") -> bool:
        """Whether a theorem about the other method covers this one."""
        wider = self.special_case_of
        return self == other or (wider is not None and self.sampling == wider.sampling and wider.is_a(other))

    @property
    def shuffled(self) -> bool:
        return self.sampling == "shuffle"

    @property
    def is_mirror_step(self) -> bool:
        """Whether it is the plain step, which with the Euclidean map is projected SGD."""
        return self.update in (MIRROR_STEP.update, PROJECTED_STEP.update) and not (self.state or self.values)

    @property
    def euclidean(self) -> bool:
        """Whether it needs the Euclidean geometry. Only the mirror step follows the problem's mirror map."""
        return self.update != MIRROR_STEP.update


MIRROR_STEP = Method("x_next = mirror(x, step*g)", name="mirror", title="stochastic mirror descent")
PROJECTED_STEP = Method(
    "x_next = proj(x - step*g)", name="projected", title="projected SGD", special_case_of=MIRROR_STEP
)
