"""Steps about abstract functions, sets and draws, decided by exact certificates and counterexamples.

`building` turns a reading into a `Model`, in which everything is linear in inner products and function values.
`proving` and `counterexamples` search it in floats, and `exact` alone decides. docs/proof-steps.md is the manual.
The solvers are imported only when such a step is checked.
"""

from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.language.syntax import Distribution, Reading
from sgdbounds_verify.inequalities.records import Conclusion


def applies(reading: Reading) -> bool:
    """Whether it has an abstract function, a set, or a draw that is known only by its moments."""
    has_law = any(isinstance(clause, Distribution) for clause in reading.clauses)
    abstract = any(variable.kind in ("function", "set") for variable in reading.variables.values())
    return abstract or (not has_law and any(term.op == "E" for term in reading.terms))


def decide(reading: Reading, seed: int, budget: Budget) -> Conclusion:
    """Raises `Intractable`, with the cause, if the statement is not linear in inner products and values."""
    from sgdbounds_verify.inequalities.functions import deciding

    return deciding.decide(reading, seed, budget)
