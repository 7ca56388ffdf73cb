"""Sets, mirror maps, objectives and gradient oracles, each with its constants and kernel function."""
