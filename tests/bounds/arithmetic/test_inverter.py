"""The inverter on toy curves."""

import math

import pytest
from flint import arb

from sgdbounds_bounds.arithmetic import inverter
from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.inverter import CEILING, Count, CountKind, Probe, crossing
from sgdbounds_bounds.arithmetic.time_limit import OutOfTimeError


class Stretches:
    """Holds on the given stretches of n. Its excess points at `aim`, rightly or not."""

    def __init__(self, *stretches, aim=None, proves=True, unknown=()):
        self.stretches, self.aim, self.proves, self.unknown = stretches, aim, proves, unknown
        self.probes = 0

    def probe(self, n):
        self.probes += 1
        holds = None if n in self.unknown else any(low <= n <= high for low, high in self.stretches)
        with precision(64 + 2 * max(n, self.aim or 1).bit_length()):
            excess = arb.nan() if self.aim is None else ((arb(2 * self.aim - 1) / (2 * n)).log() / 3).mid()
        return Probe(holds, excess)

    def fails_on(self, low, high):
        touched = [*self.stretches, *((n, n) for n in self.unknown)]
        return self.proves and all(b < low or (high is not None and a > high) for a, b in touched)


def least(curve, guess=1):
    return inverter.least(curve.probe, curve.fails_on, guess)


@pytest.mark.parametrize(
    "n", [1, 2, 3, 1000, 2**53 + 1, 10**100 + 7, 10**1500, CEILING], ids=lambda n: str(n)[:8]
)
def test_a_power_law_takes_few_probes(n):
    curve = Stretches((n, math.inf), aim=n)
    assert least(curve) == Count(CountKind.LEAST, n)
    assert curve.probes <= 16


def test_a_search_that_runs_out_of_time_claims_only_what_it_proved():
    class OneProbe(Stretches):
        spent = False

        def probe(self, n):
            if self.spent:
                raise OutOfTimeError
            self.spent = True
            return super().probe(n)

    assert least(OneProbe((1000, math.inf), aim=1000), 5000) == Count(CountKind.SUFFICIENT, 5000)
    with pytest.raises(OutOfTimeError):
        least(OneProbe((1000, math.inf), aim=1000), 10)


@pytest.mark.parametrize("aim", [None, 5, 10**40])
@pytest.mark.parametrize("guess", [1, 123_456, 10**30])
def test_a_misleading_excess_or_guess_costs_only_time(aim, guess):
    assert least(Stretches((123_457, math.inf), aim=aim), guess) == Count(CountKind.LEAST, 123_457)


@pytest.mark.parametrize("first", [(2349, 11840), (777, 777), (10**20, 10**20 + 1)])
@pytest.mark.parametrize("later", [(), ((10**30, math.inf),)])
def test_an_early_stretch_is_found_though_the_search_jumps_over_it(first, later):
    assert least(Stretches(first, *later, aim=10**30)) == Count(CountKind.LEAST, first[0])


def test_never_is_told_from_beyond_the_ceiling_and_from_undecided():
    assert least(Stretches()) == Count(CountKind.NEVER)
    assert least(Stretches((10 * CEILING, math.inf))) == Count(CountKind.BEYOND)
    assert least(Stretches(proves=False)) == Count(CountKind.UNDECIDED)
    assert least(Stretches(unknown=(40,))) == Count(CountKind.UNDECIDED)


def test_a_count_is_only_sufficient_unless_all_below_is_ruled_out():
    assert least(Stretches((10**9, math.inf), proves=False)) == Count(CountKind.SUFFICIENT, 10**9)
    assert least(Stretches((10**9, math.inf), unknown=(12_345,))) == Count(CountKind.SUFFICIENT, 10**9)
    assert least(Stretches((100, math.inf), proves=False)) == Count(CountKind.LEAST, 100)


def test_a_coarse_crossing_stays_on_the_side_that_holds():
    target = 31_415_926_535_897_932_384
    assert target <= crossing(Stretches((target, math.inf)).probe, bits=20) <= target + (target >> 19)


def test_a_coarse_search_from_far_above_takes_few_probes():
    curve = Stretches((10**100, math.inf), aim=10**100)
    assert 10**100 <= crossing(curve.probe, 10**130, bits=16) <= 1.0001 * 10**100
    assert curve.probes <= 6
