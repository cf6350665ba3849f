"""No answer may contradict the data that it came from."""

import threading
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import tailstats
from tailcheck._estimators.agreement import contradictions
from tailcheck._estimators.kinds import KINDS
from tailstats import Noticed


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=3)
@given(seed=st.integers(0, 2**32))
def test_every_kind_of_data_agrees_with_its_fit(kind, seed):
    assert contradictions(KINDS[kind], seed) == []


def held(answer, truth, runs=8):
    found = [answer(np.random.default_rng(seed)) for seed in range(runs)]
    return np.mean([np.all((low <= truth) & (truth <= high)) for _, low, high in found])


def kinds(fit):
    return {finding.kind for finding in fit.findings}


def test_empty_buckets_are_evidence():
    edges, counts = [0, 1, 5, 15, 30, 60, 120, np.inf], [20_000, 15_000, 8000, 4000, 1991, 0, 0]
    fit = tailstats.fit_histogram(edges, counts)
    assert 30 < fit.quantile(0.9999).low < fit.quantile(0.9999).high <= 60
    assert fit.n * fit.survival(120).value < 0.1


def test_far_inside_an_overflow_bucket_nothing_can_be_told():
    edges = [0, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, np.inf]
    fit = tailstats.fit_histogram(edges, [41_000, 32_000, 21_000, 4500, 1000, 190, 8, 2, 300])
    assert fit.quantile(0.9999) == (np.inf, pytest.approx(10, 1e-5), np.inf)
    assert 0.5 < fit.quantile(0.99).value < 1
    assert Noticed.UNSEEN in kinds(fit)
    assert "cannot tell  " in str(fit)


def test_counts_as_monitors_report_them():
    edges, totals = [0, 1, 2, 4, 8, 1.797e308], [500.2, 700.7, 750.1, 760.4, 760.3]
    assert 2 < tailstats.fit_histogram(edges, totals, cumulative=True).quantile(0.98).value < 4
    assert 1 < tailstats.fit_histogram([0, 1, 2, 3], [50, 20, 0]).quantile(0.9).value < 2
    half_open = tailstats.fit_histogram([0, 1, np.inf], [500, 20])
    assert half_open.survival(1).value == pytest.approx(20 / 520, rel=0.05)
    assert half_open.quantile(0.99).high == np.inf


@pytest.mark.parametrize(
    ("answer", "truth"),
    [
        (lambda r: tailstats.fit(r.lognormal(0, 1, 300), tail="lower").quantile(1e-4), 0.0243),
        (lambda r: tailstats.fit_maxima(r.weibull(2, 40), tail="lower").quantile(0.01), 0.1003),
        (lambda r: tailstats.fit(r.beta(2, 2, 1000), bounds=(0, 1)).quantile(0.9999), 0.9942),
        (
            lambda r: tailstats.fit_histogram(
                edges := [0, 40, 60, 80, 90, np.inf],
                np.histogram(100 * r.random(20_000), edges)[0],
                bounds=(0, 100),
            ).quantile(0.99),
            99,
        ),
    ],
    ids=["lower tail", "minima", "beta", "buckets"],
)
def test_a_bound_is_approached_and_not_hit(answer, truth):
    assert held(answer, truth) >= 7 / 8
    values = [answer(np.random.default_rng(seed)).value for seed in range(8)]
    end = 0 if truth < 0.5 else 1 if truth < 1 else 100
    assert 0.4 < (np.median(values) - end) / (truth - end) < 2.5


def test_a_flood_is_never_negative():
    peaks = np.random.default_rng(0).permutation(np.append(np.zeros(26), np.arange(5, 175, 10)))
    fit = tailstats.fit_maxima(peaks)
    assert fit.return_level(2).value == 0 == fit.rvs(10_000, rng=0, doubt=True).min()
    assert fit.survival(0).value == pytest.approx(17 / 43, abs=0.03)


def test_the_textbook_fit_refuses_a_ridge():
    refused = 0
    for seed in range(40):
        x = np.sort(stats.genextreme(-0.4, 10, 3).rvs(20, random_state=np.random.default_rng(seed)))
        x[:3] = x[2]
        try:
            assert np.ptp(tailstats.fit_maxima(x, method="mle").xi_interval) > 0.6
        except tailstats.MethodError:
            refused += 1
        if refused > 1:
            break
    assert refused > 1


def test_what_was_never_seen_keeps_the_rule_of_three():
    fit = tailstats.fit(np.repeat([21, 22, 23], [350, 550, 100]), tail="lower")
    assert 0 < fit.survival(21).value < fit.survival(21).high == pytest.approx(0.003, abs=0.0002)


@pytest.mark.parametrize("seed", range(6))
def test_a_common_largest_size_is_the_answer(seed):
    rng = np.random.default_rng(seed)
    sizes = np.where(rng.random(3000) < 0.4, 1500, 40 + rng.gamma(2, 60, 3000).round())
    fit = tailstats.fit(sizes)
    assert fit.quantile(0.99) == (1500, 1500, 1500)
    assert "mark them as censored" in " ".join(fit.notes)


def test_rounding_to_one_digit_costs_little():
    for seed in range(12):
        x = np.random.default_rng(seed).lognormal(5, 0.8, 300)
        rounded = tailstats.fit([float(f"{value:.0e}") for value in x])
        assert 1 / 3 < rounded.quantile(0.99).high / tailstats.fit(x).quantile(0.99).high < 3
        assert Noticed.CAP not in kinds(rounded)


def test_steep_importance_weights():
    def chance(rng):
        z = rng.normal(4, 1, 2000)
        return tailstats.fit(z, sample_weights=np.exp(8 - 4 * z)).survival(4)

    assert held(chance, stats.norm.sf(4), 12) >= 11 / 12
    z = np.random.default_rng(0).uniform(0, 650, 20_000)
    level = tailstats.fit(z, sample_weights=np.exp(-z)).quantile(1 - 1e-9)
    assert level.value == pytest.approx(np.log(1e9), rel=0.03)


def test_a_gap_that_came_once_may_come_again():
    def level(rng):
        waits = 1000 * (rng.random(1000) < 0.03) * (1 + 2 * (rng.random(1000) < 0.03))
        return tailstats.fit(rng.lognormal(3.4, 0.4, 1000) + waits).quantile(0.9999)

    assert held(level, 3048, 14) >= 0.85


def test_an_end_that_rests_on_unseen_levels_is_unbounded():
    fit = tailstats.fit(np.random.default_rng(2).pareto(1.15, 200))
    assert fit.expected_shortfall(0.99).value < fit.expected_shortfall(0.99).high == np.inf
    assert "too rare to be seen" in " ".join(str(fit).split())


def test_wet_days_alone_have_their_own_rate():
    wet = [False]
    for chance in np.random.default_rng(0).random(11_000):
        wet.append(chance < (0.6 if wet[-1] else 0.17))
    days = pd.date_range("1990", periods=len(wet))[wet]
    rain = pd.Series(np.random.default_rng(1).gamma(0.8, 6, days.size), days)
    assert tailstats.fit(rain).values_per_year == pytest.approx(365.25 * np.mean(wet), rel=0.02)


def test_negative_levels_are_compared_by_their_difference():
    rng = np.random.default_rng(0)
    both = tailstats.compare({"a": rng.normal(-20, 1, 2000), "b": rng.normal(-10, 1, 2000)})
    assert str(both).startswith("b is higher than a")
    assert both.quantile_difference("b", "a", 0.9) == pytest.approx((10, 10, 10), abs=0.25)


def test_samples_that_move_together_are_paired():
    rng, days = np.random.default_rng(0), pd.date_range("2000", periods=3000)
    a, b = rng.standard_t(4, 3000) + 0.2 * rng.normal(size=(2, 3000))
    paired = tailstats.compare([pd.Series(a, days), pd.Series(b, days)[100:]])
    apart = tailstats.compare([a, rng.permutation(b)])
    (_, low, high), (_, *wider) = (both.quantile_ratio(0, 1, 0.99) for both in (paired, apart))
    assert low < 1 < high < low + 0.6 * np.ptp(wider)
    assert ("paired" in str(paired), "paired" in str(apart)) == (True, False)


def test_a_larger_sample_of_one_law_has_the_same_shape():
    law = stats.truncpareto(1, 200)
    pairs = (
        [law.rvs(2000, random_state=s), law.rvs(100_000, random_state=9 + s)] for s in range(5)
    )
    assert all(tailstats.compare(pair).heaviest is None for pair in pairs)


def test_transformed_scipy_laws():
    expected = tailstats.expected_maximum(stats.lognorm(1), 10)
    assert tailstats.expected_maximum(stats.exp(stats.Normal()), 10) == pytest.approx(expected)
    half = stats.truncate(stats.Normal(), lb=0)
    assert tailstats.expected_maximum(half, 1) == pytest.approx((2 / np.pi) ** 0.5)


def test_threads_leave_the_warning_filters_alone():
    x = np.random.default_rng(0).lognormal(size=(2, 500))
    options = {"covariates": {"z": x[1]}}
    tailstats.fit(x[0], **options)  # libraries add filters of their own when they load
    before = list(warnings.filters)
    threads = [threading.Thread(target=tailstats.fit, args=x[:1], kwargs=options) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert warnings.filters == before


def test_the_mean_is_finite_from_the_side_of_many_zeros():
    rng = np.random.default_rng(0)
    x = rng.exponential(5, 3000) * (rng.random(3000) < 0.02)
    assert tailstats.fit(x, tail="lower").mean().value == pytest.approx(x.mean(), rel=0.2)


@pytest.mark.parametrize("law", [stats.lognorm(0.8, scale=30), stats.norm(20, 15)])
def test_a_bucket_with_no_lower_edge_may_be_narrow_or_wide(law):
    edges = np.r_[-np.inf, 10 * 2.0 ** np.arange(7), np.inf]
    fit = tailstats.fit_histogram(edges, np.histogram(law.rvs(5000, 1), edges)[0])
    for answer, truth in [
        (fit.quantile(0.02), law.ppf(0.02)),
        (fit.survival(0), law.sf(0)),
        (fit.mean(), law.mean()),
    ]:
        assert answer.low <= truth <= answer.high


def test_categories_a_million_times_apart_with_zeros():
    assert contradictions(KINDS["categories"], 3302799291) == []
