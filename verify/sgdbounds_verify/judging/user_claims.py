"""A study's own claims, read into the same records as the catalogue's. They are unproved, and stay so."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.claim import UNTITLED, Case, Claim, Condition, Form, Kind, Shape
from sgdbounds_bounds.claims.facts import CONVEX, SMOOTH
from sgdbounds_bounds.claims.paper import Paper
from sgdbounds_bounds.claims.parameter import Parameter
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.definedness import Definedness
from sgdbounds_bounds.formulas.expressions import Expectation, Largest, Probability, is_vector, named
from sgdbounds_bounds.formulas.functions import BUILT_IN
from sgdbounds_bounds.formulas.grammar import Scope, parse, parse_chain, words_in
from sgdbounds_bounds.formulas.printing import text
from sgdbounds_bounds.formulas.values import canonical
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.judging import quantities
from sgdbounds_verify.judging.quantities import F_STAR, RunValue, has_measure, is_drawn

MAX_CLAIMS = MAX_VALUES = MAX_HYPOTHESES = 100

Table = Mapping[str, Any]
"""A claim as a study file has it: its id and statement, and any title, values and where."""

_SHARED = {each.name: each for each in vars(s).values() if isinstance(each, Parameter)}
_WORDS = {"convex": CONVEX, "smooth": SMOOTH}
_RESERVED = {"k": s.k, "step": s.step, "bias": s.bias, "confidence": 1 - s.delta}
_RESERVED |= {each.name: each for each in (s.N, s.epsilon, s.delta)}
_FORMS = (
    "E[...] <= BOUND, P[... > BOUND] <= delta, P[... >= epsilon] <= BOUND, or an inequality in x and x_next"
)


def read_claims(algorithm: Algorithm, tables: Sequence[Table]) -> tuple[Claim, ...]:
    """The claims of these tables, about the algorithm's method and iterate."""
    if len(tables) > MAX_CLAIMS:
        raise InputError(f"there are more claims than the limit of {MAX_CLAIMS}")
    claims: dict[str, Claim] = {}
    run_names = quantities.run_names(algorithm.method) if tables else {}
    for table in tables:
        name = table["id"]
        if name in claims or not name.strip() or catalog.papers_under(name):
            raise InputError(f"the claim id {quote(name)} is empty, repeated or the catalogue's; rename it")
        try:
            kind, case = _case(algorithm, run_names, table)
        except InputError as error:
            raise InputError(f"claim {quote(name)}: {error}") from None
        form = Form("user", "unproved", (case,))
        claims[name] = Claim(name, table.get("title") or UNTITLED, "your study", kind, (form,), table=table)
    return tuple(claims.values())


def with_constants(algorithm: Algorithm, claims: Iterable[Claim], *formulas: object) -> Algorithm:
    """The algorithm with each shared constant and fact that the claims, its method or the formulas name."""
    cases = [claim.form().cases[0] for claim in claims]
    quantity = (case.measure.quantity if case.measure else case.statement for case in cases)
    names = words_in(*quantity, *formulas, *algorithm.method.values.values())
    names = names.difference(algorithm.method.values).union(*(case.names for case in cases))
    for each in reversed(_SHARED.values()):
        if each.name in names and each.stand_in is not None:
            names |= {source.name for source in each.stand_in.free_symbols}
    own = Paper(
        algorithm=algorithm.name,
        title="your study",
        prefixes=(),
        method=algorithm.method,
        measures=(),
        parameters=tuple(each for name, each in _SHARED.items() if name in names),
        claims=(),
        facts=tuple(fact for case in cases for fact in case.facts),
    )
    return replace(algorithm, lenders=(own, *algorithm.lenders)) if own.parameters or own.facts else algorithm


def _sum(term: sympy.Expr) -> sympy.Expr:
    return BUILT_IN["sum"](term) if is_vector(term) else s.total(term)


def _max(first: sympy.Expr, *rest: sympy.Expr) -> sympy.Expr:
    if rest or is_vector(first):
        return BUILT_IN["max"](first, *rest)
    if first.has(sympy.Sum, Largest):
        raise InputError("a max over k cannot hold a sum or another max; move that outside")
    return Largest(first)


def _scope(algorithm: Algorithm, run_names: Mapping[str, sympy.Expr], values: Table) -> Definedness:
    """Every name that a claim may use. A value is shown by its name, and may use those before it."""
    names = _SHARED | algorithm.parameters | _RESERVED
    as_typed = Definedness(Scope(names, functions={"sum": _sum, "max": _max}))
    if len(values) > MAX_VALUES:
        raise InputError(f"it has more values than the limit of {MAX_VALUES}")
    taken = {*_RESERVED, *run_names}
    for typed, value in (*algorithm.method.values.items(), *values.items()):
        name = canonical(typed)
        if typed in values and (name in taken or not name.isidentifier()):
            raise InputError(f"its value {quote(typed)} needs another name: a word that is not yet in use")
        names[name] = named(
            name, parse(str(value), as_typed.scope, f"the value {name} ="), quantities.letter(name)
        )
        taken.add(name)
    functions = dict[str, Any](as_typed.scope.functions, mean=quantities.mean, min=quantities.minimum)
    as_typed.scope = replace(as_typed.scope, names={**run_names, **names}, functions=functions, random=True)
    return as_typed


def _case(algorithm: Algorithm, run_names: Mapping[str, sympy.Expr], table: Table) -> tuple[Kind, Case]:
    as_typed = _scope(algorithm, run_names, table.get("values") or {})
    links = parse_chain(table["statement"], as_typed.scope, "its statement")
    if len(links) > 1 or isinstance(links[0], sympy.Eq):
        raise InputError(f"it must be one inequality; write {_FORMS}")
    order = sympy.Le if links[0].rel_op.endswith("=") else sympy.Lt
    relation = order(links[0].lts, links[0].gts, evaluate=False)
    if is_drawn(relation) or not (relation.has(Expectation, Probability) or has_measure(relation)):
        kind, case = _one_step(relation)
    else:
        kind, case = Kind.GUARANTEE, _whole_run(relation, algorithm)
    facts, hypotheses = _hypotheses(table.get("where") or "", as_typed.scope)
    typed = [(each, f"it assumes {text(each)}") for each in hypotheses]
    kept = sympy.Tuple(
        relation, *hypotheses, *(each.quantity for each in relation.atoms(quantities.OverSteps))
    )
    typed += [(each, f"it is defined only where {text(each)}") for each in as_typed.cancelled(kept)]
    for each, words in typed:
        case = _assuming(case, each, words, for_all_steps=kind is Kind.GUARANTEE)
    # The problem's mu and L mean what the claim means by them only for such objectives.
    facts += [CONVEX] * ("mu" in case.names) + [SMOOTH] * ("L" in case.names and "kink" not in case.names)
    return kind, replace(case, facts=tuple(dict.fromkeys(facts)))


def _one_step(relation: sympy.Rel) -> tuple[Kind, Case]:
    if relation.has(sympy.Sum, Largest, Probability) or has_measure(relation) or not relation.has(RunValue):
        raise InputError(f"it is about neither a whole run nor a single step; write {_FORMS}")
    if not relation.has(Expectation):
        return Kind.PATHWISE, Case(relation)
    if is_drawn(gathered(relation)[1]):
        raise InputError("what the step draws must stand inside E[...], which is given the present state")
    return Kind.EXPECTATION, Case(relation)


def gathered(relation: sympy.Rel, *inside: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """The quantity and the level of a relation, as E[quantity] <= level. Terms with one of `inside` go into E."""
    quantity = level = sympy.S.Zero
    for term in (*sympy.Add.make_args(relation.lhs), *(-each for each in sympy.Add.make_args(relation.rhs))):
        factor, mean = term.as_independent(Expectation, as_Add=False)
        if mean != 1 and (
            not isinstance(mean, Expectation) or mean.args[0].has(Expectation) or is_drawn(factor)
        ):
            raise InputError("E[...] may only be added, or multiplied by a number that is not random")
        if mean != 1 or term.has(*inside):
            quantity += factor * (mean.args[0] if mean != 1 else 1)
        else:
            level -= term
    return quantity, level


def _whole_run(relation: sympy.Rel, algorithm: Algorithm) -> Case:
    left, right = relation.args
    if (
        isinstance(left, Probability)
        and isinstance(event := left.args[0], sympy.Rel)
        and event.rel_op[0] in "<>"
    ):
        above = sympy.Ge if event.rel_op.endswith("=") else sympy.Gt
        left = Probability(above(quantities.measure_of(event.gts, algorithm), event.lts, evaluate=False))
    elif left.has(Expectation):
        means = {each: sympy.Dummy() for each in relation.atoms(Expectation)}
        if (left - right).xreplace(means).atoms(RunValue) - {F_STAR}:
            raise InputError("a name of the run stands outside E[...]; for the start, write R_1 or osc")
        quantity, right = gathered(relation, F_STAR)
        left = Expectation(quantities.measure_of(quantity, algorithm))
    case = Case(relation.func(left, right, evaluate=False))
    if case.shape is Shape.OTHER:
        raise InputError(f"its form cannot be checked; write {_FORMS}")
    if case.bound.has(Expectation, Probability, RunValue) or _loose_k(case.bound):
        raise InputError("its bound must be a formula in the constants, N and sum(...) over k")
    if case.bound.has(s.epsilon) != (case.shape is Shape.PROBABILITY) or case.shape is Shape.CONDITIONS:
        raise InputError(
            "it must hold for every epsilon, which belongs only on both sides of P[gap >= epsilon] <= BOUND; "
            "for one accuracy, write its number, as in P[gap > 0.1] <= delta"
        )
    return replace(case, radius=s.radius if case.quantity.has(s.radius) else None)


def _hypotheses(where: str, scope: Scope) -> tuple[list[Any], list[sympy.Rel]]:
    """The facts and the conditions in clauses that semicolons, commas, lines or `and` part."""
    clauses = [each.strip() for each in re.split(r"[;\n]|\band\b|,(?![^(]*\))", where) if each.strip()]
    if len(clauses) > MAX_HYPOTHESES:
        raise InputError(f"it has more hypotheses than the limit of {MAX_HYPOTHESES}")
    facts, conditions = [], []
    for clause in clauses:
        if not re.fullmatch(r"[\w -]+", clause):
            conditions += parse_chain(clause, scope, "its hypothesis")
        elif clause.lower() in _WORDS:
            facts.append(_WORDS[clause.lower()])
        else:
            raise InputError(f"{quote(clause)} is no condition, such as mu > 0; {suggest(clause, _WORDS)}")
    return facts, conditions


def _assuming(case: Case, relation: sympy.Rel, words: str, *, for_all_steps: bool) -> Case:
    """The case with one more hypothesis. A bound on a whole run needs one that is written with k at every step."""
    if relation.has(Expectation, Probability) or has_measure(relation) or is_drawn(relation):
        raise InputError(f"{words}, which cannot be checked before a step is taken")
    if for_all_steps and relation.has(RunValue):
        raise InputError(f"{words}, but a bound on a whole run can assume nothing of its iterates")
    others = [side for side in relation.args if not side.has(s.step, RunValue)]
    if isinstance(relation, sympy.Eq) and s.step in relation.args and others and case.step is None:
        return replace(case, step=others[0])
    if for_all_steps and _loose_k(relation):
        if isinstance(relation, sympy.Eq):
            small, large, order = abs(relation.lhs - relation.rhs), sympy.S.Zero, sympy.Le
        else:
            small, large, order = relation.lts, relation.gts, sympy.Le if "=" in relation.rel_op else sympy.Lt
        small, large = (small - large, sympy.S.Zero) if _loose_k(large) else (small, large)
        relation = order(_max(small), large, evaluate=False)
    return replace(case, conditions=(*case.conditions, Condition(relation, words)))


def _loose_k(expression: sympy.Basic) -> bool:
    if isinstance(expression, sympy.Sum | Largest):
        return False
    return expression == s.k or any(_loose_k(argument) for argument in expression.args)
