"""The classical estimators, against naive second implementations and scipy."""

import numpy as np
import pytest
from scipy import stats

import tailstats
from tailstats._models.classical.choice import least_risk
from tailstats._models.classical.pareto_fits import moment_covariance
from tailstats.laws import burr, frechet, pareto

METHODS = ["carpentier-kim", "hill", "corrected-hill", "moment", "gpd", "clauset"]
X = burr(1.5, 1).rvs(4000, 0)
FALLING = np.sort(X)[::-1]


def log_excesses(k):
    return np.log(FALLING[:k] / FALLING[k])


def test_hill_is_the_mean_log_excess():
    ks = [5, 100, 3000]
    naive = [log_excesses(k).mean() for k in ks]
    assert tailstats.hill(X, ks) == pytest.approx(naive)
    assert [tailstats.fit(X, method="hill", k=k).xi for k in ks] == pytest.approx(naive)


def test_hill_at_a_given_k_has_the_exact_gamma_interval():
    result = tailstats.fit(X, method="hill", k=50)
    assert result.alpha_interval == pytest.approx(
        stats.gamma(50).interval(0.95) / np.sum(log_excesses(50)), rel=1e-5
    )


def test_hill_gives_weissman_quantiles():
    result = tailstats.fit(X, method="hill", k=400)
    weissman = FALLING[400] * (400 / 4000 / 1e-5) ** result.xi
    assert result.quantile(1 - 1e-5).value == pytest.approx(weissman, rel=0.02)


def test_censored_hill_divides_by_the_uncensored_count():
    censored = np.random.default_rng(1).random(X.size) < 0.3
    observed = np.count_nonzero(~censored & (FALLING[200] < X))
    result = tailstats.fit(X, censored=censored, method="hill", k=200)
    assert result.xi == pytest.approx(log_excesses(200).sum() / observed)


def test_moment_estimator():
    first, second = log_excesses(300).mean(), (log_excesses(300) ** 2).mean()
    expected = first + 1 - 0.5 / (1 - first**2 / second)
    assert tailstats.fit(X, method="moment", k=300).xi == pytest.approx(expected)


@pytest.mark.parametrize("xi", [-0.4, 0.3])
def test_moment_covariance_against_simulation(xi):
    k, runs, rng = 1000, 3000, np.random.default_rng(0)
    # Excesses over the (k+1)-th largest value, whose own noise is part of the scale's error.
    at_threshold = (rng.gamma(k + 1, size=(runs, 1)) / k) ** -xi
    excesses = at_threshold * (rng.random((runs, k)) ** -xi - 1) / xi
    threshold = at_threshold / xi if xi > 0 else 1e6
    logs = np.log1p(excesses / threshold)
    first, second = logs.mean(axis=1), (logs**2).mean(axis=1)
    negative_part = 1 - 0.5 / (1 - first**2 / second)
    log_scale = np.log(np.ravel(threshold) * first * (1 - negative_part))
    found = k * np.cov(first + negative_part, log_scale)
    assert moment_covariance(xi) == pytest.approx(found.ravel()[[0, 3, 1]], rel=0.12)


@pytest.mark.parametrize("xi", [-0.3, 0, 0.5, 2])
def test_gpd_agrees_with_scipy(xi):
    excesses = stats.genpareto(xi, scale=3).rvs(800, random_state=0)
    expected = stats.genpareto.fit(excesses, xi or 0.01, floc=0, scale=3)[0]
    assert tailstats.fit(excesses + 7, method="gpd", threshold=7).xi == pytest.approx(
        expected, abs=1e-3
    )


def test_censored_gpd_agrees_with_scipy():
    excesses = stats.genpareto(0.5).rvs(600, random_state=0)
    censored, recorded = excesses > 8, np.minimum(excesses, 8)
    data = stats.CensoredData.right_censored(recorded, censored)
    result = tailstats.fit(recorded, censored=censored, method="gpd", threshold=0)
    assert result.xi == pytest.approx(stats.genpareto.fit(data, floc=0)[0], abs=1e-3)


def test_gpd_covers_where_half_the_values_are_censored():
    law, covered = stats.genpareto(0.5), 0
    for seed in range(60):
        x, limits = law.rvs((2, 1000), random_state=seed)
        fit = tailstats.fit(np.minimum(x, limits), censored=limits < x, method="gpd", threshold=0)
        covered += fit.xi_interval.low < 0.5 < fit.xi_interval.high
    assert covered >= 54


def test_a_summary_claims_only_what_its_numbers_show():
    for seed in range(8):
        fit = tailstats.fit(pareto(3).rvs(2000, seed), method="gpd", k=30)
        assert fit.xi_interval.low > 0 or "times as rare" not in str(fit)


def test_hill_at_a_given_k_needs_no_default_fit():
    x = np.append(np.linspace(1, 2, 500), 2.0 ** np.arange(100, 1000, 100))  # too wide for it
    fit = tailstats.fit(x, method="hill", k=9)
    assert (fit.xi, fit.shapes) == (pytest.approx(499 * np.log(2)), {})


def test_hill_at_a_k_that_parts_a_cell():
    magnitudes = np.random.default_rng(0).exponential(1 / np.log(10), (30, 20_000)).round(1)
    fits = [tailstats.fit(10**m, method="hill", k=1000) for m in magnitudes]
    assert np.mean([fit.alpha for fit in fits]) == pytest.approx(1, abs=0.015)
    assert sum(fit.alpha_interval.low < 1 < fit.alpha_interval.high for fit in fits) >= 26


def test_second_opinions_keep_a_fits_b():
    first = tailstats.fit(X, b=0.1)
    opinions = tailstats.second_opinions(first)
    assert opinions["average"].to_dict() == first.to_dict()
    assert opinions["hill"].k == tailstats.fit(X, method="hill", b=0.1).k


def test_corrected_hill_removes_most_of_hills_bias():
    samples = [burr(1, 1).rvs(5000, seed) for seed in range(8)]
    plain, corrected = (
        np.mean([tailstats.fit(x, method=method, k=1500).xi for x in samples]) - 1
        for method in ("hill", "corrected-hill")
    )
    assert abs(corrected) < plain / 3


def test_carpentier_kim_is_the_log_ratio_of_two_counts():
    x = pareto(1.2).rvs(20_000, 0)
    expected = np.log(np.sum(x > np.e) / np.sum(x > np.e**2))
    assert tailstats.count_ratio(x, 1) == pytest.approx(expected)
    assert tailstats.fit(x, method="carpentier-kim", threshold=np.e).alpha == pytest.approx(
        expected
    )
    with pytest.raises(ValueError, match="lower level"):
        tailstats.count_ratio(x, 40)


@pytest.mark.parametrize(
    "estimate", [tailstats.hill, tailstats.carpentier_kim, lambda x: tailstats.carpentier_kim(x, 1)]
)
def test_adaptive_estimates_are_near_the_truth_in_any_unit(estimate):
    x = frechet(2).rvs(50_000, 0)
    assert estimate(x) == pytest.approx(0.5, abs=0.05)
    assert estimate(1e-6 * x) == pytest.approx(estimate(x))


KS = np.geomspace(30, 1e6, 75)


@pytest.mark.parametrize("beta", [0.4, 1, 2])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_chosen_k_nearly_balances_a_known_bias(beta, sign):
    bias = sign * (KS / 3000) ** beta / 3000**0.5
    risks = 1 / KS + bias**2
    assert risks[least_risk(KS, 1 + bias, KS**-0.5)] < 1.5 * risks.min()


def test_one_wobble_does_not_stop_the_choice():
    path = np.ones(KS.size)
    path[3] += 4 / KS[3] ** 0.5
    assert KS[least_risk(KS, path, KS**-0.5)] > 1e5


@pytest.mark.parametrize("estimate", [tailstats.hill, tailstats.carpentier_kim])
def test_adaptive_estimates_converge_on_an_exact_power_law(estimate):
    for size in 1000, 100_000:
        errors = [estimate(pareto(2).rvs(size, seed)) - 0.5 for seed in range(20)]
        assert np.sqrt(np.mean(np.square(errors))) < 2.5 * 0.5 / size**0.5  # the best k is n - 1


def test_fit_chooses_the_same_threshold_as_the_bare_estimates():
    by_hill, by_counts = (tailstats.fit(X, method=name) for name in ("hill", "carpentier-kim"))
    assert by_hill.threshold == by_counts.threshold
    assert (by_hill.xi, by_counts.xi) == (tailstats.hill(X), tailstats.carpentier_kim(X))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_the_same_kind_of_result_in_any_unit(method):
    result, scaled = (tailstats.fit(unit * X, method=method) for unit in (1, 1e6))
    assert result.xi_interval.low < 1 / 1.5 < result.xi_interval.high
    assert result.quantile(0.9999).low < burr(1.5, 1).isf(1e-4) < result.quantile(0.9999).high
    assert scaled.xi == pytest.approx(result.xi, rel=1e-4)


def test_a_known_b_sets_k_at_the_papers_rate():
    assert tailstats.fit(X, method="hill", b=1).k == pytest.approx(4000 ** (2 / 3), rel=0.02)


def test_running_estimates_match_fresh_ones():
    hs, cs = tailstats.running_estimates(X[:600], 50)
    for size in (50, 51, 333, 600):
        h = tailstats.hill(X[:size], tailstats.tail_count(size))
        assert (hs[size - 50], cs[size - 50]) == pytest.approx(
            (h, tailstats.estimate_c(X[:size], h))
        )


def test_running_estimates_use_only_positive_values():
    x = np.append(np.zeros(500), X[:20])
    assert tailstats.running_estimates(x, 510)[0][-1] == pytest.approx(tailstats.hill(x, 19))


def test_second_opinions_name_the_methods_that_cannot_run():
    assert list(tailstats.second_opinions(X, k=200)) == ["average", *METHODS]
    capped = tailstats.second_opinions(np.minimum(X, 20))
    assert list(capped) == ["average", "hill", "gpd"]
    assert "moment cannot use censored" in " ".join(str(capped).split())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "hil"}, "method must be one of"),
        ({"k": 100}, "no single threshold"),
        ({"method": "hill", "k": 4000}, "k must be"),
        ({"method": "hill", "k": 10, "threshold": 2}, "not both"),
        ({"method": "hill", "threshold": -1}, "above zero"),
        ({"method": "gpd", "threshold": 1e9}, "too few"),
        ({"confidence_level": 95}, "confidence_level"),
        ({"b": 0}, "b must be"),
        ({"tail": "upper"}, "tail must be"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        tailstats.fit(X, **options)
