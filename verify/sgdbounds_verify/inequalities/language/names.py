"""What each name stands for: whether `a_k` is an element of a sequence, and whether `e` is Euler's number."""

import re
from collections.abc import Iterable
from dataclasses import replace

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.inequalities.language.clauses import DomainEntry
from sgdbounds_verify.inequalities.language.grammar import FUNCTIONS
from sgdbounds_verify.inequalities.language.syntax import (
    Clause,
    Comparison,
    Declaration,
    Distribution,
    FunctionClass,
    Membership,
    Term,
    names,
    nodes,
    rewritten,
)
from sgdbounds_verify.inequalities.language.terms import number

_INDEX_LETTERS = "kijlmnts"
_SPELT = {"e": "exp(1)", "pi": "the number on the right"}


def subjects(clause: Clause) -> list[Term]:
    """The terms that a clause speaks of as a whole."""
    if isinstance(clause, Comparison):
        return [clause.left, clause.right]
    return [next(nodes(clause))] if isinstance(clause, Declaration | Distribution | Membership) else []


def resolved(
    claims: list[Comparison], domain: list[DomainEntry], indices: Iterable[str], factors: set[str]
) -> tuple[list[Comparison], list[DomainEntry]]:
    """The claims and the domain with their constants and elements marked as such.

    `indices` are those of the surrounding proof, and `factors` the words that were multiplied without a *.
    """
    clauses = [typed.clause for typed in domain]
    declarations = (clause for clause in clauses if not isinstance(clause, Comparison))
    declared = {x.name for clause in declarations for x in subjects(clause) if x.op == "name"}
    constants = _constants(claims, clauses, declared)
    elements = _elements(claims, domain, set(indices), declared)
    known = declared | {x.name for clause in clauses for x in subjects(clause)}
    elements |= _least_values(claims, clauses, known)
    for word in sorted(factors - known - elements.keys()):
        raise InputError(f"{quote(word)} is not understood here; write products with *")
    for name in sorted(x for x in names(claims) - names(clauses) if x.endswith("_plus")):
        raise InputError(f"{name} is not defined; define it, or write max(..., 0) for a positive part")
    _refuse_run_on_names(claims, clauses, known | elements.keys())
    called = {
        x.name if x.op == "call" else x.op for x in nodes(claims, clauses) if x.op in ("call", "E", "P")
    }
    for name in sorted(called & names(claims, clauses)):
        raise InputError(f"{name} is both a function and a variable; write {name}*(...), or rename it")

    def meaning(term: Term) -> Term | None:
        if term.op == "fold" and term.args[1].name in constants:
            raise InputError(f"the index {term.args[1].name} has another meaning too; give it another name")
        if term.op != "name":
            return None
        return Term("constant", name=term.name) if term.name in constants else elements.get(term.name)

    domain = [
        replace(x, clause=rewritten(x.clause, meaning), limits=rewritten(x.limits, meaning)) for x in domain
    ]
    claims = [rewritten(claim, meaning) for claim in claims]
    return claims, _with_whole_sequences(claims, domain)


def _constants(claims: list[Comparison], clauses: list[Clause], declared: set[str]) -> set[str]:
    """e and pi, unless a clause would be pointless were they numbers, as `e > 0` or `abs(e) <= d` would."""
    constants = {"e", "pi"} - declared
    comparisons = [clause for clause in clauses if isinstance(clause, Comparison)]
    for clause in comparisons:
        if names(clause) <= {"e", "pi"} and not any(x.op == "element" for x in nodes(clause)):
            constants -= names(clause)
        sizes = (x for x in nodes(clause) if x.op == "call" and x.name in ("abs", "bars", "norm"))
        constants -= {x.args[0].name for x in sizes}
    for clause in comparisons:
        # `0 < x <= e` bounds x, but `x = y + e` and `-d <= e <= d` may well speak of an error e.
        left, right = map(_besides_exponentials, (clause.left, clause.right))
        as_error = ("e" in left and (len(left) > 1 or "e" in _besides_exponentials(*claims))) or {"e"} < right
        leads = clause.sign == "=" or clause.right.op != "name"
        for name in constants & {clause.left.name * leads, "e" * as_error}:
            raise InputError(f"{name} may be a variable here; declare '{name} real', or write {_SPELT[name]}")
    return constants


def _besides_exponentials(*roots: Term | Comparison) -> set[str]:
    """The names in these terms, apart from the e and the x of e^x."""
    is_exponential = lambda x: x.op == "pow" and x.args[0].name == "e" and names(x.args[1])  # noqa: E731
    return names(rewritten(roots, lambda x: number(1) if is_exponential(x) else None))


def _elements(
    claims: list[Comparison], domain: list[DomainEntry], indices: set[str], declared: set[str]
) -> dict[str, Term]:
    """The element that each name such as a_k or a_1 stands for."""
    clauses = [typed.clause for typed in domain]
    terms = list(nodes(claims, clauses))
    vectors = vector_names(clauses)
    indices |= {term.args[1].name for term in terms if term.op == "fold"}
    indices |= {name for term in terms if term.op == "element" for name in names(term)}
    indices |= {name for typed in domain for name in (*typed.indices, *names([x.left for x in typed.limits]))}
    sums = (x for x in terms if x.op == "call" and x.name in ("sum", "prod"))
    indices |= {"k" for name in names(list(sums)) if name.endswith("_k")}
    every = sorted({term.name for term in terms if term.op == "name"})
    split = {name: (match[1], match[2]) for name in every if (match := re.fullmatch(r"(.+)_(\w+)", name))}
    # With `a_k > 0` in the domain and a_1 in the claim, k is an index too.
    claimed = (split[name] for name in names(claims) & split.keys())
    places = {(stem, x) for stem, x in claimed if x.isdigit() or x.lower() in set(_INDEX_LETTERS)}
    unclaimed = set(_INDEX_LETTERS) - {x for _, x in places}
    indices |= {"k" for stem, x in split.values() if x.isdigit() and f"{stem}_k" in split}
    indices |= {x for stem, x in split.values() if x in unclaimed and stem in dict(places)}
    stems = {term.name for term in terms if term.op == "element"}
    for _ in range(2):  # Each new sequence brings its other subscripts, and these bring further sequences.
        stems |= {stem for stem, subscript in split.values() if subscript in indices}
        plain = (pair for name, pair in split.items() if name not in declared)
        indices |= {x for stem, x in plain if stem in stems | vectors and len(x) == 1 and x.isalpha()}
    found, bounded = {}, {x.name for clause in clauses for x in subjects(clause)}
    for name in every:
        stem, subscript = split.get(name, ("", ""))
        if subscript in set(_INDEX_LETTERS) & set(every) - indices - bounded and name in bounded:
            raise InputError(f"{subscript} may be an index; declare '{subscript} in N' or '{subscript} real'")
        if subscript in indices:
            found[name] = Term("element", (Term("name", name=subscript),), stem)
        elif (at := numbered(name)) and at.name in stems - vectors:
            found[name] = at
        elif not subscript.isdigit() and subscript and set(subscript) <= indices | set("0123456789"):
            raise InputError(f"{name} is not understood; write one position in brackets, as in {stem}[2*k]")
    return found


def _least_values(claims: list[Comparison], clauses: list[Clause], known: set[str]) -> dict[str, Term]:
    """f^* is the value of f at its minimiser, and a starred point is none unless the domain says so."""
    functions = {clause.function for clause in clauses if isinstance(clause, FunctionClass)}
    minimisers = [x for x in clauses if isinstance(x, Comparison) and x.right.op == "argmin"]
    found = {}
    for name in sorted(x for x in names(claims, clauses) - known if x.endswith("_star") and functions):
        f = name.removesuffix("_star")
        points = list({x.right: x.left for x in minimisers if x.right.args[0].name == f}.values())
        if len(points) != 1:
            raise InputError(f"{name} is not defined; name the minimiser: x^* = argmin({min(functions)})")
        found[name] = Term("value", (points[0],), f)
    return found


def numbered(name: str) -> Term | None:
    """x[1], for the names x1 and x_1."""
    match = re.fullmatch(r"(.+?)_?(\d{1,6})", name)
    return match and Term("element", (number(int(match[2])),), match[1])


def vector_names(clauses: list[Clause]) -> set[str]:
    """The names that are declared as vectors, or given as a list of numbers."""
    declared = [c.subject for c in clauses if isinstance(c, Declaration) and c.kind == "vector"]
    given = [c.left for c in clauses if isinstance(c, Comparison) and c.right.op == "values"]
    return {term.name for term in declared + given if term.op == "name"}


def _refuse_run_on_names(claims: list[Comparison], clauses: list[Clause], declared: set[str]) -> None:
    """`xy` beside x and y is more likely their product than a third variable, and `ak` an element."""
    terms = list(nodes(claims, clauses))
    known = {term.name for term in terms if term.op in ("name", "element")}
    known |= {name.partition("_")[0] for name in known}
    indices = {term.args[1].name for term in terms if term.op == "fold"}
    if {"eps", "epsilon"} <= known:
        raise InputError("epsilon has two spellings, in full and as eps; use one of them")
    for name in sorted(names(claims, clauses) - declared - {"mu", "nu", "pi", "xi"}):
        for first, second in ((name[:i], name[i:]) for i in range(1, len(name))):
            if second in indices and len(first) == 1:
                raise InputError(f"write {first}[{second}], or declare '{name} real' if it is one variable")
            if first in FUNCTIONS - {"Gamma", "Phi"} and (second in known or second.isdigit()):
                raise InputError(f"write {first}({second}), or declare '{name} real' if it is one variable")
            if first in known and second in known:
                raise InputError(f"write {first}*{second}, or declare '{name} real' if it is one variable")
        twin = numbered(name)
        if "_" in name and twin and name.replace("_", "") in known and twin.name not in vector_names(clauses):
            raise InputError(f"{name} has two spellings, with and without the _; use one of them")


def _with_whole_sequences(claims: list[Comparison], domain: list[DomainEntry]) -> list[DomainEntry]:
    """`a > 0` speaks of every a[k], unless a plain a is a variable of its own, as in `a[k] = a/k`."""
    clauses = [typed.clause for typed in domain]
    sequences = {term.name for term in nodes(claims, clauses) if term.op == "element"}
    beside_elements = [clause for clause in clauses if any(term.op == "element" for term in nodes(clause))]
    whole = sequences - vector_names(clauses) - names(claims, beside_elements)
    taken = {term.name for term in nodes(claims, clauses)}
    index = Term("name", name=next((x for x in _INDEX_LETTERS if x not in taken), "index"))

    def element(term: Term) -> Term | None:
        if term.op == "call" and term.name in ("norm", "dot", "sum", "prod", "mean") and names(term) & whole:
            raise InputError(f"{term.name}(...) needs a length; declare '{min(names(term) & whole)} in R^n'")
        return Term("element", (index,), term.name) if term.op == "name" and term.name in whole else None

    return [replace(typed, clause=rewritten(typed.clause, element)) for typed in domain]
