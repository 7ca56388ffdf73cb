"""Expressions, their values and signs, and the regions that variables range over."""
