"""LaTeX is read as the plain notation beside it is, or refused."""

import random
import re
import shlex

import pytest
import sympy

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.inequalities import check, read_steps
from sgdbounds_verify.inequalities.language import read
from sgdbounds_verify.inequalities.language.printing import sentence
from sgdbounds_verify.inequalities.language.syntax import Term
from sgdbounds_verify.inequalities.language.typesetting import latex

SGD = "f L-smooth; E[g_k] = grad f(x_k); x_{k+1} = x_k - a*g_k"


@pytest.mark.parametrize(
    ("latex", "plain"),
    [
        (
            r"2ab \leq \frac{a^2}{\epsilon} + \tfrac12 b^2 @ \varepsilon > 0",
            "2*a*b <= a^2/epsilon + 1/2*b^2 @ epsilon > 0",
        ),
        (
            r"\left\| x + y \right\|^2 \le \Bigl(1 + c\Bigr)\lVert y\rVert^2_1 @ x, y \in \mathbb{R}^n,\ c>0",
            "norm(x + y)^2 <= (1 + c)*norm(y, 1)^2 @ x, y in R^n; c > 0",
        ),
        (r"\left||a| - |b|\right| \overset{(i)}{\le} |a-b|. @", "abs(abs(a) - abs(b)) <= abs(a - b) @"),
        (
            r"\sum_{k=1}^n |a_k - 1| b_k + 1 \stackrel{?}{\ge} \max_{k \in [n]} a_k"
            r"@ a_k \ge 0 \text{ for } k = 2, \ldots, n",
            "sum(abs(a[k] - 1)*b[k], k=1..n) + 1 >= max(a[k], k=1..n) @ a[k] >= 0 for k = 2..n",
        ),
        (
            r"\log n \ln^2 m < \sqrt[3]{n} + 1e-3 @ n>1 \quad m>1",
            "log(n)*ln(m)^2 < n^(1/3) + 1e-3 @ n > 1; m > 1",
        ),
        (r"||x||_1 \ge ||x||^2 @ x in R^n", "norm(x, 1) >= norm(x)^2 @ x in R^n"),
        (r"\log n! \le \sum_{k=1}^n k!^2 @", "log(n!) <= sum(k!^2, k=1..n) @"),
        (r"\phi \le \varphi + \bar{x} + x' + L_{\max} @", "phi <= phi_var + x_bar + x_prime + L_max @"),
        (
            r"\mathbb{P}(|z| \ge t) \le \mathbb{E}\exp\{tz\}"
            r"@ z \sim \mathcal{N}(0, \sigma^2); t \in \mathbb{R}_{++}",
            "P[abs(z) >= t] <= E[exp(t*z)] @ z ~ Normal(0, sigma); t real; t > 0",
        ),
        (
            r"f(y) \ge f(x) + \nabla f(x)^\top (y - x) + \langle x, y\rangle"
            r"@ $f$ is $L$-smooth and $\mu$-strongly convex",
            "f(y) >= f(x) + <grad f(x), y - x> + <x, y> @ f L-smooth mu-strongly convex",
        ),
        (
            r"f(\Pi_C(x)) \ge f^* @ f convex; C convex set; x^\star \in \arg\min_{x \in C} f(x)",
            "f(proj(C, x)) >= f(x_star) @ f convex; C convex set; x_star = argmin(f, C)",
        ),
        (
            r"h(y) \le h(x) @ h convex; y = \operatorname{prox}_{\eta h}(x); g \in \partial h(y)",
            "h(y) <= h(x) @ h convex; y = prox(eta*h, x); g in subgrad h(y)",
        ),
        (rf"\mathbb{{E}}_k f(x_{{k+1}}) \le f(x_k) @ {SGD}", f"E[f(x[k+1])] <= f(x[k]) @ {SGD}"),
        (
            rf"\mathbb{{E}}[f(x_{{k+1}}) \mid \mathcal{{F}}_k] \le f(x_k) @ {SGD}",
            f"E[f(x[k+1])] <= f(x[k]) @ {SGD}",
        ),
    ],
)
def test_latex_is_read_as_its_plain_form(latex, plain):
    assert sentence(*read(*latex.split("@"))) == sentence(*read(*plain.split("@")))


@pytest.mark.parametrize(
    ("inequality", "where", "cause"),
    [
        (r"\Reg_T \le 1", "", r"unknown macro \\Reg"),
        (r"x \lesssim 1", "", r"unknown macro \\lesssim"),
        (r"\log 2x \le x", "", "how far log"),
        (r"1/2\eta \le 1", "", "ambiguous"),
        (r"\max_{1 \le k \le n} a_k b \le 1", "", r"how far \\max"),
        (r"\sum_{k=1}^n a_k + b_k \le 1", "", "both an index"),
        (r"\max_{1 \le j \le n} a_j \sqrt{1 + b} \le 1", "", r"how far \\max"),
        (r"a^\top b \le 1", "", "only a vector"),
        (r"\|\mathbf{1}\| \le 1", "", "vector of ones"),
        (r"a^+ \ge 0", "", "positive part"),
        (r"\frac{1}{3e-2} \le 1", "", "ambiguous"),
        (r"\frac{d}{dx} x^2 = 2x", "", "derivatives"),
        (r"\sum_k a_k \le 1", "", "range of its index"),
        (r"\|x^{k+1} - x^k\| \le 1", "", "declare 'k in R|declare 'x in R"),
        (r"\|x^{k+1} - x^k\| \le 1", r"x \in \mathbb{R}^n", "superscript"),
        (r"x^{(k)} \le 1", "", "superscript"),
        (r"\|xy\| \le 1", r"x, y \in \mathbb{R}^n", "two vectors"),
        (r"f(x + y) \le \phi(x)", "", "unknown function"),
        (r"x \le \mathcal{O}(1/k)", "", "unknown function"),
        (r"\|x - xs\| \le 1", "x, xs in R^n", "xs would be a product"),
        (r"x \le y \text{ almost surely}", "", "'almost' is not understood"),
        (r"\mathbb{E}(z - 1)^2 \le 1", "z ~ Rademacher", "ambiguous"),
        (r"\mathbb{E}_k[f(x_{k+1})] \le f(x_{k-1})", SGD, "single step"),
        (r"f(x) \ge f^*", "f convex", "name the minimiser"),
        (r"r[k+1] \le r[k]", r"r \le 0", "write an element"),
        (r"\eta L_max \le 1", "", "needs braces"),
        (r"x \le 2e+3", "", "ambiguous"),
        (r"\log(1 + x)^2 \le 1", "", "ambiguous"),
        (r"\mathbb{E}[z - 1]^2 \le 1", "z ~ Rademacher", "ambiguous"),
        (r"\lfloor x \rceil \le x", "", "nearest integer"),
        (r"\frac{1}{2 \le 1", "", "not closed"),
        (r"\sqrt{" * 500 + "x" + "}" * 500 + r"\le 1", "", "nested deeper"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_ambiguous_or_unknown_is_refused(inequality, where, cause):
    with pytest.raises(InputError, match=cause):
        check(inequality, where)


def test_a_refuted_formula_is_replayed():
    result = check(r"\eta(1 - L\eta/2) \ge \frac{\eta}{2}", r"L > 0,\; \eta \in (0, 2/L]", work=2000)
    again = check(*shlex.split(result.replay)[2::2], work=2000)
    assert (again.verdict, again.witness) == ("refuted", result.witness)


MANUSCRIPT = r"""
\documentclass{article}
\newcommand{\sqn}[1]{\left\| #1 \right\|^2}
\def\R{\mathbb{R}}
\DeclarePairedDelimiter{\ip}{\langle}{\rangle}
% where x, y \in \R^d; c > 0
\begin{document}
Young's inequality, $2ab \le a^2 + b^2$, gives 100\% of this:
\begin{align}
  \sqn{x + y}
    &= \sqn{x} + 2\ip*{x, y} \nonumber \\ % x = 0
    &\quad + \sqn{y} \label{eq:expand} \\[2pt]
    &\overset{(a)}{\le} (1 + c)\sqn{x} + \Big(1 + \frac1c\Big)\sqn{y} && \text{by Young} \tag{Y} \\
%   &\le 0 \\
    &\leqslant 2\sqn{x} + 2\sqn{y} \qquad \text{if } c = 1.
\end{align}
\[ \sqn{x} \ge \ip{x, y} \]
\end{document}
"""


def test_a_manuscript_is_checked_link_by_link(tmp_path):
    path = tmp_path / "proof.tex"
    path.write_text(MANUSCRIPT)
    links = check(read_steps(path), work=3000).links
    assert [(link.name, link.verdict) for link in links] == [
        ("eq:expand", "proved"),
        ("(Y)", "proved"),
        ("line 15", "proved"),
        ("line 17", "refuted"),
    ]
    assert "c = 1" in links[2].reading
    assert "c = 1" not in links[1].reading


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (r"\def\R", r"\def\Q", r"unknown macro \\R"),
        (r"\leqslant 2", r"\leqslant \two", r"line 15.*unknown macro \\two"),
        (r"\left\| #1", r"\sqn{#1}", "does not stop expanding"),
        (r"\text{by Young}", r"\text{almost surely}", "not a condition"),
        (r"&& \text{by Young}", r"& c &\le 1", "more than a comparison"),
        (r"\sqn{x} \ge \ip{x, y}", r"v_{k+1} := v_k - c", "line 17.*looks like a definition"),
        (r"\end{align}", "", "is not closed"),
        (r"\[ \sqn{x}", r"Now assume that \[ \sqn{x}", "line 17.*looks like an assumption"),
        (r"\[ \sqn{x}", r"\begin{assumption} Let x be long. Always \[ \sqn{x}", "looks like an assumption"),
        (r"\[ \sqn{x}", "% where c < 1\n\\[ \\sqn{x}", "line 17 would hold for all steps"),
        (r"\end{document}", r"\input{appendix} \end{document}", "in one file"),
        (r"\end{document}", r"\begin{dmath} c \le 0 \end{dmath}", "not supported"),
        (r"\text{by Young}", r"\text{by Young}, \quad c \le 0", "a row of its own"),
        (r"\text{if } c", r"\text{only if } c", "not a condition"),
        ("; c > 0", ",\n% c > 0", "runs on"),
        (r"\def\R", r"\newcommand{\norm}[2][1]{\|#2\|_#1} \def\R", "optional argument"),
        ("% x = 0", "% where x = 0", "line 11 would hold for all steps"),
        (r"\[ \sqn{x}", r"\renewcommand{\sqn}[1]{|#1|} \[ \sqn{x}", "changes its meaning"),
    ],
)
def test_a_fault_in_a_manuscript_is_named(tmp_path, old, new, cause):
    path = tmp_path / "proof.tex"
    path.write_text(MANUSCRIPT.replace(old, new))
    with pytest.raises(InputError, match=cause):
        check(read_steps(path))


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (r"Suppose that $x$ is real. Then \[ x^2 \ge x \]", "refuted"),
        (r"Suppose $x$ is real, so we have \[ x^2 \ge x \]", "refuted"),
        ("% where x >= 1\nSuppose that \\[ x \\ge 1 \\] Then \\[ x^2 \\ge x \\]", "proved"),
        (r"\[ x^2 \ge x \quad \text{(if x > 1)} \]", "proved"),
        (r"\iffalse \[ x \ge 1 \] \fi \[ x^2 \ge 0 \] \end{document} \[ x \ge 1 \]", "proved"),
        (r"\[ x^2 \ge x \quad \text{(by Lemma 2)} \quad \forall x \ge 1 \]", "proved"),
        (r"\[ x^2 \ge x \quad \text{using } e^x \ge 2x \text{ for } x \ge 1 \]", "refuted"),
        (r"\[ x^2 \ge x \quad \text{by the bound for sums} \]", "refuted"),
        (r"\begin{align} x^2 &\ge x \\ &\quad \text{for } x \ge 1 \end{align}", "proved"),
        (r"\def\be{\begin{equation}} \def\ee{\end{equation}} \[ x^2 \ge 0 \] \be x \ge 0 \ee", "refuted"),
        (r"\newcommand{\eq}[1]{\begin{align}#1\end{align}} \[ x^2 \ge 0 \] \eq{x \ge 0}", "refuted"),
        (r"\iffalse \[ x^2 \ge 0 \] \else \[ x \ge 0 \] \fi", "refuted"),
        (r"\def\c{0} \providecommand{\c}{1} \[ x^2 \ge \c \]", "proved"),
    ],
)
def test_only_what_a_manuscript_claims_is_judged(tmp_path, text, verdict):
    (path := tmp_path / "proof.tex").write_text(text)
    assert check(read_steps(path), work=1000).verdict == verdict


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("where x > 1\na: x^2 > x\nwhere x < 2\nb: x^2 < 2*x", "line 3 would hold for all steps"),
        ("a: x^2 > x\n  where x > 1\nb: 1/x < 1", "line 2 would hold for all steps"),
        ("for x > 1: x^2 > x", "line 1 has a condition"),
        ("x^2 >= 0\ny := x^2", "line 2 has a condition or a definition"),
        ("assume: x > 1\nx^2 > x", "looks like an assumption"),
        ("where x > 1\n$$ x^2 > x $$", "mixes displays"),
    ],
)
def test_no_condition_in_a_file_is_dropped_or_spread_in_silence(tmp_path, text, cause):
    (path := tmp_path / "proof.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        check(read_steps(path), work=1000)


@pytest.mark.parametrize(
    ("inequality", "where"),
    [
        ("a - (b - c)/2*(a + 1) <= -(a*b)^2/(1/c) - (-a)^3", ""),
        ("sum(a[k] - 1, k=1..n)^2*2 <= max(a[k], k=1..n)*b + sum(1/k, k=1..n)", ""),
        ("-max(a[k], k=1..n)*b <= b - sum(a[k], k=1..n) - -b", ""),
        ("norm(x - y, 1)^2 <= <x, y>/sqrt(1 + abs(t))", "x, y in R^n"),
        ("E[f(x - a*g)] <= f(x) - a*norm(grad f(x))^2", "f convex; E[g] = grad f(x)"),
    ],
)
def test_a_report_typesets_what_was_read(inequality, where):
    (reading,) = read(inequality, where)
    claim, again = (
        reading.claim,
        read(latex(Term("link", (reading.claim.left, reading.claim.right), "<=")), where),
    )
    assert (values(again[0].claim.left) - values(claim.left)).expand() == 0
    assert (values(again[0].claim.right) - values(claim.right)).expand() == 0


def values(term):
    """The term in SymPy, with every operation but arithmetic as an unknown function."""
    parts = list(map(values, term.args))
    arithmetic = {
        "add": sympy.Add,
        "mul": sympy.Mul,
        "pow": sympy.Pow,
        "neg": lambda x: -x,
        "inv": lambda x: 1 / x,
    }
    if term.op == "number":
        return sympy.Rational(term.name)
    return arithmetic.get(term.op, sympy.Function(term.op + term.name))(*parts)


def test_mangled_latex_is_read_or_refused_in_one_line():
    generator, outcomes = random.Random(0), []
    pieces = re.findall(
        r"\\[a-zA-Z]+|\\.|\S", MANUSCRIPT + r"\sum_{k=1}^n \sqrt[3]{a_k} \mathbb{E} \nabla f \bar \log |"
    )
    for _ in range(400):
        parts = re.findall(r"\\[a-zA-Z]+|\\.|\S", r"\sum_{k=1}^n \frac{a_k}{2} \le \|x\|^2 + \log(1 + f(x))")
        parts[generator.randrange(len(parts))] = generator.choice(["", *pieces])
        try:
            outcomes.append(read(" ".join(parts), r"f convex; x \in \mathbb{R}^d") and "read")
        except InputError as error:
            outcomes.append(str(error).count("\n"))
    assert set(outcomes) == {0, "read"}


def given_the_iterate(update):
    draws = r"x_k, g_k, h_k \in \mathbb{R}^d; \mathbb{E}[g_k] = 0; \mathbb{E}\|g_k\|^2 \le 1; "
    return check(r"\mathbb{E}[\|g_k\|^2 \mid x_k] \le 1", draws + update)


@pytest.mark.parametrize("update", ["x_{k+1} = x_k + g_k", "x_k + g_k = x_{k+1}", "h_k = x_k + g_k"])
def test_a_draw_after_the_given_iterate_keeps_its_moments(update):
    assert given_the_iterate(update).verdict == "proved"


@pytest.mark.parametrize(
    "update",
    ["x_k = x_{k-1} + g_k", "g_k = x_k - x_{k-1}", "h_k = 2 g_k; x_k = x_{k-1} + h_k", "x_k = 2 g_k"],
)
def test_a_draw_that_the_given_iterate_reveals_is_refused(update):
    with pytest.raises(InputError, match=r"x\[k\] may depend on g\[k\]"):
        given_the_iterate(update)
