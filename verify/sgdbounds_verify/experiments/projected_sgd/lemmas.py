"""Which scenarios each lemma and each step of the proofs is tried on."""

from dataclasses import replace

import sympy

from sgdbounds_bounds.claims.symbols import A, D, epsilon, sigma_hat, u
from sgdbounds_bounds.papers.projected_sgd.observables import longest, squares
from sgdbounds_verify.experiments.projected_sgd import observations
from sgdbounds_verify.experiments.projected_sgd import scenarios as s
from sgdbounds_verify.experiments.projected_sgd.window_check import in_windows

_TOSSED = (*s.TOSSED, s.TOSSED_PLAIN, s.TOSSED_HILL)
_SAMPLED = (*s.SHORT, s.PLAIN, s.NARROW)
_PATHS = [replace(each, trials=100) for each in _SAMPLED]
_FLOWS = (*s.SLIDES, s.CORNER, s.CROSSING, s.ARC, s.RELEASE)
_WHOLE_RUNS = (
    *(replace(each, step="1/8", window=each.N) for each in s.MEDIUM),
    replace(s.TIGHT_QUIET, window=s.TIGHT_QUIET.N),
)
_CORRELATED = [each for each in _PATHS if each.correlation]

_BEST_FOR_36 = {"lambda": sympy.sqrt(epsilon / (2 * squares)) / (D * sigma_hat)}
_BEST_FOR_41 = {"lambda": 1 / (2 * sigma_hat * longest) ** 2}

EXPERIMENTS = (
    *in_windows("section2", observations.surroundings, _PATHS),
    *in_windows("assumption1 eq3 assumption2", observations.surroundings, s.TOSSED),
    *in_windows("example1 eq9", observations.classical, [s.TOSSED_EXAMPLE]),
    # Lemmas 9 to 11.
    *in_windows("eq21 eq22", observations.noise_steps, (*_PATHS, s.TOSSED_HILL)),
    *in_windows("eq23", observations.noise_steps, _TOSSED),
    *in_windows("eq20 eq32 eq33 eq34", observations.noise_totals, (*_PATHS, s.TOSSED_HILL)),
    *in_windows("lemma9 eq24 eq25 lemma10", observations.noise_totals, (*s.SHORT, *_TOSSED)),
    *in_windows("eq27 eq28", observations.lags, (*_CORRELATED, s.TOSSED_HILL)),
    *in_windows("eq29 eq30 eq31", observations.lags, _TOSSED),
    *in_windows("lemma11", observations.noise_totals, _SAMPLED),
    *in_windows("sharp.chisquare", observations.noise_totals, _SAMPLED, top=D**2),
    *in_windows("eq35", observations.frozen, (*s.TOSSED, s.TOSSED_NARROW)),
    *in_windows("eq36", observations.noise_totals, _SAMPLED, top=sympy.oo, tuned=_BEST_FOR_36),
    *in_windows("eq37 eq42", observations.noise_totals, _SAMPLED, top=sympy.oo),
    *in_windows("eq41", observations.noise_totals, _SAMPLED, top=sympy.oo, tuned=_BEST_FOR_41),
    # Lemmas 12 to 15.
    *in_windows("lemma12 lemma15 eq14 eq46 sharp.skorokhod", observations.flow_totals, (*_FLOWS, *s.TOSSED)),
    *in_windows("eq46", observations.flow_totals, [s.TOSSED_NARROW]),
    *in_windows("eq44", observations.flow_totals, _FLOWS),
    *in_windows("eq43", observations.flow_totals, (*s.SLIDES, s.ARC, s.RELEASE)),
    *in_windows("lemma13 lemma14 sharp.flow", observations.flow_steps, (*_FLOWS, *s.TOSSED)),
    *in_windows("eq47 eq48", observations.flow_steps, (*s.SLIDES, s.ARC, s.RELEASE)),
    # Lemmas 2 and 8, and the proof of Theorem 4.
    *in_windows("lemma2.mean lemma8 cor7.radius lemma2.tail", observations.whole, (*s.LONG, s.PLAIN)),
    *in_windows("sharp.drift", observations.whole, s.MEDIUM),
    *in_windows("lemma2.mean cor7.radius sharp.drift", observations.deviations, _TOSSED),
    *in_windows("lemma8", observations.whole, [replace(s.PLAIN, N=24, window=24)]),
    *in_windows("eq15", observations.descent, (s.DESCENT, s.CORNER, s.TOSSED_EXAMPLE)),
    *in_windows(
        "eq16 eq18 sharp.markov", observations.whole, (*s.LONG, *s.TOSSED, s.DESCENT, s.TOSSED_EXAMPLE)
    ),
    *in_windows("eq17", observations.whole, (*s.LONG, s.DESCENT), top=u**2 * A),
    # The Moreau envelope.
    *in_windows("sharp.cone sharp.step", observations.envelope, (*_PATHS, s.TIGHT_QUIET)),
    *in_windows("sharp.moreau.mean sharp.moreau.tail", observations.moreau, _WHOLE_RUNS, top=u**2),
)
