"""Verdicts on claims from simulated or logged runs, with one checker for each kind of claim."""
