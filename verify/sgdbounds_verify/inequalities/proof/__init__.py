"""Proving and refuting an inequality in numbers: the prover with its rules, and the search for a witness."""
