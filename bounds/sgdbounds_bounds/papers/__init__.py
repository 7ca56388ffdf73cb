"""The catalogue's papers, one folder each."""
