"""Data that is not clean must get the right answer with default settings."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tailstats
from tailstats.laws import pareto, with_zeros

X = pareto(1.5).rvs(5000, 0)


def holds(interval, truth):
    return interval.low <= truth <= interval.high


def fits(draw, runs=20):
    return [tailstats.fit(draw(np.random.default_rng(seed))) for seed in range(runs)]


def garch(rng, n=5000):
    """ARCH(1) with coefficient 0.5, whose tail index solves E[(Z^2 / 2)^(alpha / 2)] = 1."""
    x = rng.standard_normal(n)
    for t in range(1, n):
        x[t] *= (1 + 0.5 * x[t - 1] ** 2) ** 0.5
    return x


def two_digits(x):
    unit = 10 ** np.floor(np.log10(x) - 1)
    return np.round(x / unit) * unit


@pytest.mark.parametrize("alpha", [0.05, 1.5, 4, 10])
def test_no_exponent_is_capped(alpha):
    result = tailstats.fit(pareto(alpha).rvs(10_000, 0))
    assert holds(result.alpha_interval, alpha)
    assert result.alpha == pytest.approx(alpha, rel=0.1)


def test_the_summary_tells_the_exponents_apart():
    result = tailstats.fit(X)
    lines = {line.split()[0]: line for line in str(result).splitlines() if line}
    assert f"{result.alpha:.4g}" in lines["alpha,"]
    assert f"{result.xi:.4g}" in lines["xi"]
    assert f"{result.alpha + 1:.4g}" in lines["density"]


def test_zeros_stay_in_n():
    found = fits(lambda rng: with_zeros(pareto(1.1), 0.8).rvs(50_000, rng), 9)
    medians = np.median([(one.n, one.alpha, one.C) for one in found], axis=0)
    assert medians == pytest.approx((50_000, 1.1, 0.2), rel=0.05)
    assert "zero(s) stay in n" in found[0].notes[0]


def test_signs():
    rng = np.random.default_rng(0)
    x = rng.permutation(np.append(pareto(3).rvs(5000, rng), -pareto(1).rvs(5000, rng)))
    assert holds(tailstats.fit(x).alpha_interval, 3)
    left, both = tailstats.fit(x, tail="left"), tailstats.fit(x, tail="both")
    assert holds(left.alpha_interval, 1)
    assert left.to_dict() == tailstats.fit(-x).to_dict() | {"tail": "left"}
    assert both.xi == tailstats.fit(np.abs(x)).xi


def test_a_wholly_negative_sample():
    assert holds(tailstats.fit(X - 1e6).alpha_interval, 1.5)


@pytest.mark.parametrize(
    ("draw", "alpha"),
    [
        (lambda rng: np.floor(pareto(1.5).rvs(10_000, rng)), 1.5),
        (lambda rng: np.ceil(pareto(1.5).rvs(10_000, rng)), 1.5),
        (lambda rng: rng.zipf(2.5, 10_000), 1.5),
        (lambda rng: two_digits(pareto(1.5).rvs(10_000, rng)), 1.5),
        (lambda rng: np.minimum(pareto(1.5).rvs(10_000, rng), 10), 1.5),
        (lambda rng: np.repeat(pareto(1.5).rvs(2000, rng), 3), 1.5),
        (lambda rng: np.repeat(pareto(1.5).rvs(500, rng), 20), 1.5),
        (lambda rng: rng.permutation(np.repeat(pareto(1.5).rvs(500, rng), 10)), 1.5),
        (
            lambda rng: np.repeat(pareto(1.5).rvs(600, rng), 50) * rng.lognormal(0, 0.05, 30_000),
            1.5,
        ),
        (garch, 4.73),
    ],
    ids=[
        "floor",
        "ceiling",
        "Zipf",
        "two digits",
        "cap",
        "3 repeats",
        "20 repeats",
        "shuffled",
        "noisy bursts",
        "ARCH",
    ],
)
def test_coverage_holds(draw, alpha):
    found = fits(draw)
    assert sum(holds(result.alpha_interval, alpha) for result in found) >= 17
    assert np.median([1 / result.alpha for result in found]) == pytest.approx(1 / alpha, abs=0.06)


def test_a_few_widely_spaced_levels():
    x = np.repeat([1, 10, 100, 1000], [1000, 100, 10, 1])
    assert holds(tailstats.fit(x).alpha_interval, 1)


def test_rounding_error_does_not_break_ties():
    counts = np.floor(X)
    noise = 1 + 1e-16 * np.random.default_rng(0).integers(-4, 5, X.size)
    assert tailstats.fit(counts * noise).xi == pytest.approx(tailstats.fit(counts).xi)


def test_values_that_differ_only_in_their_last_digits():
    for result in fits(lambda rng: 1 + 1e-14 * rng.integers(0, 200, 200), 10):
        assert result.verdict != "heavy"


def test_weights_equal_the_expanded_sample():
    x = np.random.default_rng(0).zipf(2.2, 20_000)
    values, counts = np.unique(x, return_counts=True)
    assert tailstats.fit(values, weights=counts).to_dict() == tailstats.fit(x).to_dict()
    with_unseen = tailstats.fit(np.append(values, 10**9), weights=np.append(counts, 0))
    assert with_unseen.xi == tailstats.fit(x).xi


def test_weights_are_not_expanded():
    values = np.arange(1, 200_000)
    result = tailstats.fit(values, weights=np.round(1e13 * stats.zipf(2.5).pmf(values)))
    assert result.n == pytest.approx(1e13)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": np.full(X.size, 0.5)}, "whole numbers"),
        ({"weights": -np.ones(X.size)}, "whole numbers"),
        ({"weights": [1, 2]}, "2 entries, but x has 5,000"),
        ({"weights": np.full(X.size, 1e14)}, "at most"),
        ({"censored": np.full(X.size, 2)}, "true or false"),
        ({"censored": np.ones(X.size)}, "uncensored"),
    ],
)
def test_bad_weights_and_masks(options, cause):
    with pytest.raises(ValueError, match=cause):
        tailstats.fit(X, **options)


def test_a_cap_is_read_as_censoring():
    result = tailstats.fit(np.minimum(X, 10))
    assert result.xi == pytest.approx(2 / 3, abs=0.05)
    assert "censored" in str(result)
    assert result.xi == tailstats.fit(np.minimum(X, 10), censored=X > 10).xi


def test_the_last_count_of_a_light_tail_is_no_cap():
    assert not any("cap" in str(one) for one in fits(lambda rng: rng.poisson(6, 5000), 10))


def test_random_censoring():
    limits = pareto(1.5).rvs(X.size, 1)  # half are censored, and ignoring that would give alpha 3
    assert holds(tailstats.fit(np.minimum(X, limits), censored=limits < X).alpha_interval, 1.5)


@pytest.mark.parametrize(
    "law", [stats.expon(), stats.norm(), stats.uniform()], ids=lambda law: law.dist.name
)
def test_light_tails(law):
    found = fits(lambda rng: law.rvs(10_000, random_state=rng))
    assert sum(one.verdict != "heavy" and one.xi_interval.low <= 0 for one in found) >= 18
    assert sum(holds(one.quantile(1 - 1e-5), law.isf(1e-5)) for one in found) >= 18
    assert sum(one.alpha == np.inf for one in found) >= 16


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (np.linspace(1.007, 1.026, 12), "there are 12, and at least 30"),
        ([1] * 5, "the same"),
        ([2.5] * 1000, "constant"),
        ([], "empty"),
        ([0] * 1000 + [1, 2, 3], "too few values above zero"),
        ([*X, 1e290], "250 powers of ten"),
        ([*X, np.nan, None], "2 NaN.*nan_policy='omit'"),
        (pd.Series([*X, pd.NA], dtype="Float64"), "1 NaN"),
        (pd.Series([*X, pd.NA], dtype=object), "1 NaN"),
        ([*X, np.inf], "1 infinite.*remove"),
    ],
)
def test_errors_name_the_cause(x, cause):
    with pytest.raises(ValueError, match=cause):
        tailstats.fit(x)


def test_omitting_nans_equals_removing_them():
    result = tailstats.fit(np.insert(X, [5, 700], np.nan), nan_policy="omit")
    assert result.to_dict() | {"notes": []} == tailstats.fit(X).to_dict()
    assert result.notes == ("2 missing or masked value(s) were left out.",)


@pytest.mark.parametrize("size", [5000, 50_000])
@pytest.mark.parametrize("direction", [1, -1])
def test_sorting_is_not_taken_for_dependence(direction, size):
    x = pareto(1.5).rvs(size, 0)
    assert tailstats.fit(np.sort(x)[::direction]).xi_interval == tailstats.fit(x).xi_interval


def test_repeats_are_noticed_unless_the_order_is_not_time():
    x = np.repeat(X, 3)
    assert tailstats.fit(x).extremal_index == pytest.approx(1 / 3, abs=0.08)
    assert tailstats.fit(x, independent=True).extremal_index == 1


def test_repeats_give_the_estimate_of_the_values_once():
    for seed in range(8):
        once = tailstats.fit(x := pareto(2).rvs(10_000, seed))
        assert abs(tailstats.fit(np.repeat(x, 2)).xi - once.xi) < np.ptp(once.xi_interval) / 5


def test_one_burst_far_above_a_plateau_is_not_ignored():
    rng = np.random.default_rng(0)
    x = np.repeat(rng.normal(100, 1, 400), 10) + rng.normal(0, 0.3, 4000)
    x[2000:2008] = 100 * 2 ** np.arange(1, 9)
    assert tailstats.fit(x).return_level(40_000).high > x.max()


@pytest.mark.parametrize("count", [1, 3, 8])
def test_what_has_been_seen_is_not_called_impossible(count):
    x = np.random.default_rng(0).exponential(10, 4000)
    assert not any("far beyond" in note for note in tailstats.fit(x).notes)
    x[: 500 * count : 500] = 25_000 / 2 ** np.arange(count)
    result = tailstats.fit(x)
    assert count == 8 or any("far beyond" in note for note in result.notes)  # 8 leave no gap
    assert result.survival(x.max() / 2).high > 0.1 / x.size


def test_the_same_call_twice():
    assert str(tailstats.fit(X)) == str(tailstats.fit(X))


def test_an_infinite_mean():
    result = tailstats.fit(pareto(0.8).rvs(10_000, 0))
    assert result.expected_maximum(10**6).value == result.expected_shortfall(0.99).value == np.inf
    assert holds(result.maximum_quantile(10**6), (1e6 / np.log(2)) ** 1.25)
    assert result.maximum_quantile(10**6).high < np.inf
