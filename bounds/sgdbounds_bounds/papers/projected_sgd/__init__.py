"""Zheng and Lamperski, arXiv:2510.02735: projected SGD on non-convex losses."""
