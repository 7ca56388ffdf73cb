"""The catalogue: the list of papers, and the ways to find an algorithm or a claim in it."""

from collections.abc import Collection, Iterable
from itertools import chain

from sgdbounds_bounds.claims import symbols
from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.claim import Claim, Kind
from sgdbounds_bounds.claims.measure import AVERAGE_GAP, GOLDSTEIN, LAST_GAP, Measure
from sgdbounds_bounds.claims.method import PROJECTED_STEP, Method
from sgdbounds_bounds.claims.paper import Paper
from sgdbounds_bounds.claims.parameter import Parameter
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.papers import general, mirror_descent, projected_sgd

SHIPPED = (mirror_descent.PAPER, projected_sgd.PAPER, general.AVERAGE, general.LAST, general.FREE)
_added: list[Paper] = []

SGD = "sgd"
"""The default algorithm: Euclidean steps and the last iterate, with every paper that covers them."""


def papers() -> list[Paper]:
    return [*SHIPPED, *_added]


def add_paper(paper: Paper) -> None:
    """Put a paper of your own in the catalogue, until the program ends or `remove_paper` takes it out."""
    if not paper.measures:
        raise InputError(f"the paper {quote(paper.title)} has no measure; list those that its claims bound")
    # Values are typed and supplied by name, so a name has one meaning wherever claims can meet.
    related = (each for each in papers() if paper.method.is_a(each.method) or each.method.is_a(paper.method))
    others = chain(vars(symbols).values(), *(each.parameters for each in related))
    known = {each.name: each for each in others if isinstance(each, Parameter)}
    for each in paper.parameters:
        if known.setdefault(each.name, each) != each:
            raise InputError(
                f"{quote(each.name)} already names another constant; use that one, or rename yours"
            )
    taken = {claim.id for prefix in paper.prefixes for claim in _claims_of(papers_under(prefix))}
    for claim in _claims_of([paper]):
        if claim.id in taken or claim.id.split(".")[0] not in set(paper.prefixes):
            raise InputError(
                f"the id {quote(claim.id)} is taken, or starts with none of its paper's prefixes"
            )
        taken.add(claim.id)
    for claim in paper.claims:
        _require_listed(claim, paper)
    _added.append(paper)


def _require_listed(claim: Claim, paper: Paper) -> None:
    cases = [case for form in claim.forms for case in form.cases]
    listed = {symbols.N, symbols.epsilon, symbols.delta, *paper.parameters}
    for each in {each for case in cases for each in case.parameters} - listed:
        raise InputError(f"{claim.id} uses {each.name}; add it to the paper's parameters")
    bounded = {case.measure for case in cases}
    if claim.kind is Kind.GUARANTEE and not (len(bounded) == 1 and bounded <= set(paper.measures)):
        raise InputError(f"{claim.id} must bound the mean or the tail of one of the paper's measures")


def remove_paper(paper: Paper) -> None:
    """Take out a paper that `add_paper` put in."""
    _added[:] = [each for each in _added if each is not paper]


def algorithms() -> dict[str, Paper]:
    """Each algorithm's name, with the first paper to use it, which sets its method and measure."""
    first: dict[str, Paper] = {}
    for paper in papers():
        first.setdefault(paper.algorithm, paper)
    return first


def algorithm(
    name: str, method: Method | None = None, measure: Measure | None = None, iterate: str | None = None
) -> Algorithm:
    """The algorithm of this name, with every paper that covers its method and its measure.

    A `method`, a `measure` or an `iterate` replaces the name's own.
    """
    known = {each: (paper.method, paper.measures[0]) for each, paper in algorithms().items()}
    known[SGD] = (PROJECTED_STEP, measure or LAST_GAP)
    if name not in known:
        raise InputError(f"unknown algorithm {quote(name)}; {suggest(name, known)}")
    method, measure = method or known[name][0], measure or known[name][1]
    gap = AVERAGE_GAP if measure.at == "average" else LAST_GAP
    if iterate is not None:
        measure, gap = measure.at_iterate(iterate), gap.at_iterate(iterate)
    covering = _covering(method, measure)
    lenders = () if covering else _covering(*known[name]) or _covering(PROJECTED_STEP, AVERAGE_GAP)
    return Algorithm(name, method, measure, covering, gap, lenders)


def _covering(method: Method, measure: Measure) -> tuple[Paper, ...]:
    return tuple(paper for paper in papers() if method.is_a(paper.method) and measure in paper.measures)


def _unknown_to(chosen: Algorithm, names: Iterable[str]) -> int:
    return len(set(names).difference(chosen.typed_names))


def suggest_convexity(names: Collection[str]) -> bool:
    """Whether these typed constants are those of a bound on the gap, and not of one on stationarity."""
    gap, stationarity = (algorithm(SGD, measure=each) for each in (AVERAGE_GAP, GOLDSTEIN))
    return _unknown_to(gap, set(names) - {*algorithm(SGD).typed_names}) <= _unknown_to(stationarity, names)


def algorithm_using(names: Collection[str]) -> str:
    """The default algorithm, unless another knows more of these typed names, as mirror descent knows a norm."""
    default = algorithm(SGD, measure=LAST_GAP if suggest_convexity(names) else GOLDSTEIN)
    distances = {name: _unknown_to(algorithm(name), names) for name in algorithms() if name != SGD}
    distances = {SGD: _unknown_to(default, names) + len({"bias", "norm", "sigma_R"} & {*names}), **distances}
    return min(distances, key=distances.__getitem__)


def papers_under(prefix: str) -> list[Paper]:
    """The papers that may have claims under an id or a prefix."""
    return [paper for paper in papers() if prefix.split(".")[0] in paper.prefixes]


def paper_of(prefix: str) -> Paper | None:
    """The first paper with a claim under an id or a prefix. A study's own claims have none."""
    candidates = papers_under(prefix)
    if len(candidates) == 1:
        return candidates[0]
    parts = chain(((paper, paper.claims) for paper in candidates), ((p, p.lemmas) for p in candidates))
    return next((paper for paper, claims in parts if any(is_under(prefix, each) for each in claims)), None)


def algorithm_of(prefix: str) -> Algorithm:
    """The algorithm that the first claim under an id or a prefix is about."""
    paper = paper_of(prefix)
    if paper is None:
        raise _unknown(prefix, everything())
    return algorithm(paper.algorithm, measure=paper.measures[0])


def _claims_of(chosen: Iterable[Paper]) -> list[Claim]:
    return [claim for paper in chosen for claim in (*paper.claims, *paper.lemmas)]


def everything() -> list[Claim]:
    return _claims_of(papers())


def find(claim_id: str) -> Claim:
    """The claim with this id. The lemmas are loaded only if it is no constant or guarantee."""
    candidates = papers_under(claim_id)
    for claim in chain(*(paper.claims for paper in candidates), *(paper.lemmas for paper in candidates)):
        if claim.id == claim_id:
            return claim
    below = ", ".join(claim.id for claim in select(claim_id, everything())[:8])
    raise InputError(f"{quote(claim_id)} is the start of several ids; name one, such as {below}")


def is_under(prefix: str, claim: Claim) -> bool:
    """Whether the claim's id is the prefix, or starts with its whole segments."""
    return f"{claim.id}.".startswith(f"{prefix}.")


def select(prefix: str | None, claims: Iterable[Claim]) -> list[Claim]:
    """The claims under the prefix, of which there must be one."""
    claims = list(claims)
    chosen = [claim for claim in claims if prefix is None or is_under(prefix, claim)]
    if not chosen:
        raise _unknown(prefix or "", claims)
    return chosen


def _unknown(prefix: str, claims: Iterable[Claim]) -> InputError:
    ids = [*(each for paper in papers() for each in paper.prefixes), *(claim.id for claim in claims)]
    return InputError(f"no claim {quote(prefix)} here; {suggest(prefix, dict.fromkeys(ids))}")
