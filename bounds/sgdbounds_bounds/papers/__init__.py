"""The catalogue, and its papers, one folder each."""
