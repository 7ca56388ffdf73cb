"""The constants that only the bounds for this paper's measure use."""

from sgdbounds_bounds.claims.parameter import Parameter

omega = Parameter("omega", r"\omega", "parameter of the exponential supermartingale", "positive", "free")
