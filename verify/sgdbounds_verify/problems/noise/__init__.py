"""The randomness in a gradient. A new kind is a class and a line in `NOISES`."""

from sgdbounds_verify.problems.noise.additive import AR1, Gaussian, NoNoise, Rademacher, StudentT, Uniform
from sgdbounds_verify.problems.noise.base import AdditiveNoise, Law, Noise, Variates
from sgdbounds_verify.problems.noise.estimators import MiniBatch, ZerothOrder
from sgdbounds_verify.problems.noise.table import TableNoise

NOISES: dict[str, type[Noise]] = {
    kind.kind: kind
    for kind in (NoNoise, Gaussian, Rademacher, Uniform, StudentT, AR1, TableNoise, ZerothOrder, MiniBatch)
}

__all__ = [
    "AR1",
    "NOISES",
    "AdditiveNoise",
    "Gaussian",
    "Law",
    "MiniBatch",
    "NoNoise",
    "Noise",
    "Rademacher",
    "StudentT",
    "TableNoise",
    "Uniform",
    "Variates",
    "ZerothOrder",
]
