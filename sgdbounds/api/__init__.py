"""The public functions and records, in modules named after the commands."""
