"""Which scenes each lemma and each step of the proofs is tried on."""

from dataclasses import replace

import sympy

from sgdbounds_bounds.claims.symbols import A, D, epsilon, sigma_hat, u
from sgdbounds_bounds.papers.projected_sgd.observables import longest, squares
from sgdbounds_verify.experiments.projected_sgd import scenes as s
from sgdbounds_verify.experiments.projected_sgd import views
from sgdbounds_verify.experiments.projected_sgd.watching import watched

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
    *watched("section2", views.surroundings, _PATHS),
    *watched("assumption1 eq3 assumption2", views.surroundings, s.TOSSED),
    *watched("example1 eq9", views.classical, [s.TOSSED_EXAMPLE]),
    # Lemmas 9 to 11.
    *watched("eq21 eq22", views.noise_steps, (*_PATHS, s.TOSSED_HILL)),
    *watched("eq23", views.noise_steps, _TOSSED),
    *watched("eq20 eq32 eq33 eq34", views.noise_totals, (*_PATHS, s.TOSSED_HILL)),
    *watched("lemma9 eq24 eq25 lemma10", views.noise_totals, (*s.SHORT, *_TOSSED)),
    *watched("eq27 eq28", views.lags, (*_CORRELATED, s.TOSSED_HILL)),
    *watched("eq29 eq30 eq31", views.lags, _TOSSED),
    *watched("lemma11", views.noise_totals, _SAMPLED),
    *watched("sharp.chisquare", views.noise_totals, _SAMPLED, top=D**2),
    *watched("eq35", views.frozen, (*s.TOSSED, s.TOSSED_NARROW)),
    *watched("eq36", views.noise_totals, _SAMPLED, top=sympy.oo, tuned=_BEST_FOR_36),
    *watched("eq37 eq42", views.noise_totals, _SAMPLED, top=sympy.oo),
    *watched("eq41", views.noise_totals, _SAMPLED, top=sympy.oo, tuned=_BEST_FOR_41),
    # Lemmas 12 to 15.
    *watched("lemma12 lemma15 eq14 eq46 sharp.skorokhod", views.flow_totals, (*_FLOWS, *s.TOSSED)),
    *watched("eq46", views.flow_totals, [s.TOSSED_NARROW]),
    *watched("eq44", views.flow_totals, _FLOWS),
    *watched("eq43", views.flow_totals, (*s.SLIDES, s.ARC, s.RELEASE)),
    *watched("lemma13 lemma14 sharp.flow", views.flow_steps, (*_FLOWS, *s.TOSSED)),
    *watched("eq47 eq48", views.flow_steps, (*s.SLIDES, s.ARC, s.RELEASE)),
    # Lemmas 2 and 8, and the proof of Theorem 4.
    *watched("lemma2.mean lemma8 cor7.radius lemma2.tail", views.whole, (*s.LONG, s.PLAIN)),
    *watched("sharp.drift", views.whole, s.MEDIUM),
    *watched("lemma2.mean cor7.radius sharp.drift", views.deviations, _TOSSED),
    *watched("lemma8", views.whole, [replace(s.PLAIN, N=24, window=24)]),
    *watched("eq15", views.descent, (s.DESCENT, s.CORNER, s.TOSSED_EXAMPLE)),
    *watched("eq16 eq18 sharp.markov", views.whole, (*s.LONG, *s.TOSSED, s.DESCENT, s.TOSSED_EXAMPLE)),
    *watched("eq17", views.whole, (*s.LONG, s.DESCENT), top=u**2 * A),
    # The Moreau envelope.
    *watched("sharp.cone sharp.step", views.envelope, (*_PATHS, s.TIGHT_QUIET)),
    *watched("sharp.moreau.mean sharp.moreau.tail", views.moreau, _WHOLE_RUNS, top=u**2),
)
