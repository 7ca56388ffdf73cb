"""The jobs that users ask for: verify, observe, compare, search and audit."""
