"""Readings without sequences: each element that matters becomes a variable of its own, such as "x[3]"."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import sympy

from sgdbounds_verify.inequalities.algebra.nodes import substitute
from sgdbounds_verify.inequalities.budget import Intractable
from sgdbounds_verify.inequalities.language.from_sympy import written
from sgdbounds_verify.inequalities.language.indices import Position, limit_names, position_names, positions
from sgdbounds_verify.inequalities.language.proposition import scalar_region
from sgdbounds_verify.inequalities.language.syntax import (
    Clause,
    Comparison,
    Distribution,
    ForEach,
    Membership,
    Reading,
    Term,
    nodes,
    outermost,
    renamed,
    rewritten,
)
from sgdbounds_verify.inequalities.language.terms import number
from sgdbounds_verify.inequalities.language.translation import count

MAX_STEPS = 1000
"""The most values of one index that are written out."""

Values = Mapping[sympy.Symbol, sympy.Expr]


def counts(reading: Reading) -> list[str]:
    """The variables on which it depends how many elements and terms there are."""
    roots = (reading.claim, reading.clauses)
    ends = [end for x in reading.clauses if isinstance(x, ForEach) for end in (x.first, x.last)]
    found = limit_names(roots) | position_names(roots) | {x.name for end in ends for x in end.free_symbols}
    return sorted(found & reading.variables.keys())


def with_closed_forms(reading: Reading) -> Reading:
    """The reading with each sequence that a formula gives, as `eta[t] = 1/sqrt(t)` does, replaced by it."""
    for clause in reading.clauses:
        match clause:
            case ForEach(index, first, last, Comparison(Term("element", (at,), name), "=", value)):
                z = reading.sequences.get(name)
                whole = (
                    z
                    and (first, last) == (z.first, z.last)
                    and not z.element.integer
                    and z.element.kind == value.kind
                )
                if whole and at.name == index and not any(x.op in ("element", "fold") for x in nodes(value)):
                    break
    else:
        return reading

    def formula(term: Term) -> Term | None:
        if (term.op, term.name) != ("element", name):
            return None
        return renamed(value, {index: rewritten(term.args[0], formula)})

    others = tuple(other for other in reading.clauses if other is not clause)
    sequences = {other: x for other, x in reading.sequences.items() if other != name}
    claim, clauses = rewritten((reading.claim, others), formula)
    return with_closed_forms(Reading(claim, clauses, reading.variables, sequences))


def unrolled(reading: Reading, values: Values) -> Reading:
    """The reading at these values of its counts, with every sum and every recursion written out in order."""
    steps: list[tuple[sympy.Expr, Clause]] = []
    reached = -sympy.oo
    means = outermost([x for x in reading.clauses if not isinstance(x, ForEach)])
    drawn = {x.args[0].name for x in means if x.op == "E" and x.args[0].op == "name"}
    for clause in reading.clauses:
        if isinstance(clause, ForEach):
            steps += (instances := list(_instances(clause, values)))
            for name in sorted(drawn & {x.name for x in nodes(clause)}) if instances[1:] else ():
                raise Intractable(
                    f"{name} would be the same draw at every step; draw a sequence, as in E[g[k]]"
                )
        elif isinstance(clause, Distribution) and clause.variable.op == "element":
            z = reading.sequences[clause.variable.name]
            steps += _instances(ForEach(clause.variable.args[0].name, z.first, z.last, clause), values)
        else:  # A clause about x[3] comes before step 3, and after the plain clauses that precede it.
            named = [substitute(at, values) - sympy.S.Half for _, at in positions(clause)]
            reached = max([reached, *named])
            steps.append((max(named, default=reached), clause))
    fixed = (Comparison(Term("name", name=x.name), "=", _term(value)) for x, value in values.items())
    return _separated(reading, [*fixed, *(clause for _, clause in sorted(steps, key=lambda x: x[0]))], values)


def one_step(reading: Reading) -> Reading:
    """A reading that implies this one at every k: it keeps only what is said of the elements near the k-th."""
    single = [clause for clause in reading.clauses if not isinstance(clause, ForEach)]
    named = {at for _, at in positions([reading.claim, single])}
    letters = {at.as_coeff_Add()[1] for at in named}
    operations = {term.op for term in reading.terms}
    # Draws at two positions are independent only if the positions surely differ.
    is_random = any(isinstance(x, Distribution) for x in single) or ("E" in operations and len(letters) > 1)
    if is_random or "fold" in operations:
        raise Intractable
    near = set()
    for letter in (x for x in letters if x.is_Symbol or x == 0):
        shifts = [at - letter for at in named if (at - letter).is_Integer]
        near |= {letter + shift for shift in _span(min(shifts), max(shifts))}
    region, steps, dropped = scalar_region(reading), [], []
    for rule in (x for x in reading.clauses if isinstance(x, ForEach)):
        index, used = sympy.Symbol(rule.index), {at for _, at in positions(rule)}
        if "E" in operations and not all((x - index).is_Integer for x in used):
            raise Intractable
        for k in {at - (x - index) for at in near for x in used if (x - index).is_Integer}:
            inside = all(region.direction(gap, strict=False) > 0 for gap in (k - rule.first, rule.last - k))
            whole = {x.xreplace({index: k}) for x in used} <= near | named
            clause = renamed(rule.clause, {rule.index: _term(k)})
            if inside and whole and not isinstance(clause, ForEach):
                steps.append((k.as_coeff_Add(), clause))
            else:
                dropped.append(clause)
    steps.sort(key=lambda step: (str(step[0][1]), step[0][0]))
    kept: list[Clause] = [*single, *(clause for _, clause in steps)]
    if "E" in operations and _hides_a_draw(reading.claim, kept, dropped):
        raise Intractable
    return _separated(reading, kept, {})


def _hides_a_draw(claim: Comparison, kept: list[Clause], dropped: list[Clause]) -> bool:
    """Whether an element would pass for a fixed one, as m[k] would without m[k] = m[k-1] + g[k]."""
    defined = [_defined(clause) for clause in (*kept, *dropped)]
    means = [x for x in kept if _defined(x) and any(side.op == "E" for side in outermost(x))]
    formulas = [x for x in kept if _defined(x) and x not in means]
    random = {_defined(x) for x in means} & set(positions([claim, formulas]))
    for clause in (formulas + means) * len(formulas):
        random |= {_defined(clause)} if random & set(positions(clause)) else set()
    truly = set(random)
    for clause in dropped * len(dropped):
        if truly & (named := set(positions(clause))):
            truly |= {x} if (x := _defined(clause)) and defined.count(x) == 1 else named
    return bool((truly - random) & set(positions([claim, formulas, means])))


def _defined(clause: Clause) -> Position | None:
    """The element for which it gives a formula or a mean."""
    if not (isinstance(clause, Membership) or (isinstance(clause, Comparison) and clause.sign == "=")):
        return None
    sides = [x.args[0] for x in outermost(clause) if x.op == "E"] or outermost(clause)
    return next(positions([x for x in sides if x.op == "element"]), None)


def _term(position: sympy.Expr) -> Term:
    """A whole number, or a letter and one, as a term."""
    shift, letter = position.as_coeff_Add()
    whole = number(shift) if shift >= 0 else Term("neg", (number(-shift),))
    return whole if letter == 0 else Term("add", (Term("name", name=letter.name), whole))


def _span(first: sympy.Expr, last: sympy.Expr) -> range:
    if not (first.is_Integer and last.is_Integer and last - first < MAX_STEPS):
        raise Intractable
    return range(first, last + 1)


def _instances(clause: ForEach, values: Values) -> Iterator[tuple[sympy.Expr, Clause]]:
    for k in map(sympy.Integer, _span(substitute(clause.first, values), substitute(clause.last, values))):
        inner = renamed(clause.clause, {clause.index: _term(k)})
        if isinstance(inner, ForEach):
            yield from _instances(inner, {**values, sympy.Symbol(clause.index): k})
        else:
            yield k, inner


def _separated(reading: Reading, clauses: list[Clause], values: Values) -> Reading:
    variables, room = dict(reading.variables), iter(range(50 * MAX_STEPS))

    def written_out(fold: Term) -> Term:
        body, index, *limits = fold.args

        def at(position: Term) -> Term:
            return rewritten(renamed(body, {index.name: position}), plain)

        span = _span(*(substitute(count(limit), values) for limit in limits))
        match fold.name, tuple(at(_term(sympy.Integer(k))) for k in span):
            case _, (only,):
                return only
            case "sum", ():
                return replace(fold, op="mul", name="", args=(number(0), at(limits[0])))
            case "sum", parts:
                return replace(fold, op="add", name="", args=parts)
            case "max" | "min", parts if parts:
                return replace(fold, op="call", args=parts)
            case "prod", parts if fold.kind == "number":
                return Term("mul", (number(1), *parts))
        raise Intractable

    def plain(term: Term) -> Term | None:
        if next(room, None) is None:
            raise Intractable
        if term.op == "element" and term.name in reading.sequences:
            name = f"{term.name}[{written(substitute(count(term.args[0]), values))}]"
            variables[name] = reading.sequences[term.name].element
            return replace(term, op="name", args=(), name=name)
        return written_out(term) if term.op == "fold" else None

    claim, said = rewritten((reading.claim, tuple(clauses)), plain)
    used = {term.name for term in nodes(claim, said)}
    return Reading(claim, said, {x: v for x, v in variables.items() if x in used or v.kind != "number"})
