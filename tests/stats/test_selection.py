"""Thresholds, marks, blocks and changing odds."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import tailstats
from tailstats._sample.turnbull import turnbull

FLOODS = stats.genextreme(-0.1, 100, 30)


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


def test_the_weights_are_those_of_the_product_limit_estimator():
    rng = np.random.default_rng(0)
    thresholds = rng.choice([0, 1], 200)
    x = thresholds + rng.exponential(size=200)
    survival = np.cumprod([1 - 1 / np.sum((thresholds <= v) & (x >= v)) for v in np.sort(x)])
    weights = turnbull(x, np.ones(200), thresholds)[0]
    assert 1 - np.cumsum(weights[np.argsort(x)]) == pytest.approx(survival)


def test_marks_agree_with_kaplan_and_meier():
    rng = np.random.default_rng(0)
    x, limits = rng.normal(size=300), rng.choice([-1, 0, 1], 300)
    values, below = np.maximum(x, limits), x < limits
    turned = stats.ecdf(stats.CensoredData.right_censored(-values, below)).sf
    weights = turnbull(values, np.ones(300), below=below)[0]
    for level in -0.5, 0.5, 1.5:
        assert weights[values < level].sum() == pytest.approx(turned.evaluate(-level))


def test_deductibles():
    rng, law = np.random.default_rng(1), stats.lognorm(1.6, scale=20_000)
    x, deductibles = law.rvs(10_000, rng), rng.choice([0, 25e3, 100e3, 250e3], 10_000)
    x, deductibles = x[x > deductibles], deductibles[x > deductibles]
    fit = tailstats.fit(x, truncated=deductibles)
    assert all(holds(fit.quantile(q), law.ppf(q)) for q in (0.5, 0.99, 0.9999))
    assert tailstats.fit(x).quantile(0.99).low > law.ppf(0.99)


def test_history_narrows_the_interval_with_no_bias():
    rng, mark, found = np.random.default_rng(0), FLOODS.isf(0.04), []
    for x in FLOODS.rvs((20, 144), rng):
        below = (x < mark) & (np.arange(144) >= 44)
        whole = tailstats.fit_maxima(np.where(below, mark, x), below=below)
        found.append([fit.return_level(100) for fit in (whole, tailstats.fit_maxima(x[:44]))])
    (value, low, high), (_, gauged_low, gauged_high) = np.median(found, axis=0)
    assert value == pytest.approx(FLOODS.isf(0.01), rel=0.05)
    assert high - low < 0.7 * (gauged_high - gauged_low)
    assert whole.n == 144


def test_water_years_are_those_of_pandas_less_the_broken_ones():
    days = pd.date_range("1990-01-01", "2010-12-31")
    flow = pd.Series(stats.lognorm(1).rvs(days.size, 0), days)
    flow["1995-11":"1996-03"] = np.nan
    peaks = tailstats.block_maxima(flow, start="October")
    expected = flow.resample("YS-OCT").max().iloc[1:-1].drop("1995-10-01")
    assert (peaks.tolist(), peaks.index.tolist()) == (expected.tolist(), expected.index.tolist())
    assert "3 block(s) had too little record" in str(tailstats.fit_maxima(peaks))
    lows = tailstats.block_maxima(flow[:"1994"], "3mo", tail="lower")
    assert lows.tolist() == flow[:"1994"].resample("QS").min().tolist()


def test_a_year_without_events_is_not_a_gap():
    days = pd.Timestamp("1920") + pd.to_timedelta(
        np.random.default_rng(0).uniform(0, 36524, 200), "D"
    )
    events = pd.Series(stats.expon.rvs(size=200, random_state=0), days).sort_index()
    peaks = tailstats.block_maxima(events)
    assert peaks.size >= 97
    assert peaks.tolist() == events.resample("YS").max().fillna(0)[peaks.index].tolist()
    with pytest.raises(tailstats.DataError, match="not block maxima"):
        tailstats.fit_maxima(events)


def test_l_moments_of_the_fit_are_those_of_the_sample():
    x = FLOODS.rvs(40, 0)
    fit = tailstats.fit_maxima(x, method="lmoments")
    mean, _, skew = stats.lmoment(x, order=[1, 2, 3])
    xi = optimize.brentq(lambda c: 2 * (3**c - 1) / (2**c - 1) - 3 - skew, -2, 0.99)
    assert (fit.xi, fit.mean().value) == pytest.approx((xi, mean), rel=1e-4)


def test_the_odds_of_a_heat_wave():
    years = np.arange(1900, 2026)
    now, then = stats.gumbel_r(32.5, 1.5), stats.gumbel_r(30, 1.5)
    x = then.rvs(years.size, 0) + 0.02 * (years - 1900)
    fit = tailstats.fit_maxima(x, covariates={"year": years})
    both = tailstats.compare(
        {"now": fit.at(year=2025), "then": fit.at(year=1900), "again": fit.at(year=2025)}
    )
    ratio = both.probability_ratio("now", "then", 35)
    assert ratio.low > 1
    assert holds(ratio, now.sf(35) / then.sf(35))
    assert both.probability_ratio("now", "again", 35) == (1, 1, 1)


X = FLOODS.rvs(50, 0)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: tailstats.fit(X, truncated=100), "do not reach their own threshold"),
        (lambda: tailstats.fit(X, truncated=[0, 1]), "2 entries"),
        (lambda: tailstats.fit(X, truncated=np.nan), "gaps"),
        (lambda: tailstats.fit(X, truncated=X > 0), "thresholds themselves"),
        (lambda: tailstats.fit_maxima(X).aggregate(3), "do not show a total"),
        (lambda: tailstats.fit(X, below=X), "true or false"),
        (lambda: tailstats.fit(X, below=X > 0, censored=X > 0), "both"),
        (lambda: tailstats.fit(X, below=X > 0), "below"),
        (lambda: tailstats.fit_maxima(X, below=X > 0), "below"),
        (lambda: tailstats.fit_maxima(X, below=X < 90, method="lmoments"), "exact maxima"),
        (lambda: tailstats.block_maxima(X), "dates"),
        (lambda: tailstats.block_maxima(X, "10d"), "whole months"),
        (lambda: tailstats.block_maxima(X, start="Brumaire"), "month"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(tailstats.TailError, match=cause):
        call()
