"""From text or SymPy objects to a statement."""
