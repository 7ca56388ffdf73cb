"""Methods: how the iterate moves."""

from collections.abc import Mapping
from dataclasses import dataclass, field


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

    def is_a(self, other: "Method") -> bool:
        """Whether a theorem about the other method covers this one."""
        return self == other or (self.special_case_of is not None and self.special_case_of.is_a(other))

    @property
    def euclidean(self) -> bool:
        """Whether it needs the Euclidean geometry. Only the mirror step follows the problem's mirror map."""
        return self.update != MIRROR_STEP.update


MIRROR_STEP = Method("x_next = mirror(x, step*g)", name="mirror", title="stochastic mirror descent")
PROJECTED_STEP = Method(
    "x_next = proj(x - step*g)", name="projected", title="projected SGD", special_case_of=MIRROR_STEP
)
