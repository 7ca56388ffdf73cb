"""Paul, Mahindrakar and Kalaimani, arXiv:2407.05863: mirror descent with biased subgradients."""
