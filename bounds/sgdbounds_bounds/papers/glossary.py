"""What the names in a printed claim stand for, so that it can be read beside its paper."""

import re
from collections.abc import Sequence

import sympy

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.measure import MeasureSymbol
from sgdbounds_bounds.claims.parameter import Parameter
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.formulas.printing import text

_IN_WORDS = {
    "goldstein(": "the step-weighted mean of m(x_k, R)^2, at the radius R in its brackets",
    "deviation": "b_k, the greatest distance during step k from the iterate to the restarted flow",
    "step": "alpha_k",
    "bias": "B_k, a bound on the norm of the oracle's bias",
    "sum(": "the sum over the steps k = 1..N",
    "remaining": "r_k, the sum of the steps after step k",
    "rises(": "the number of stretches of the run on which it grows",
    "sum_forever(": "the sum over all k >= 1",
    "max_k(": "the largest over the steps k = 1..N",
    "sum_windows(": "the sum over the windows i",
    "max_windows(": "the largest over the windows i",
    "windows": "the number of windows, chi(N) + 1",
    "window_time": "the sum of the steps in window i",
    "window_squares": "the sum of their squares in window i",
    "window_step": "the largest step in window i",
}

# The letters inside those meanings.
_LETTERS = {
    "D_R": "the mirror map's Bregman divergence",
    "g~_k": "the oracle's answer, a subgradient plus the bias b_k and the noise zeta_k",
    "zeta_k": "the noise in the oracle's answer",
    "x^A": "the algorithm's iterates",
    "x^B": "the iterates with the noise and the gradients of x^M, from (19)",
    "x^C": "the projected gradient flow, from (4)",
    "x^D": "the flow's increments, projected after each step, from (14)",
    "x^M": "the iterates without noise, from (10)",
    "k_0": "the step at which the window starts; sums over j start there too",
    "e_i": "the distance from the algorithm to the flow at the end of window i",
    "v_k": "x^M_k - x^B_k",
    "m(": "the distance from -grad f(x) to the Goldstein subdifferential of the given radius",
    "Pi": "the projection on the set or, with T or N, on its tangent or normal cone",
    "psi_lambda": "the Moreau envelope of the objective on the set",
}

_FROM_LATEX = (
    (r"\\left|\\right|\\math[a-z]+|\\bar", ""),
    (r"\\tilde\{(\w)\}", r"\1~"),
    (r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"(\1)/(\2)"),
    (r"\\\|", "||"),
    (r"\\langle ?", "<"),
    (r" ?\\rangle", ">"),
    (r"\\le\b", "<="),
    (r"\\ge\b", ">="),
    (r"\\nabla", "grad"),
    (r"\\int", "integral"),
    (r"\\partial", "boundary of"),
    (r"\\, |\\", ""),
    (r"\^\*", "*"),
    (r"\{(\w+)\}", r"\1"),
    (r"\{(\|\|.*\|\|)\}", r"\1"),
    (r"^\{(.*)\}$", r"\1"),
    (r"^\(((?:sum|prod|max|sup|integral|psi|tau|f).*)\)$", r"\1"),
    (r"(?<!\w)\(([\w^]+)\)", r"\1"),
)


def glossary(expressions: Sequence[sympy.Basic]) -> dict[str, str]:
    """The meaning of each name in the expressions' text, but for their abbreviations."""
    printed = " ".join(map(text, expressions))
    symbols = sorted({symbol for each in expressions for symbol in each.atoms(sympy.Symbol)}, key=text)
    # An observable whose name is already a formula needs no key.
    measured = {
        x.name: x.measure.definition if isinstance(x, MeasureSymbol) else _plain(x.latex)
        for x in symbols
        if isinstance(x, Observable) and x.name.isidentifier()
    }
    meanings = measured | _found(_IN_WORDS, printed, r"(?!\w)")
    letters = _found(_LETTERS, " ".join([*meanings.values(), printed]), r"(?![a-z])")
    # The papers' lemmas use epsilon and lambda for other things than the guarantees do.
    fixed = (x for x in symbols if isinstance(x, Parameter) and x not in (s.epsilon, s.lambda_))
    return meanings | letters | {x.name: x.meaning for x in fixed}


def _found(meanings: dict[str, str], within: str, ending: str) -> dict[str, str]:
    def pattern(name: str) -> str:
        return r"(?<!\w)" + re.escape(name) + ("" if name.endswith("(") else ending)

    return {name.rstrip("("): words for name, words in meanings.items() if re.search(pattern(name), within)}


def _plain(latex: str) -> str:
    for pattern, replacement in _FROM_LATEX:
        latex = re.sub(pattern, replacement, latex)
    return latex
