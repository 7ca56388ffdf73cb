"""`check` on sums and recursions with any number of terms."""

from math import sqrt

import pytest

import sgdbounds as sb


@pytest.mark.parametrize(("series", "true", "false"), [("k/3^k", "3/4", "0.749"), ("k^(-3/2)", "3", "2")])
def test_a_series_is_bounded_by_its_value_or_an_integral(series, true, false):
    assert sb.check(f"sum({series}, k=1..inf) <= {true}", work=2000).verdict == "proved"
    assert sb.check(f"sum({series}, k=1..inf) <= {false}", work=2000).verdict == "refuted"


def test_the_proof_shows_the_base_case_and_the_multiples_in_the_step():
    base, step = sb.check("u[n] <= 2", "u[1] <= 2; u[k+1] <= u[k]/2 + 1", work=1000).certificate
    assert (base.case, base.claim, step.claim) == ("m = 1", "u[1] <= 2", "u[m + 1] <= 2")
    assert [(line.multiplier, line.inequality) for line in step.lines] == [
        ("1", "u[m + 1] <= u[m]/2 + 1"),
        ("0.5", "u[m] <= 2"),
    ]


def test_a_late_violation_is_found_forwards_and_can_be_replayed():
    claim, where = "u[n] <= 20", "u[1] = 1; 0 < u[k+1] <= sqrt(u[k]^2 + 1)"
    result = sb.check(claim, where, work=3000)
    assert result.verdict == "refuted"
    assert float(result.broken.point.left) == pytest.approx(sqrt(int(result.witness["n"])), rel=1e-5)
    assert sb.check(claim, result.replay.split('"')[3], work=3000).verdict == "refuted"


def test_a_run_that_leaves_the_domain_is_no_witness():
    where = "u[1] = 1; u[k+1] = u[k] + 1; u[k]^2 <= 400; n >= 10"
    assert sb.check("u[n] <= 20", where, work=500).verdict != "refuted"


@pytest.mark.parametrize(
    "claim", ["sum(2^(-k), k=1..inf) < 1", "sum((-1)^k, k=1..inf) <= 0", "sum(1/k, k=1..inf) >= 1"]
)
def test_a_series_is_not_proved_by_what_holds_only_of_its_partial_sums(claim):
    assert sb.check(claim, work=100).verdict != "proved"


def test_contradictory_conditions_prove_nothing():
    with pytest.raises(sb.InputError, match="no point"):
        sb.check("u[n] <= 0", "u[1] > 1; u[1] < 0; u[k+1] <= u[k]", work=100)


HALVING = "u[k+1] <= u[k]/2; 0 <= u[k] <= 1"


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("u[n] <= 2^(-n)", f"{HALVING}; v[k] <= u[k] for k = 1..n-1"),
        ("u[n] <= 2^(-n)", f"{HALVING}; v[k] <= u[k] for k < n"),
        ("u[n] <= 2^(-n) + sum(u[k]^2, k=1..n-1)", HALVING),
        ("u[n] <= 2^(-n) + sum(u[n-k]^2, k=1..n-1)", HALVING),
    ],
)
def test_a_range_that_may_be_empty_does_not_start_a_sequence_at_0(claim, where):
    assert sb.check(claim, where, work=500).witness["n"] == "1"


def test_a_sequence_reaches_as_far_as_the_last_term_of_a_sum_needs():
    where = "a[k] <= b[k] - b[k+1]; b[k] >= 0"
    assert sb.check("sum(a[k], k=1..n) <= b[1]", where, work=1000).verdict == "proved"
    assert sb.check("sum(a[k], k=1..n) <= b[1]/2", where, work=1000).verdict == "refuted"


def test_a_stated_range_holds_where_a_sum_in_its_clause_is_empty():
    where = "u[k] <= 1 + sum(u[j], j=0..k-1) for k >= 0"
    assert sb.check("u[2] <= 4", where, work=500).verdict == "proved"
    assert sb.check("u[2] < 4", where, work=500).verdict == "refuted"


@pytest.mark.parametrize(
    ("true", "false", "where", "doubt"),
    [
        ("u[1] <= 1", "u[1] <= 1/2", "u[k+1] <= u[k] - u[k]^2; u[k] >= 0", "for k = 1..1"),
        ("w[2] >= v[1]", "w[2] > v[1]", "w[k] = max(w[k-1], v[k])", "for k = 1..3"),
        ("p[i] <= 1", "p[i] <= 1/2", "p[k] >= 0; sum(p[k], k=1..n) = 1", "i <= n"),
        ("p[i] <= max(p[k], k=1..n)", "p[i] < max(p[k], k=1..n)", "", "i <= n"),
        ("w[n] <= 1", "w[n] < 1", "w[k] = v[k-2]; v[k] <= 1", "for k = 1..n + 1"),
    ],
)
def test_a_witness_that_needs_a_clause_to_stop_short_refutes_nothing(true, false, where, doubt):
    result = sb.check(true, where, work=700)
    assert result.verdict == "inconclusive"
    assert doubt in result.method
    assert sb.check(false, where, work=300).verdict == "refuted"
