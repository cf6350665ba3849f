"""Layers, draws, comparisons of levels, and the two ways to look at the low end."""

import numpy as np
import pytest
from scipy import integrate

import tailstats
from tailstats.laws import burr, pareto

X = burr(2, 1).rvs(5000, 0)
FIT = tailstats.fit(X)
RNG = np.random.default_rng(0)
BEFORE = RNG.lognormal(-3, 0.7, 50_000)
AFTER = RNG.lognormal(-3, 0.7, 50_000) + (RNG.random(50_000) < 0.01)
RETURNS = RNG.standard_t(3, 4000)


@pytest.mark.parametrize(
    ("attachment", "limit"), [(0, 1), (2, 3), (20, 80), (100, 900), (10, np.inf)]
)
def test_a_layer_is_the_integral_of_the_survival(attachment, limit):
    value, low, high = FIT.layer(attachment, limit)
    levels = attachment + np.geomspace(1e-6, min(limit, 1e7), 3000)
    assert value == pytest.approx(integrate.trapezoid(FIT.survival(levels).value, levels), rel=0.08)
    assert low < np.arctan(attachment + limit) - np.arctan(attachment) < high


def test_a_layer_without_a_mean_or_beyond_a_bound():
    wild = tailstats.fit(pareto(0.7).rvs(3000, 0))
    assert wild.layer(10).value == np.inf > wild.layer(10, 1e6).high
    assert tailstats.fit(X, bounds=(0, 1000)).layer(1000, 5) == (0, 0, 0)
    assert FIT.layer([1, 2], [[1], [5]]).value.shape == (2, 2)


def test_draws_follow_the_fit_in_body_and_tail():
    draws, shares = FIT.rvs(10**6, rng=0), [0.01, 0.5, 0.99, 0.9999]
    assert np.quantile(draws, shares) == pytest.approx(FIT.quantile(shares).value, rel=0.1)
    assert draws.max() > X.max()
    assert np.array_equal(FIT.rvs((3, 4), rng=1), FIT.rvs(12, rng=1).reshape(3, 4))
    assert FIT.rvs(0, doubt=True).size == 0


def test_draws_of_counts_are_counts():
    counts = np.floor(X) * (X > 2)
    draws = tailstats.fit(counts).rvs(100_000, rng=0)
    assert np.array_equal(draws, draws.round())
    assert np.mean(draws == 0) == pytest.approx(np.mean(counts == 0), abs=0.01)


def test_a_row_of_draws_shares_its_doubt():
    fit = tailstats.fit(X[:200])
    sure, unsure = (
        np.quantile(fit.rvs((300, 10_000), 0, doubt=d), 0.9, axis=1) for d in (False, True)
    )
    assert unsure.std() > 3 * sure.std()
    assert np.quantile(unsure, [0.025, 0.975]) == pytest.approx(fit.quantile(0.9)[1:], rel=0.1)


def as_sketch(x):
    sketch = tailstats.TailSketch()
    sketch.update(x)
    return sketch


def as_histogram(x):
    edges = [0, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 1.25, 2.5, np.inf]
    return tailstats.fit_histogram(edges, np.histogram(x, edges)[0])


@pytest.mark.parametrize("form", [np.array, as_sketch, as_histogram])
def test_a_slow_hundredth_shows_in_the_levels(form):
    both = tailstats.compare({"before": form(BEFORE), "after": form(AFTER)})
    _, low, high = both.quantile_ratio("after", "before", 0.999)
    assert 1.5 < low < np.quantile(AFTER, 0.999) / np.quantile(BEFORE, 0.999) < high < 4
    assert str(both).startswith("after is higher than before")
    assert "heavier" not in str(both)


def test_like_samples_do_not_differ():
    both = tailstats.compare([X[::2], X[1::2]])
    assert str(both).startswith("No level of 1 clearly differs")
    assert both.quantile_ratio(0, 1, [0.5, 0.9]).value == pytest.approx([1, 1], abs=0.1)
    with pytest.raises(ValueError, match="no sample 'x'"):
        both.quantile_ratio("x", 1, 0.9)
    with pytest.raises(ValueError, match="one side of zero"):
        tailstats.compare([X, X - 5]).quantile_ratio(0, 1, 0.5)


def test_the_lower_tail_answers_about_x_itself():
    left, lower = (tailstats.fit(RETURNS, tail=tail) for tail in ("left", "lower"))
    for name in "quantile", "expected_shortfall":
        value, low, high = getattr(left, name)(0.99)
        assert getattr(lower, name)(0.01) == pytest.approx((-value, -high, -low))
    assert lower.quantile(0.05).value == pytest.approx(np.quantile(RETURNS, 0.05), rel=0.02)
    assert lower.survival(-5) == left.survival(5)
    assert lower.layer(-5, 2) == left.layer(5, 2)
    assert lower.expected_maximum(100).value == -left.expected_maximum(100).value
    assert np.array_equal(lower.rvs(9, 0), -left.rvs(9, 0))
    assert f"The lowest value is {RETURNS.min():.4g}" in lower.summary()
    assert lower.plot_survival().get_ylabel() == "P(X < x)"
    assert tailstats.fit(RETURNS, tail="lower", method="gpd", threshold=-2).k == np.sum(
        RETURNS < -2
    )


@pytest.mark.parametrize(
    ("tail", "question", "argument", "meant"),
    [
        ("left", "quantile", 0.01, r"quantile\(0.99\)"),
        ("left", "expected_shortfall", [0.025, 0.01], r"expected_shortfall\(0.975\)"),
        ("left", "survival", -5, r"survival\(5\)"),
        ("lower", "quantile", 0.99, r"quantile\(0.01\)"),
    ],
)
def test_a_question_about_the_other_tail_is_refused(tail, question, argument, meant):
    with pytest.raises(ValueError, match=f"ask {meant}"):
        getattr(tailstats.fit(RETURNS, tail=tail), question)(argument)


def test_a_river_that_runs_dry_goes_no_lower():
    assert tailstats.fit(np.maximum(X - 0.1, 0), tail="lower").quantile(1e-6) == (0, 0, 0)
