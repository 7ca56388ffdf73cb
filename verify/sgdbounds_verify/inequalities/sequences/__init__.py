"""Sequences, sums and recursions: statements about any number of terms, reduced to ones about a few."""
