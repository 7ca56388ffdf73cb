"""The experiments for the mirror-descent paper."""
