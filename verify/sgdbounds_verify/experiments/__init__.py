"""The audit: every claim of both papers, in every form, against experiments."""
