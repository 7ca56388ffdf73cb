"""A claim with some values put in and the rest left symbolic."""

from collections.abc import Sequence
from dataclasses import replace

import sympy

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Condition
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.formulas.expressions import Largest
from sgdbounds_bounds.formulas.functions import power


def cases_with_values(cases: Sequence[Case], setting: Setting) -> list[Case]:
    """The cases that the setting leaves open, or all of them if it leaves none."""
    filled = [_put_in(case, setting) for case in cases]
    return [case for case in filled if not setting.failed_facts(case) and not _ruled_out(case)] or filled


def _ruled_out(case: Case) -> bool:
    relations = (condition.relation for condition in case.conditions)
    return any(each.func(*each.args) is sympy.false for each in relations if not each.free_symbols)


def _put_in(case: Case, setting: Setting) -> Case:
    given = (each for each in case.parameters if each.name in setting.given)
    values: dict[sympy.Basic, sympy.Expr] = {each: setting.given[each.name].value for each in given}
    if setting.step is not None:
        values[s.step] = setting.step
    if setting.step is not None or setting.bias != 0:
        values[s.bias] = setting.bias

    def rebuilt(node: sympy.Basic) -> sympy.Basic:
        if node in values:
            return rebuilt(values[node]) if node in (s.step, s.bias) else values[node]
        if not node.args or (isinstance(node, sympy.Function) and node.func == s.bias.func):
            return node
        arguments = [rebuilt(argument) for argument in node.args]
        if node.is_Pow:
            return power(*arguments)
        if isinstance(node, Largest) and not arguments[0].has(s.k):
            return arguments[0]
        unevaluated = isinstance(node, sympy.Rel | sympy.Min | sympy.Max)
        return node.func(*arguments, evaluate=False) if unevaluated else node.func(*arguments)

    return replace(
        case,
        statement=rebuilt(case.statement),
        conditions=tuple(Condition(rebuilt(each.relation), each.words) for each in case.conditions),
        radius=None if case.radius is None else rebuilt(case.radius),
    )
