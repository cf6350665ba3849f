"""One table of ranges, doubts that are weighed, and answers that must agree with each other."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, signal, stats

import tailcheck
import tailstats
from tailcheck._composed.cases import Case
from tailcheck._composed.identities import IDENTITIES
from tailstats import Noticed, fit, fit_maxima
from tailstats._sample.turnbull import turnbull
from tailstats.laws import pareto

X = pareto(2).rvs(1000, 0)


def held(answer, truth, runs=20):
    found = [answer(np.random.default_rng(seed)) for seed in range(runs)]
    return np.mean([ends[-2] <= truth <= ends[-1] for ends in found])


def with_copies(count):
    return fit(np.append(X, [X.max()] * (count - 1)))


@pytest.mark.parametrize("name", IDENTITIES)
def test_identities(name):
    check = tailcheck.identities({name: IDENTITIES[name]}, runs=6, largest=3000, seed=1)
    assert check.passed, check


def test_the_identities_notice_a_cap_that_is_taken_too_soon():
    def hasty(x, **options):
        tied = np.sum(x == x.max()) > 2
        return fit(x, bounds=(None, x.max()) if tied else None, **options)

    some = {name: one for name, one in IDENTITIES.items() if "copy" in name or "width" in name}
    check = tailcheck.identities(some, fit=hasty, runs=8, largest=1000)
    assert all(row["breaches"] for row in check.rows)
    assert check.plot().get_title() == check.name


def test_composed_cases():
    check = tailcheck.composed_coverage(25, largest=3000, runs=8, seed=1)
    assert check.passed, check
    assert check.rows[0]["held"] > 0.9
    assert check.plot().get_title() == check.name


def test_composed_cases_notice_narrow_intervals():
    class Overconfident(Case):
        def fit(self, run):
            return super().fit(run).with_confidence(0.3)

    assert not tailcheck.composed_coverage(6, largest=300, make=Overconfident, runs=6).passed


@pytest.mark.parametrize("seed", range(25))
def test_a_composed_case_has_the_law_that_it_claims(seed):
    case = Case([2, seed], largest=3000)
    case.recordings = [one for one in case.recordings if not one.hide]
    case.entry = "values"
    del case._kept
    x, chances = case._columns(np.random.default_rng(0), 400_000)["x"], np.array([0.3, 0.01])
    levels = case.level(chances)[:, None]
    assert np.all(np.mean(x > levels + 1e-9 * abs(levels), axis=1) < 1.25 * chances)
    assert np.all(np.mean(x >= levels - 1e-9 * abs(levels), axis=1) > 0.8 * chances)


def test_three_equal_values_at_the_top_may_be_copies():
    twice, thrice = (with_copies(count).quantile(1 - 1e-5) for count in (2, 3))
    assert thrice.value == pytest.approx(twice.value, rel=0.25)
    assert thrice.low == X.max() < 316 < thrice.high
    assert "probability of 0.17" in " ".join(with_copies(3).notes)


def test_a_cap_grows_likelier_with_its_pile():
    three, five, eight = (with_copies(count).quantile(1 - 1e-5) for count in (3, 5, 8))
    assert three.value > five.value == X.max() == eight.high < five.high


def test_a_few_copies_of_a_far_value_are_no_code():
    assert (
        held(lambda r: fit(np.append(x := pareto(2).rvs(1000, r), [x.max()] * 2)).alpha_interval, 2)
        >= 0.85
    )


def test_a_stored_fit_with_a_doubtful_cap():
    stored = tailstats.load(Path(__file__).parents[1] / "stored" / "fits-2" / "doubtful-cap.fit")
    assert stored.quantile(1 - 1e-5) == pytest.approx((393.96097, 44.781957, 3812.6326))
    assert Noticed.CAP in [finding.kind for finding in stored.findings]


def test_a_floor_has_no_say_in_the_top():
    x = np.random.default_rng(0).standard_t(2.5, 20_000)
    assert fit(x.clip(-1)).alpha_interval == pytest.approx(fit(x).alpha_interval, rel=0.02)


def test_scores_of_zero_or_one():
    best = fit(1.0 * (np.random.default_rng(0).permutation(256) < 13)).expected_maximum(16)
    assert best.value == pytest.approx(1 - (1 - 13 / 256) ** 16, abs=0.02)


def test_lifetimes_that_are_still_running():
    law = stats.weibull_min(1.7, scale=36_000)
    lives = law.rvs(3000, random_state=0)
    found = fit(lives.clip(max=5500), above=lives > 5500, tail="lower")
    assert found.quantile(0.001).low < law.ppf(0.001) < found.quantile(0.001).high
    assert found.quantile(0.01).value == pytest.approx(law.ppf(0.01), rel=0.2)
    assert (
        5500 <= found.quantile(0.5).low * 1.001 < law.median() < found.quantile(0.5).high == np.inf
    )
    assert fit(X.clip(max=9), above=X > 9).to_dict() == fit(X.clip(max=9), censored=X > 9).to_dict()


def test_turnbulls_weights_maximise_the_likelihood_with_thresholds_and_marks():
    rng, levels = np.random.default_rng(0), np.arange(1.0, 7)
    x, entries, marks = (
        rng.choice(levels, 4000),
        rng.choice([0, 1.5], 4000),
        rng.choice([0, 3.5], 4000),
    )
    x, entries, marks = (one[x > entries] for one in (x, entries, marks))
    values, below = np.maximum(x, marks), x < marks
    passing = levels > entries[:, None]
    inside = np.where(below[:, None], levels < values[:, None], levels == values[:, None]) & passing

    def misfit(logs):
        return -np.log(inside @ np.exp(logs) / (passing @ np.exp(logs))).mean()

    best = np.exp(optimize.minimize(misfit, np.zeros(6), tol=1e-9).x)
    factors = turnbull(values, np.ones(x.size), entries, below)[0]
    assert [factors[values == one].sum() for one in levels] == pytest.approx(
        best / best.sum(), rel=1e-3
    )


def test_thresholds_go_with_marks_and_do_not_hide_dependence():
    rng = np.random.default_rng(0)
    x = np.exp(signal.lfilter([0.51**0.5], [1, -0.7], rng.standard_normal(6000)))
    thresholds = rng.choice([0, 0.5, 1, 2], x.size)
    x, thresholds = x[x > thresholds], thresholds[x > thresholds]
    found = fit(x.clip(0.7), truncated=thresholds, below=x < 0.7)
    assert Noticed.DEPENDENCE in [finding.kind for finding in found.findings]
    assert found.quantile(0.9).low < stats.lognorm(1).ppf(0.9) < found.quantile(0.9).high


def test_the_mean_under_a_mark_far_from_zero():
    def mean(rng):
        x = 100 + rng.normal(size=2000)
        return fit(x.clip(99), below=x < 99).mean()

    assert held(mean, 100, 6) >= 5 / 6
    assert np.ptp(mean(np.random.default_rng(0))) < 1


def test_totals_of_values_that_start_above_zero():
    rng = np.random.default_rng(0)
    found, counts = fit(rng.pareto(1.1, 5000) + 1), fit(rng.zipf(2.5, 5000))
    simulated = np.quantile(found.rvs((400_000, 10), rng=0).sum(axis=1), 0.999)
    assert found.aggregate(10).quantile(0.999).value == pytest.approx(simulated, rel=0.15)
    assert counts.aggregate(1).quantile(0.99).value == counts.quantile(0.99).value


def test_the_mean_of_the_side_that_was_not_fitted():
    x = np.random.default_rng(0).lognormal(0, 2, 500)
    turned, plain = fit(-x).mean(), fit(x).mean()
    assert (-turned.value, -turned.high) == pytest.approx(plain[:2], rel=0.15)
    assert turned.low < -np.exp(2) < turned.high


def test_a_fit_as_a_law_keeps_a_pile_at_zero():
    x = np.random.default_rng(0).exponential(size=2000) * (np.arange(2000) % 4 > 0)
    law = tailstats.laws.as_law(fit(x, tail="lower", independent=True))
    assert law.sf(0) == pytest.approx(0.75, abs=0.01)


def test_a_power_law_that_starts_late():
    assert (
        held(lambda r: fit(r.gamma(2, size=2000) + r.pareto(1.4, 2000) + 1).alpha_interval, 1.4)
        >= 0.8
    )


def test_the_end_of_a_million_uniform_values():
    assert held(lambda r: fit(r.random(10**6)).quantile(1 - 1e-7), 1 - 1e-7, 8) >= 7 / 8


def test_maxima_with_a_small_second_population():
    def level(r):
        x = np.where(r.random(60) < 0.12, r.gumbel(250, 60, 60), r.gumbel(100, 15, 60))
        return fit_maxima(x).return_level(20)

    assert held(level, 287, 40) >= 0.75


def test_monthly_maxima_with_a_season():
    days = pd.date_range("1980", "2019-12-31")
    scales = 1 + 0.6 * np.cos(2 * np.pi * days.day_of_year.to_numpy() / 365.25)

    def level(rng):
        return fit_maxima(
            pd.Series(rng.exponential(scales), days).resample("MS").max()
        ).return_level("100y")

    assert held(level, 14.3, 8) >= 7 / 8


def test_a_cap_on_the_side_that_was_not_fitted_holds_for_the_mean():
    x = np.minimum(np.random.default_rng(0).lognormal(size=2000), 2)
    for data, tail in (x, "lower"), (-x, "right"):
        value, low, high = tailstats.fit(data, tail=tail).mean()
        assert value == pytest.approx(data.mean(), rel=0.002)
        assert high - low == pytest.approx(2 * 1.96 * x.std() / x.size**0.5, rel=0.2)


def test_a_life_test_stopped_early_sets_no_upper_end_to_a_mean_or_a_total():
    lives = np.random.default_rng(0).exponential(1000, 2000)
    fit = tailstats.fit(np.minimum(lives, 100), above=lives > 100, tail="lower")
    for answer, truth in (fit.mean(), 1000), (fit.aggregate(100).quantile(0.5), 1e5):
        assert answer.low < truth
        assert answer.high == np.inf
    assert "over their marks" in fit.summary()


def test_clauset_starts_above_a_detection_limit():
    x = np.random.default_rng(0).pareto(2, 2000) + 1
    _, low, high = tailstats.fit(np.maximum(x, 3), below=x < 3, method="clauset").quantile(0.99)
    assert low < 10 < high < 2 * low


@pytest.mark.parametrize("tail", ["right", "lower"])
@pytest.mark.parametrize("ones", [60_600, 61_000])
def test_the_mean_of_two_levels_is_their_share_and_covers_the_binomial_interval(ones, tail):
    share, n = ones / 200_000, 200_000
    value, low, high = tailstats.fit([0, 1], weights=[n - ones, ones], tail=tail).mean()
    error = (share * (1 - share) / n) ** 0.5
    assert value == pytest.approx(share, abs=1e-5)
    assert low < share - 1.7 * error
    assert share + 1.7 * error < high < low + 10 * error
