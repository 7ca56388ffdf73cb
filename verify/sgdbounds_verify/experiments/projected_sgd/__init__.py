"""The experiments for the projected-SGD paper."""
