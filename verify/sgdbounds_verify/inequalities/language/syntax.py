"""A statement as it was understood: terms with shapes, the clauses of the domain, and the variables.

Nothing here has been simplified. `x - x` is still a difference of two vectors.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypeVar

import sympy

Kind: TypeAlias = Literal["number", "vector", "function", "set"]


@dataclass(frozen=True)
class Term:
    """One node of a formula. `op` says what `args` and `name` hold.

    number      name: the decimal as typed
    constant    name: pi, e or inf
    name        name: a variable, a function or a set
    add, mul    the terms or factors; a - b is add(a, neg(b)), and a/b is mul(a, inv(b))
    neg, inv    the operand
    pow         the base and the exponent
    call        name: a built-in function such as norm, dot, abs or sqrt; its arguments
    element     name: a vector or a sequence; the position
    fold        name: sum, prod, max or min; the term, the index, its first value and its last
    E, P        the quantity; the links of the event, each a `link`
    link        name: a comparison sign; its two sides
    value, grad, subgrad    name: an abstract function; the point. A subgrad is a set
    proj        the set and the point
    prox        the function, such as a*h, and the point
    values      the members of a finite set
    argmin      the function, such as f + h, and perhaps a set
    """

    op: str
    args: tuple["Term", ...] = ()
    name: str = ""
    kind: Kind = "number"
    dimension: sympy.Expr | None = None  # of a vector, if the domain gives it


@dataclass(frozen=True)
class Comparison:
    """Two terms and one of < <= > >= = != between them. An order between vectors holds by element."""

    left: Term
    sign: str
    right: Term


@dataclass(frozen=True)
class Membership:
    """`z in C` for a convex set, `g in subgrad f(x)`, or `s in {-1, 1}` for each element of s."""

    element: Term
    set: Term


@dataclass(frozen=True)
class FunctionClass:
    """One property of an abstract function, with its constant. `f L-smooth convex` gives two of these."""

    function: str
    quality: Literal["convex", "smooth", "strongly convex", "weakly convex", "Lipschitz", "PL"]
    constant: Term | None = None


@dataclass(frozen=True)
class Distribution:
    """A random variable, or a vector of independent copies of one, with a law from `LAWS`."""

    variable: Term
    law: str
    parameters: tuple[Term, ...]


@dataclass(frozen=True)
class ForEach:
    """A clause that holds for each whole value of an index from `first` to `last`."""

    index: str
    first: sympy.Expr
    last: sympy.Expr
    clause: "Clause"


@dataclass(frozen=True)
class Declaration:
    """`x in R^n`, `n integer` or `C convex set`. A `Reading` holds these as its variables instead."""

    subject: Term
    kind: Kind = "number"
    dimension: Term | None = None
    integer: bool = False


Clause: TypeAlias = Comparison | Membership | FunctionClass | Distribution | ForEach | Declaration


@dataclass(frozen=True)
class Variable:
    """What a name, or each element of a sequence, stands for. Every set is closed and convex."""

    kind: Kind = "number"
    dimension: sympy.Expr | None = None
    integer: bool = False


@dataclass(frozen=True)
class Sequence:
    """Numbers or vectors with a position, from `first` to the highest position that the statement names."""

    element: Variable
    first: sympy.Expr
    last: sympy.Expr


@dataclass(frozen=True)
class Reading:
    """The claim, for all values of the variables that meet the clauses. The clauses keep their order."""

    claim: Comparison
    clauses: tuple[Clause, ...]
    variables: dict[str, Variable]
    sequences: dict[str, Sequence] = field(default_factory=dict)

    @property
    def declared(self) -> dict[str, Variable]:
        """The variables, and an element of each sequence."""
        return self.variables | {name: sequence.element for name, sequence in self.sequences.items()}

    @property
    def terms(self) -> list[Term]:
        """Every node of the claim and of the clauses."""
        return list(nodes(self.claim, *self.clauses))


_Node = TypeVar("_Node")


def outermost(root: Any) -> list[Term]:
    """The terms that a term, a clause or a list of them is made of, without their parts."""
    if isinstance(root, Term):
        return [root]
    parts = (
        root if isinstance(root, (tuple, list)) else vars(root).values() if isinstance(root, Clause) else ()
    )
    return [term for part in parts for term in ((part,) if type(part) is Term else outermost(part))]


def nodes(*roots: Any) -> Iterator[Term]:
    """Every term inside these terms or clauses, outermost first."""
    waiting = outermost(roots)[::-1]
    while waiting:
        yield (term := waiting.pop())
        waiting += term.args[::-1]


def names(*roots: Any) -> set[str]:
    """The plain names in these terms or clauses, apart from the indices of sums."""
    found, waiting = set[str](), outermost(roots)
    for term in waiting:
        if term.op == "fold":
            found |= names(term.args[0]) - {term.args[1].name}
        elif term.op == "name":
            found.add(term.name)
        waiting += term.args[2 * (term.op == "fold") :]
    return found


def rewritten(root: _Node, rule: Callable[[Term], Term | None]) -> _Node:
    """The term or clause with each outermost term for which the rule has an answer replaced by it."""
    result: Any = root
    if isinstance(root, Term):
        result = rule(root) or Term(root.op, rewritten(root.args, rule), root.name, root.kind, root.dimension)
    elif isinstance(root, tuple):
        result = tuple([rewritten(part, rule) for part in root])
    elif isinstance(root, Clause):
        result = type(root)(*rewritten(tuple(vars(root).values()), rule))
    return result


def renamed(root: _Node, meanings: dict[str, Term]) -> _Node:
    """The term or clause with other terms in place of these names."""
    return rewritten(root, lambda term: meanings.get(term.name) if term.op == "name" else None)
