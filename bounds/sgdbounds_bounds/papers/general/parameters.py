"""The constants that only these bounds use."""

from sgdbounds_bounds.claims.parameter import Parameter

beta = Parameter("beta", r"\beta", "size of an imagined step after the last", "positive", "free")
