"""The functions and sets that a step declares, with the conditions that their classes put on the parameters."""

from dataclasses import replace

import sympy
from flint import fmpq

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.inequalities.algebra.nodes import NONNEGATIVE, POSITIVE, SignCondition
from sgdbounds_verify.inequalities.budget import Intractable
from sgdbounds_verify.inequalities.functions.classes import Function, Mixture, Properties
from sgdbounds_verify.inequalities.functions.model import Model
from sgdbounds_verify.inequalities.functions.outline import Outline
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.functions.ratios import Number
from sgdbounds_verify.inequalities.language.syntax import FunctionClass, Term, names
from sgdbounds_verify.inequalities.language.translation import Translator


def declared(outline: Outline, model: Model) -> dict[str, list[Mixture]]:
    """Each function or set, in each outcome of its draw. With a law, the mean of fi is a sum of two functions."""
    classes, functions = _classes(outline, model.parameters), dict[str, list[Mixture]]()
    means = {d.name: d.term.name for d in outline.definitions if d.drawn and d.name in classes}

    def new(name: str, properties: Properties) -> Mixture:
        strict = bool(model.law) and properties.differentiable
        model.functions.append(Function(name, properties, model.basis, model.parameters, strict=strict))
        return ((fmpq(1), model.functions[-1]),)

    # Only for a convex function does a zero gradient of a sum make a minimum.
    minimised = [term for term in outline.reading.terms if term.op == "argmin"]
    summed = names(*(term for term in minimised if len(term.args) > 1 or term.args[0].name not in classes))
    for name in sorted(classes.keys() - means.keys()):
        properties, sampled = classes[name], [part for part in means if means[part] == name]
        convex = (
            name in summed or bool(summed - classes.keys()) or bool(sampled and name in names(*minimised))
        )
        if model.law and sampled:
            for part in sampled:
                properties = properties.meet(classes[part], model.parameters)
            properties = properties.realisable(model.parameters, convex=convex)
            parts = [new(f"{name}_{i + 1}", properties) for i in range(len(model.law))]
            functions[name] = [tuple((p, part[0][1]) for p, part in zip(model.law, parts, strict=True))]
            functions |= dict.fromkeys(sampled, parts)
            continue
        functions[name] = [
            new(name, properties.realisable(model.parameters, convex=convex) if model.law else properties)
        ]
        for part in sampled:
            functions[part] = [new(part, classes[part])]
            model.functions[-1].level, model.functions[-1].mean = (
                outline.levels[part],
                functions[name][0][0][1],
            )
    return functions


def _classes(outline: Outline, parameters: Parameters) -> dict[str, Properties]:
    reading = outline.reading
    defined = {d.name for d in outline.definitions if not d.drawn}
    smooth = {term.name for term in reading.terms if term.op == "grad"}
    smooth |= names(*(d.term for d in outline.definitions if d.name in smooth and d.term.kind == "function"))
    classes = {
        name: Properties(fmpq(0), convex=True, is_set=True)
        if x.kind == "set"
        else Properties(differentiable=name in smooth)
        for name, x in reading.variables.items()
        if x.kind in ("function", "set") and name not in defined
    }
    for clause in outline.classes:
        if clause.function not in classes:
            raise Intractable(f"{clause.function} has both a formula and a class")
        classes[clause.function] = classes[clause.function].meet(
            _stated(clause, outline, parameters), parameters
        )
    drawn = {d.name: d.term for d in outline.definitions if d.drawn and d.name in classes}
    for name, mean in drawn.items():
        if mean.op != "name" or mean.name not in classes.keys() - drawn.keys():
            raise Intractable(f"the mean of {name} is not the name of a fixed function")
        classes[mean.name] = classes[mean.name].meet(replace(classes[name], pl=None), parameters)
    for name, kind in classes.items():
        if kind.convex and kind.modulus and kind.lipschitz is not None:
            raise InputError(
                f"no function on R^n is strongly convex and Lipschitz, as {name} would be; bound norm(g) instead"
            )
        if kind.convex and kind.smoothness is not None:
            parameters.assume(
                SignCondition(parameters.expression(kind.smoothness - kind.modulus), NONNEGATIVE)
            )
    return classes


def _stated(clause: FunctionClass, outline: Outline, parameters: Parameters) -> Properties:
    constant = fmpq(0) if clause.constant is None else _constant(clause.constant, outline, parameters)
    return {
        "convex": Properties(constant, convex=True),
        "strongly convex": Properties(constant, convex=True),
        "weakly convex": Properties(-constant),
        "smooth": Properties(smoothness=constant, differentiable=True),
        "Lipschitz": Properties(lipschitz=constant),
        "PL": Properties(pl=constant, differentiable=True),
    }[clause.quality]


def _constant(term: Term, outline: Outline, parameters: Parameters) -> Number:
    """The constant of a class is positive, unless the domain already keeps it at 0 or more."""
    if not outline.is_numeric(term):
        raise Intractable("the constant of a class depends on vectors")
    translator = Translator(outline.reading)
    value: sympy.Expr = translator.expression(term)
    parameters.assume(*translator.guards)
    if not parameters.nonnegative(number := parameters.number(value)):
        parameters.assume(SignCondition(value, POSITIVE))
    return number
