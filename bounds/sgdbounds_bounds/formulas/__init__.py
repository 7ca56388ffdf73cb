"""Formulas: their grammar, the expressions that this project adds to SymPy, and printing."""
