"""What can be proved, or else only sampled, about an objective on a set."""
