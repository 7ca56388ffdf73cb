"""What a proof may use about plain norms and other roots, when they cannot all be squared away."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

from sgdbounds_verify.inequalities.functions.classes import Function
from sgdbounds_verify.inequalities.functions.forms import ONE, Constraint, Gram, Length, SymVec, inner, square


class Root(NamedTuple):
    """The number that is >= 0 and has this square. If it is a norm, `inside` is the text of its `vector`."""

    name: str
    square: Gram
    inside: str
    vector: SymVec | None = None


def facts(
    roots: Mapping[int, Root], given: Sequence[tuple[Length, str]], functions: Sequence[Function]
) -> Iterator[Constraint]:
    """`given` holds the hypotheses that are linear in the roots. Any two of those may be multiplied."""
    norms = [(Length.unit(i), root, root.vector) for i, root in roots.items() if root.vector is not None]
    for i, root in roots.items():
        text = f"{root.name}*{root.name} = {root.inside if root.vector is None else root.name + '^2'}"
        yield Constraint(square(Length.unit(i)) - root.square, "=", text, "by definition")
    for ((s, a, u), (t, b, v)), sign in product(combinations(norms, 2), (1, -1)):
        text = f"{'-' * (sign < 0)}<{a.inside}, {b.inside}> <= {a.name}*{b.name}"
        yield Constraint(inner(s, t) - inner(u, v) * sign, ">=", text, "Cauchy-Schwarz")
    linear = [(ONE, ""), *((Length.unit(i), f"{root.name} >= 0") for i, root in roots.items()), *given]
    for (s, first), (t, second) in combinations(linear, 2):
        text = f"({first}) times ({second})" if first else second
        yield Constraint(inner(s, t), ">=", text, "given, or true of all norms")
    for f in (f for f in functions if f.properties.lipschitz is not None):
        for (t, root, v), x in product(norms, f.samples):
            bound, reason = inner(ONE, t, f.properties.lipschitz), f"{f.name} is Lipschitz"
            said = f.parameters.times(f.properties.lipschitz, root.name)
            for sign in (1, -1):
                text = f"{'-' * (sign < 0)}<{x.gradient_text}, {root.inside}> <= {said}"
                yield Constraint(bound - inner(x.gradient, v) * sign, ">=", text, reason)
            for y in (y for y in f.samples if v in (x.point - y.point, y.point - x.point)):
                text = f"{f.name}({x.point_text}) - {f.name}({y.point_text}) <= {said}"
                yield Constraint(bound - x.value + y.value, ">=", text, reason)
