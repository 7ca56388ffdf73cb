"""The one walk of an expression tree, the kinds of number that it computes in, and safe rounding."""
