"""xi is the shape where the data end; alpha is the exponent if the tail is a power law."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tailstats


def fits(draw, runs=12):
    return [tailstats.fit(draw(np.random.default_rng(seed))) for seed in range(runs)]


@pytest.mark.parametrize(
    ("draw", "alpha"), [(lambda r: r.standard_t(3, 5000), 3), (lambda r: r.pareto(2, 2000), 2)]
)
def test_a_power_law_that_may_be_lognormal_still_shows_its_alpha(draw, alpha):
    found = fits(draw)
    assert not any("is lognormal-like" in str(fit) for fit in found)
    assert all("alpha, if" in str(fit) and fit.alpha_interval.high < 20 for fit in found)
    assert sum(fit.alpha_interval.low < alpha < fit.alpha_interval.high for fit in found) >= 11


def test_noise_on_a_power_law_leaves_alpha_sharp():
    for fit in fits(lambda r: 1 + r.pareto(1.2, 30_000) + r.exponential(2, 30_000), 5):
        low, high = 1 / np.array(fit.alpha_interval[::-1])
        assert low < 1 / 1.2 < high < low + 0.4


def test_a_pure_power_law_has_no_cut_off():
    for fit in fits(lambda r: 1 + r.pareto(2, 2000), 20):
        assert fit.cutoff is None
        assert 300 < fit.return_period(30).value < 5000


@pytest.mark.parametrize(
    ("law", "n", "low", "high"),
    [
        (stats.gamma(3), 200, -0.07, 0.05),
        (stats.beta(2, 3), 200, -0.4, -0.1),
        (stats.uniform(), 5000, -1.1, -0.8),
        (stats.lognorm(1), 5000, 0.2, 0.3),
        (stats.pareto(1), 5000, 0.93, 1.05),
    ],
)
def test_xi_has_either_sign(law, n, low, high):
    assert low < np.median([f.xi for f in fits(lambda r: law.rvs(n, random_state=r))]) < high


def test_xi_moves_smoothly_with_the_data():
    x = np.random.default_rng(0).normal(15, 8, 1000)
    assert tailstats.fit(1.8 * x + 32).xi == pytest.approx(tailstats.fit(x).xi, abs=0.02)
    e = np.random.default_rng(0).exponential(size=1000)
    path = [tailstats.fit(np.expm1(xi * e) / xi).xi for xi in np.linspace(-0.4, 0.6, 20)]
    assert 0 < np.diff(path).min() < np.diff(path).max() < 0.15


@pytest.mark.parametrize(
    "draw", [lambda r: r.binomial(10, 0.3, 10_000), lambda r: r.poisson(1, 1000)]
)
def test_light_counts_are_not_heavy(draw):
    assert sum(fit.verdict == "heavy" for fit in fits(draw, 20)) <= 1


def test_a_light_tail_has_no_alpha_in_a_comparison():
    rng = np.random.default_rng(0)
    both = tailstats.compare({"a": rng.normal(9, size=3000), "b": rng.pareto(2, 3000)})
    assert both.tables()[-1].rows[0][-2:] == (None, "not heavy")


def test_short_records_of_maxima_say_one_thing():
    records = stats.genextreme(np.linspace(-0.6, 0.6, 30)).rvs((20, 30), random_state=0).T
    found = {
        (f.verdict, "cannot tell" in str(f), f.alpha < np.inf)
        for f in map(tailstats.fit_maxima, records)
    }
    assert found == {
        ("heavy", False, True),
        ("inconclusive", True, True),
        ("not heavy", False, False),
    }


def test_published_series(real_data):
    returns = pd.read_csv(real_data / "sp500_returns.csv").iloc[:, -1]
    losses = tailstats.fit(returns, tail="left")
    assert 2.6 < losses.alpha < 3.4 < losses.alpha_interval.high < 5
    rain = tailstats.fit(pd.read_csv(real_data / "fort_collins.csv").prec_in)
    assert 0.03 < rain.xi < 0.2
    assert np.ptp(rain.xi_interval) < 0.6
