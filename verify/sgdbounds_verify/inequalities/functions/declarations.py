"""The functions and sets that a step declares, with the conditions that their classes put on the parameters."""

from dataclasses import replace
from functools import reduce

from flint import fmpq

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.inequalities.algebra.nodes import NONNEGATIVE, POSITIVE, SignCondition
from sgdbounds_verify.inequalities.budget import Intractable
from sgdbounds_verify.inequalities.functions.classes import Function, Mixture, Properties
from sgdbounds_verify.inequalities.functions.model import Model
from sgdbounds_verify.inequalities.functions.outline import Outline
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.language.syntax import FunctionClass, names


def declared(outline: Outline, model: Model) -> dict[str, list[Mixture]]:
    """Each function or set, in each outcome of its draw. With a law, the mean of fi is a sum of two functions."""
    parameters, functions = model.parameters, dict[str, list[Mixture]]()
    classes = _classes(outline, parameters)

    def new(name: str, properties: Properties, level: int = 0, mean: Function | None = None) -> Function:
        f = Function(name, properties, model.basis, parameters, level, mean, in_example=bool(model.law))
        model.functions.append(f)
        return f

    minimised = [term.args for term in outline.terms if term.op == "argmin"]
    in_sums = names(*(args for args in minimised if len(args) > 1 or args[0].op != "name"))
    for name in sorted(classes.keys() - outline.means.keys()):
        kind, sampled = classes[name], [part for part, mean in outline.means.items() if mean == name]
        if model.law:
            # Only for convex functions does a zero gradient of their sum make a minimum.
            convex = name in (names(*minimised) if sampled else in_sums)
            kind = reduce(lambda a, b: a.meet(b, parameters), (classes[part] for part in sampled), kind)
            kind = kind.realisable(parameters, convex=convex)
        if model.law and sampled:
            parts = [new(f"{name}_{i + 1}", kind) for i in range(len(model.law))]
            model.remarks.append(f"{', '.join(sampled)} is {name}_1 or {name}_2, and {name} is their mean.")
            functions[name] = [tuple(zip(model.law, parts, strict=True))]
            functions |= {part: [((fmpq(1), f),) for f in parts] for part in sampled}
        else:
            functions[name] = [((fmpq(1), mean := new(name, kind)),)]
            functions |= {x: [((fmpq(1), new(x, classes[x], outline.levels[x], mean)),)] for x in sampled}
    return functions


def _classes(outline: Outline, parameters: Parameters) -> dict[str, Properties]:
    """A function whose gradient is named is differentiable, and a mean has the class of what is sampled."""
    kinds = {name: variable.kind for name, variable in outline.reading.variables.items()}
    differentiable = {x.name for x in outline.terms if x.op == "grad"}
    classes = {x: Properties(differentiable=x in differentiable) for x in kinds if kinds[x] == "function"}
    classes |= {x: Properties(fmpq(0), convex=True, is_set=True) for x in kinds if kinds[x] == "set"}
    for clause in outline.classes:
        stated = _stated(clause, outline, parameters)
        classes[clause.function] = classes[clause.function].meet(stated, parameters)
    for name, mean in outline.means.items():
        classes[mean] = classes[mean].meet(replace(classes[name], pl=None), parameters)
    for name, kind in classes.items():
        if kind.convex and kind.modulus and kind.lipschitz is not None:
            cause = "no function on R^n is both; bound the norm of its subgradient instead"
            raise InputError(f"{name} would be strongly convex and Lipschitz, but {cause}")
        if kind.convex and kind.smoothness is not None:
            room = parameters.expression(kind.smoothness - kind.modulus)
            parameters.assume(SignCondition(room, NONNEGATIVE))
    return classes


def _stated(clause: FunctionClass, outline: Outline, parameters: Parameters) -> Properties:
    """The constant of a class is positive, unless the domain already keeps it at 0 or more."""
    constant = fmpq(0)
    if clause.constant is not None:
        if not outline.is_numeric(clause.constant):
            raise Intractable(f"a constant in the class of {clause.function} depends on vectors")
        value, guards = outline.formula(clause.constant)
        parameters.assume(*guards)
        if not parameters.proves(SignCondition(value, NONNEGATIVE)):
            parameters.assume(SignCondition(value, POSITIVE))
        constant = parameters.number(value)
    return {
        "convex": Properties(constant, convex=True),
        "strongly convex": Properties(constant, convex=True),
        "weakly convex": Properties(-constant),
        "smooth": Properties(smoothness=constant, differentiable=True),
        "Lipschitz": Properties(lipschitz=constant),
        "PL": Properties(pl=constant, differentiable=True),
    }[clause.quality]
