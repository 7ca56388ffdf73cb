"""Terms, clauses and whole readings written out, in the notation that `check` reads."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import sympy

from sgdbounds_verify.inequalities.algebra.region import Region
from sgdbounds_verify.inequalities.language.from_sympy import written
from sgdbounds_verify.inequalities.language.proposition import scalar_region
from sgdbounds_verify.inequalities.language.syntax import (
    Clause,
    Comparison,
    Distribution,
    ForEach,
    FunctionClass,
    Membership,
    Reading,
    Term,
    Variable,
    names,
)
from sgdbounds_verify.inequalities.language.translation import count
from sgdbounds_verify.inequalities.probability.distributions import LAWS

RANKS = {"add": 0, "neg": 1, "mul": 2, "inv": 2, "pow": 3}
"""How tightly each operation binds. Other terms need no brackets."""


def text(term: Term, rank: int = 0) -> str:
    """The term as a user would type it, in brackets if it binds less tightly than the rank."""
    if RANKS.get(term.op, 4) < rank:
        return f"({text(term)})"
    listed = ", ".join(map(text, term.args)) if term.op not in (*RANKS, "fold", "P") else ""
    match term.op, term.args:
        case "add", (first, *rest):
            others = (f" - {text(x.args[0], 2)}" if x.op == "neg" else f" + {text(x, 1)}" for x in rest)
            return text(first, 1) + "".join(others)
        case "mul", (first, *rest):
            others = (f"/{text(x.args[0], 3)}" if x.op == "inv" else f"*{text(x, 2)}" for x in rest)
            return text(first, 1) + "".join(others)
        case "neg" | "inv", (x,):
            return f"-{text(x, 2)}" if term.op == "neg" else f"1/{text(x, 3)}"
        case "pow", (base, exponent):
            return f"{text(base, 4)}^{text(exponent, 4)}"
        case "fold", (body, index, first, last):
            return f"{term.name}({text(body)}, {index.name}={text(first)}..{text(last)})"
        case "P", links:
            return f"P[{text(links[0].args[0])}{''.join(f' {x.name} {text(x.args[1])}' for x in links)}]"
        case "element" | "E", _:
            return f"{term.name if term.op == 'element' else 'E'}[{listed}]"
        case "values", _:
            return f"[{listed}]" if term.kind == "vector" else f"{{{listed}}}"
        case "grad" | "subgrad", _:
            return f"{term.op} {term.name}({listed})"
    return f"{term.name or term.op}({listed})" if term.args else term.name


def clause_text(clause: Clause) -> str:
    match clause:
        case Comparison(left, sign, right):
            return f"{text(left)} {sign} {text(right)}"
        case Membership(element, where):
            return f"{text(element)} in {text(where)}"
        case FunctionClass(function, quality, constant):
            return f"{function} {text(constant, 4)}-{quality}" if constant else f"{function} {quality}"
        case Distribution(variable, law, parameters):
            pairs = zip(parameters[::2], parameters[1::2], strict=False)
            items = [f"{text(x)}: {text(p)}" for x, p in pairs] if law == "Table" else map(text, parameters)
            copies = _power(variable.dimension) if variable.dimension else ""
            return f"{text(variable)} ~ {law}" + f"({', '.join(items)})" * bool(parameters) + copies
        case ForEach(index, first, last, inner):
            return f"{clause_text(inner)} for {index} = {_count(first)}..{_count(last)}"
    raise TypeError(clause)


def _count(value: sympy.Expr) -> str:
    return "inf" if value == sympy.oo else written(value)


def _power(dimension: sympy.Expr) -> str:
    return f"^{_count(dimension)}" if dimension.is_Atom else f"^({_count(dimension)})"


def _noun(names: str, variable: Variable) -> str:
    if variable.kind == "vector" and variable.dimension is not None:
        return f"{names} in {'Z' if variable.integer else 'R'}{_power(variable.dimension)}"
    kinds = {"number": "integer" if variable.integer else "real", "set": "closed convex set"}
    return f"{kinds.get(variable.kind, variable.kind)} {names}"


def _joined(clauses: list[Clause]) -> list[str]:
    """The clauses, with those that were typed together, as in `0 < a <= 1` or `f L-smooth convex`, rejoined."""
    found = list(map(clause_text, clauses[:1]))
    for pair in pairwise(clauses):
        match pair:
            case Comparison(_, s, x), Comparison(y, t, right) if x == y and s[0] == t[0] in "<>" and names(x):
                found[-1] += f" {t} {text(right)}"
            case FunctionClass(f), FunctionClass(g) if f == g:
                found[-1] += clause_text(pair[1]).removeprefix(f)
            case _:
                found.append(clause_text(pair[1]))
    return found


def sentence(reading: Reading) -> str:
    """The whole statement: "for every integer n >= 1 and a in R^n with a > 0: sum(a) > 0"."""
    clauses = list(dict.fromkeys(reading.clauses))
    random = {clause.variable.name for clause in clauses if isinstance(clause, Distribution)}
    groups: dict[Variable, list[str]] = defaultdict(list)
    for name, x in reading.variables.items():
        start = Comparison(Term("name", name=name), ">=", Term("number", name="1"))
        if x == Variable(integer=True) and start in clauses:
            clauses.remove(start)
            groups[x].append(f"{name} >= 1")
        elif name not in random:
            groups[x].append(name)
    for name, sequence in reading.sequences.items():
        if name not in random:
            groups[sequence.element].append(f"{name}[{_count(sequence.first)}..{_count(sequence.last)}]")
    order = sorted(groups, key=lambda x: (x.kind != "number", x.kind == "vector", not x.integer))
    nouns = [_noun(", ".join(groups[x]), x) for x in order]
    lead = ["for every " + " and ".join(filter(None, [", ".join(nouns[:-1]), nouns[-1]]))] if nouns else []
    lead += ["with " + "; ".join(_joined(clauses))] if clauses else []
    lead += [f"({'; '.join(implied)})"] if (implied := dict.fromkeys(_implied(reading))) else []
    return f"{' '.join(lead)}: " * bool(lead) + clause_text(reading.claim)


def _implied(reading: Reading) -> Iterator[str]:
    """What the clauses are taken to say besides."""
    laws = [x for x in reading.clauses if isinstance(x, Distribution)]
    classes = [x for x in reading.clauses if isinstance(x, FunctionClass)]
    if laws[1:] or any(x.variable.op == "element" or x.variable.kind == "vector" for x in laws):
        yield "all drawn independently"
    needs = (need for x in laws for need in LAWS[x.law](*map(count, x.parameters))[1])
    positive = [e for e, signs in needs if 0 not in signs]
    constants = (count(x.constant) for x in classes if x.constant)
    region = scalar_region(reading) if laws or classes else Region()
    positive += [e for e in constants if region.direction(e, strict=False) <= 0]
    yield from (f"{written(e)} > 0" for e in positive if region.direction(e) <= 0)
    smooth = {x.function for x in classes if x.quality == "smooth"}
    yield from (f"{x.name} differentiable" for x in reading.terms if x.op == "grad" and x.name not in smooth)
    if not laws and any(x.op == "E" for x in reading.terms):
        yield "what is said of a draw holds given the earlier ones; second moments are finite"
        yield "what stands outside E, or has no formula or mean, is fixed before the draws"
