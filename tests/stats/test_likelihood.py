"""The default method's arithmetic, against docs/mathematics.md written out naively."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy import special, stats

import tailstats
from tailstats._models.default.evidence import body_evidence, log_gamma_over_normal, top_evidence
from tailstats._models.default.families import Span, body_forms, families, lightening_origin
from tailstats._models.default.origins import origins_above, origins_below
from tailstats._models.default.posterior import Posterior
from tailstats._models.default.prior import Prior

X = np.sort(tailstats.laws.burr(1.5, 1).rvs(400, 0))[::-1]
SAMPLE, PRIOR = tailstats.fit(X)._source[0], Prior()
POSTERIOR = Posterior(SAMPLE, PRIOR)
BINS = POSTERIOR.bins
SPAN = Span(BINS.middles, BINS.t[0], BINS.t[-1], PRIOR)
RANKS = BINS.edges.ranks.astype(int)
# The spacing between ranks i + 1 and i has mean 1/i in t.
MEANS = [1 / np.arange(top, bottom) for bottom, top in pairwise(RANKS)]
SHAPES = np.array([m.sum() ** 2 / (m**2).sum() for m in MEANS])
NOISE = special.polygamma(1, SHAPES)


def log_rates(origin):
    """Equations (3) to (5) from the raw values, with the Jacobians in the unit of the spread."""
    distance = np.abs(X[RANKS - 1] - BINS.base - BINS.spread * origin) / BINS.spread
    widths = np.abs(np.diff(np.log(distance)))
    rates = np.log(widths / [m.sum() for m in MEANS]) - special.digamma(SHAPES) + np.log(SHAPES)
    return rates, -np.log(widths * distance[1:])


@pytest.mark.parametrize("family", families(PRIOR), ids=lambda family: family.forms.__name__)
@pytest.mark.parametrize("change", [0, 1, 5, len(MEANS) - 1])
def test_the_marginal_likelihood_is_a_normal_density(family, change):
    origins = (origins_above if family.ends else origins_below)(BINS, SAMPLE)
    forms, top, below = family.forms(SPAN), slice(change, None), max(change - 2, 0)
    evidence = top_evidence(forms, BINS, origins, PRIOR)
    rows = [(form, trend) for form in forms for trend in form.trends]
    for row, column in ((0, 3), (len(rows) - 1, 8)):
        (form, trend), (y, jacobians) = rows[row], log_rates(origins.places[column])
        mean, variance = np.log(PRIOR.intercept[0]), PRIOR.intercept[1] ** 2
        if change:
            weights = 1 / np.array([PRIOR.jump_sd**2 + NOISE[below], PRIOR.top_intercept_sd**2])
            mean = np.average([y[below], mean], weights=weights) - trend[below]
            variance = 1 / weights.sum()
        covariance = (form.covariance + np.diag(NOISE + form.roughness**2) + variance)[top, top]
        density = stats.multivariate_normal(mean + trend[top], covariance).logpdf(y[top])
        gain = variance * np.linalg.inv(covariance).sum(axis=0)
        expected = (
            density + jacobians[top].sum(),
            mean + gain @ (y - mean - trend)[top],
            np.sqrt(variance * (1 - gain.sum())),
        )
        assert [
            part[change, row, column] for part in np.broadcast_arrays(*evidence[:3])
        ] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("change", [1, 6, len(MEANS)])
def test_the_bodys_likelihood_is_a_mixture_of_normal_densities(change):
    origins, forms, body = origins_below(BINS, SAMPLE), body_forms(SPAN), slice(change)
    log_prior = origins.log_prior(*lightening_origin(PRIOR))
    gap_share, gap_sd = PRIOR.gap
    total = 0
    for origin, prior in zip(origins.places, np.exp(log_prior), strict=True):
        y, jacobians = log_rates(origin)
        for form in forms:
            for share, sd in ((1 - gap_share, 0), (gap_share, gap_sd)):
                covariance = (form.covariance + np.diag(NOISE + form.roughness**2))[body, body]
                covariance[-1, -1] += sd**2
                density = stats.multivariate_normal(form.trends[0, body], covariance).pdf(y[body])
                total += prior * form.weight * share * density * np.exp(jacobians[body].sum())
    found = body_evidence(forms, BINS, origins, PRIOR)[change]
    assert found == pytest.approx(np.log(total), abs=1e-4)


@pytest.mark.parametrize(("miss", "others"), [(-2.5, 0.1), (0, 0.01), (0.5, 1), (2.5, 0.05)])
def test_the_top_bin_has_the_likelihood_of_a_gamma_variable(miss, others):
    shape, g = 2.0, np.linspace(-8, 8, 4001)
    variance, law = others + special.polygamma(1, shape), stats.loggamma(shape)
    exact = np.trapezoid(law.pdf(miss - g + law.mean()) * stats.norm.pdf(g, 0, others**0.5), g)
    expected = np.log(exact) - stats.norm.logpdf(miss, 0, variance**0.5)
    assert log_gamma_over_normal(miss, variance, shape) == pytest.approx(expected, abs=0.03)


def test_the_top_bins_miss_is_what_the_other_bins_leave():
    origins, form = origins_below(BINS, SAMPLE), families(PRIOR)[2].forms(SPAN)[2]
    y = log_rates(origins.places[5])[0] - form.trends[0] - np.log(PRIOR.intercept[0])
    inverse = np.linalg.inv(
        form.covariance + np.diag(NOISE + form.roughness**2) + PRIOR.intercept[1] ** 2
    )
    found = [
        part[0, 0, 0, 5]
        for part in np.broadcast_arrays(*top_evidence([form], BINS, origins, PRIOR)[3:])
    ]
    assert found == pytest.approx(np.array([inverse[-1] @ y, 1]) / inverse[-1, -1], abs=1e-4)


def test_paths_follow_the_conditional_normal_law():
    seen, change, table = BINS.middles.size, 3, POSTERIOR.table
    span = replace(SPAN, t=np.append(BINS.middles[::-1], [7.0, 9.0]))
    form = families(PRIOR)[2].forms(span)[2]
    rows = table.take(np.repeat(np.argmax((table.family == 2) & (table.change == change)), 20_000))
    noise = np.random.default_rng(0).standard_normal((20_000, seen + 2))
    paths = POSTERIOR._paths(form, rows, noise)

    used, prior = slice(seen - change), form.trends[0] + rows.intercept[0]
    noisy = form.covariance[used, used] + np.diag(NOISE[::-1][used] + form.roughness**2)
    gain = form.covariance[seen:, used] @ np.linalg.inv(noisy)
    y = log_rates(rows.place[0] / BINS.spread)[0][::-1]
    assert paths.mean(axis=0) == pytest.approx(
        prior[seen:] + gain @ (y[used] - prior[used]), abs=0.01
    )
    remaining = form.covariance[seen:, seen:] - gain @ form.covariance[used, seen:]
    assert np.cov(paths.T) == pytest.approx(remaining, rel=0.05)


def test_the_hazard_under_censoring_is_kaplan_and_meiers():
    limits = tailstats.laws.pareto(1.5).rvs(X.size, 1)
    x, censored = np.minimum(X, limits), limits < X
    hazard = tailstats.fit(x, censored=censored)._source[0].hazard
    levels, t = hazard.levels[hazard.ranks > 20], hazard.t[hazard.ranks > 20]
    survival = stats.ecdf(stats.CensoredData.right_censored(x, censored)).sf.evaluate(levels)
    assert np.exp(-t) == pytest.approx(survival, rel=0.03)
