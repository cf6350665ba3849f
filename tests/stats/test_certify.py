"""The proved bounds, lemma by lemma, against naive second implementations and exact truths."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, signal, stats

import tailstats
from tailcheck import EdgeLaw
from tailstats import certify, widest_bounds
from tailstats._proved import event, order
from tailstats._proved.assumption import Assumption
from tailstats._proved.bounds import ProvedBounds
from tailstats._proved.refutation import refutes
from tailstats._proved.region import Region, usual_limits
from tailstats.laws import SecondOrderPareto, burr, frechet, pareto, student, with_zeros

X = frechet(2).rvs(10_000, 0)
LAWS = [
    pareto(2, 7),
    frechet(1.5),
    burr(2, 0.5),
    burr(3, 2),
    student(3),
    with_zeros(pareto(1.1), 0.8),
    with_zeros(frechet(2), 0.3),
]


def holds(answer, truth):
    return np.all((answer.low <= truth) & (truth <= answer.high))


def roots(u, b, departure):
    """p₋ and p₊, by bracketing."""
    top = min(1, (departure * (1 + b)) ** (-1 / b))
    return [
        optimize.brentq(lambda p, s=s: p + s * departure * p ** (1 + b) - u, 0, end, xtol=1e-300)
        for s, end in ((1, 1), (-1, top))
    ]


@pytest.mark.parametrize(("b", "departure"), [(1, 1), (0.3, 2), (4, 1e6), (2, 0.1)])
def test_lemma_a_roots(b, departure):
    assumption = Assumption(b, departure)
    u = assumption.depth * np.array([1e-9, 0.3, 0.999999])
    expected = np.transpose([roots(one, b, departure) for one in u])
    assert np.exp(assumption.log_p_range(u, u)) == pytest.approx(expected, rel=1e-9)
    assert assumption.log_p_range(u, u * 0 + assumption.depth)[1].tolist() == [np.inf] * 3


@pytest.mark.parametrize("law", LAWS, ids=lambda law: law.name)
def test_each_law_meets_the_assumption_with_its_own_departure(law):
    p = np.geomspace(1e-3, 1, 500)
    errors = np.abs(law.sf((law.C / p) ** (1 / law.alpha)) - p)
    for b in law.beta, law.beta / 2:
        assert np.all(errors <= law.departure * p ** (1 + b) + 1e-15)


def test_published_departures():
    fisk = SecondOrderPareto(stats.fisk(3), alpha=3, beta=1, C=1, C_prime=1)
    laws = pareto(2), frechet(2), fisk, with_zeros(pareto(1.1), 0.8)
    assert [law.departure for law in laws] == [0, 0.5, 1, 1.25]


@pytest.mark.parametrize("size", [2, 50, 10_000, 10**9, 10**15])
@pytest.mark.parametrize("delta", [0.5, 0.05, 1e-100])
def test_lemma_b_spends_no_more_than_delta(size, delta):
    ranks, lows, highs, pair = event.likely_event(size, Assumption(1, 1), delta)
    ladder = stats.beta(ranks[:-2], size + 1 - ranks[:-2])
    deep, ratio = stats.beta(pair.k, size + 1 - pair.k), stats.beta(pair.j, pair.k - pair.j)
    spent = np.sum(ladder.cdf(lows[:-2]) + ladder.sf(highs[:-2])) + event.ORDER_SHARE * delta
    spent += deep.cdf(pair.low) + deep.sf(pair.high)
    spent += ratio.cdf(pair.ratio_low) + ratio.sf(pair.ratio_high)
    assert 0.49 * delta < spent <= delta  # an upper end may round to 1


def test_beta_ranges_are_right_at_the_shape_that_scipy_inverts_wrongly():
    ends = event._beta_range(np.array([1000.0]), np.array([1e12]), 0.05)
    assert 1e12 * np.ravel(ends) == pytest.approx(stats.gamma(1000).interval(0.95), rel=1e-6)


def test_the_checkpoints_share_out_one_delta():
    sizes, shares = zip(*itertools.islice(event.checkpoints(), 1980), strict=True)
    assert sizes[:4] == (32, 40, 50, 63)
    assert sum(shares) == pytest.approx(0.99)


def test_proposition_1_from_scratch():
    pair, falling = event.likely_event(X.size, Assumption(1, 1), 0.05).pair, np.sort(X)[::-1]
    j, k = int(pair.j), int(pair.k)
    s, ratios = stats.beta(k, X.size + 1 - k).isf(0.0025), stats.beta(j, k - j).interval(0.96)
    (least, most), rise = roots(s, 1, 1), np.log(falling[j - 1] / falling[k - 1])
    gaps = most / roots(s * ratios[0], 1, 1)[0], least / roots(s * ratios[1], 1, 1)[1]
    proved = certify(X)
    assert proved.h[1:] == pytest.approx(rise / np.log(gaps))
    assert proved.alpha == pytest.approx(1 / np.array(proved.h)[[0, 2, 1]])
    assert proved.h.value == pytest.approx(rise / np.sum(1 / np.arange(j, k)))
    for width, (value, low, high) in (proved.B1, proved.h), (proved.B2, proved.C):
        assert width == max(value - low, high - value)


@pytest.mark.parametrize("law", [*LAWS, EdgeLaw(1, 0.01), EdgeLaw(-1, 0.01), EdgeLaw(-1, 1e-9)])
def test_lemma_d_holds_the_exact_answers_around_the_true_power_law(law):
    truth = 1 / law.alpha, np.log(law.C) / law.alpha
    known = ProvedBounds(
        Assumption(law.beta, law.departure), truth, Region(*np.array(truth)[:, None])
    )
    n, u = np.array([1, 10, 1000, 1e9]), np.array([0.9, 0.1, 1e-3, 1e-6])
    for (_, low, high), exact in (
        (known.expected_maximum(n), tailstats.expected_maximum(law, n)),
        (known.quantile(1 - u), law.isf(u)),
    ):
        assert np.all((low <= exact * (1 + 1e-6)) & (exact <= high * (1 + 1e-6)))
        assert high[-1] < 1.01 * low[-1]


@pytest.mark.parametrize("seed", range(30))
def test_on_the_event_every_claim_holds_without_exception(seed):
    rng = np.random.default_rng(seed)
    b, departure = rng.choice([0.5, 1, 2]), rng.choice([0.2, 1, 3])
    law = EdgeLaw(rng.choice([1, -1]), 10 ** rng.uniform(-3, -1), b, departure, rng.uniform(1.2, 4))
    ranks, lows, highs, pair = event.likely_event(20_000, Assumption(b, departure), 0.5)
    while True:
        u = np.sort(rng.random(20_000))
        ratio = u[ranks[-2] - 1] / u[ranks[-1] - 1]
        if holds(tailstats.Estimate(0, lows, highs), u[ranks - 1]) and (
            pair.ratio_low < ratio < pair.ratio_high
        ):
            break
    proved = certify(law.isf(u), b, departure, 0.5, independent=True)
    widest, chances = widest_bounds(law, 20_000, b, departure, 0.5), np.geomspace(1e-9, 0.9, 40)
    assert not proved.refuted
    assert proved.smallest_departure <= departure
    for ask, truth in (
        (lambda one: one.h, 1 / law.alpha),
        (lambda one: one.C, 1),
        (lambda one: one.quantile(1 - chances), law.isf(chances)),
        (lambda one: one.maximum_quantile(50, 0.9), law.isf(1 - 0.9**0.02)),
        (lambda one: one.expected_maximum([5, 1e6]), tailstats.expected_maximum(law, [5, 1e6])),
    ):
        assert holds(ask(proved), truth)
        assert all(holds(ask(widest), end) for end in ask(proved)[1:])


@pytest.mark.parametrize("seed", range(12))
def test_proposition_3_agrees_with_a_linear_program(seed):
    x = np.sort(np.random.default_rng(seed).lognormal(0, 1, 600 * (1 + seed)))
    plan = x.size, Assumption(1, 0.7), 0.05
    limits, logs = usual_limits(*plan), np.log(x[-event.likely_event(*plan).ranks])
    limited, rise = limits.most < np.inf, logs[-2] - logs[-1]
    rows = [[p, -1] for p in limits.least] + [[-p, 1] for p in limits.most[limited]]
    rows += [[limits.gap[0], 0], [-limits.gap[1], 0]]
    sides = [*-logs, *logs[limited], rise, -rise]
    found = optimize.linprog([0, 0], rows, sides, bounds=[(0, None), (None, None)])
    assert refutes(np.exp(logs), *limits[:3]) == (found.status == 2)


def test_lemma_f_gives_e_values():
    placings = [np.array(times) for times in itertools.combinations(range(14), 4)]
    means = np.exp([order._log_e_values(times, 14) for times in placings]).mean(axis=0)
    assert np.all((means > 0.05) & (means <= 1))


def test_the_unit_does_not_matter():
    plain, scaled = certify(X), certify(1e-6 * X)
    assert scaled.h == pytest.approx(plain.h)
    assert scaled.smallest_departure == pytest.approx(plain.smallest_departure, rel=1e-3)
    assert scaled.expected_maximum(1e5) == pytest.approx(
        np.multiply(plain.expected_maximum(1e5), 1e-6)
    )
    assert holds(scaled.C, 1e-12)


def test_ties_zeros_and_signs():
    assert holds(certify(np.floor(pareto(2).rvs(30_000, 0)), 0.5, 2).alpha, 2)
    assert holds(certify(with_zeros(pareto(1.1), 0.8).rvs(30_000, 0), 1, 1.25).C, 0.2)
    signed = stats.t(2).rvs(30_000, random_state=0)
    left = certify(signed, departure=3, tail="left")
    assert left.h == certify(-signed, departure=3).h
    assert holds(left.quantile([0.1, 0.5, 0.99999]), stats.t(2).ppf([0.1, 0.5, 0.99999]))


def test_an_infinite_mean_is_proved_or_left_open():
    assert certify(pareto(0.5).rvs(5000, 0)).expected_maximum(10) == (np.inf,) * 3
    open_ended = certify(pareto(1.1).rvs(5000, 0))
    assert 0 < open_ended.expected_maximum(10).low < open_ended.expected_maximum(10).high == np.inf
    assert open_ended.maximum_quantile(10**6).high < np.inf


@pytest.mark.parametrize("options", [{}, {"anytime": True}, {"b": 0.5, "departure": 2}])
def test_a_small_sample_says_how_many_values_would_do(options):
    small = certify(X[:20], **options)
    assert (small.finite, small.refuted, small.h.high) == (False, False, np.inf)
    assert f"{small.values_needed:,} would do" in " ".join(str(small).split())
    assert certify(X[: small.values_needed], **options).h.high < np.inf
    assert certify(X[: small.values_needed - 1], **options).h.high == np.inf


def test_a_refuted_assumption_proves_nothing():
    x = with_zeros(pareto(2), 0.98).rvs(10_000, 0)  # its departure is 12.5
    proved = certify(x)
    assert proved.refuted
    assert proved.alpha[1:] == (0, np.inf)
    assert proved.quantile(0.99999).high == np.inf
    assert 5 < proved.smallest_departure < 12.5
    assert "The data refute" in str(proved)
    assert holds(certify(x, departure=12.5).alpha, 2)
    assert certify(np.random.default_rng(0).exponential(size=100_000)).refuted


def test_data_that_nearly_refute_the_assumption_get_no_narrower_bounds():
    x = np.random.default_rng(0).exponential(size=100_000)
    departure = 1.3 * certify(x).smallest_departure
    wrong, right = (certify(one, departure=departure).h for one in (x, np.exp(x)))
    assert wrong.high / wrong.low == pytest.approx(right.high / right.low)


def test_the_smallest_departure_does_not_depend_on_the_one_assumed():
    (found,) = {certify(X, departure=a).smallest_departure for a in (0.5, 1, 10)}
    assert 0 < found < 0.5


def test_the_widest_bounds_take_a_laws_own_assumption():
    law = student(4)
    assert widest_bounds(law, 10_000).h == widest_bounds(law, 10_000, 0.5, law.departure).h
    with pytest.raises(ValueError, match="SecondOrderPareto"):
        widest_bounds(stats.t(4), 10_000)


def test_the_table_of_departures_is_what_certify_gives():
    rows = certify(X).by_departure([0, 0.5, 3]).to_dicts()
    assert rows[0]["alpha low"] == "refuted"
    assert [row["alpha low"] for row in rows[1:]] == [certify(X, 1, a).alpha.low for a in (0.5, 3)]


def test_anytime_bounds_change_only_at_checkpoints():
    first = certify(X[:5000], anytime=True)
    last, renewed = (certify(X[: first.next_size + more], anytime=True) for more in (-1, 0))
    assert first.used <= 5000 < first.next_size == renewed.used
    assert first.h == last.h != renewed.h
    assert np.divide(*first.h[1:]) < np.divide(*certify(X[: first.used]).h[1:])


def garch(rng, size):
    x, variance = np.empty(size), 1.0
    for time, shock in enumerate(rng.standard_normal(size)):
        x[time] = shock * variance**0.5
        variance = 0.02 + 0.12 * x[time] ** 2 + 0.86 * variance
    return np.abs(x)


DEPENDENT = {
    "repeats": lambda rng: np.repeat(X[:150], 3),
    "autoregression": lambda rng: np.exp(signal.lfilter([1], [1, -0.6], rng.normal(size=1000))),
    "volatility": lambda rng: garch(rng, 5000),
    "a change of scale": lambda rng: X[:2000] * np.repeat([1, 1.6], 1000),
    "a season": lambda rng: X[:3650] * (2 + np.sin(np.arange(3650) / 58)),
}


@pytest.mark.parametrize("name", DEPENDENT)
def test_dependent_values_are_refused(name):
    x = DEPENDENT[name](np.random.default_rng(0))
    for anytime in False, True:
        with pytest.raises(tailstats.DataError, match="not independent"):
            certify(x, anytime=anytime)
    assert certify(x, independent=True).n == x.size


def test_sorted_values_serve_for_one_look_only():
    assert certify(np.sort(X)).h == certify(np.sort(X)[::-1]).h == certify(X).h
    assert "could not be checked" in str(certify(np.sort(X)))
    with pytest.raises(tailstats.DataError, match="sorted"):
        certify(np.sort(X), anytime=True)


def test_a_dated_series_is_taken_in_time_order():
    series = pd.Series(X, pd.date_range("2000", periods=X.size))
    assert certify(series[::-1], anytime=True).h == certify(X, anytime=True).h


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        ([], {}, "empty"),
        ([1.0] * 500, {}, "two distinct"),
        (-X, {}, "tail='left'"),
        ([1, np.nan], {}, "NaN"),
        ([1, np.inf], {}, "infinite"),
        (X, {"b": 0}, "b must"),
        (X, {"b": np.nan}, "b must"),
        (X, {"departure": -1}, "departure must"),
        (X, {"departure": None}, "departure must"),
        (X, {"delta": 0.95}, "delta must"),
        (X, {"tail": "lower"}, "tail must"),
        (X, {"anytime": True, "independent": True}, "order in which they came"),
    ],
)
def test_bad_input_is_named(x, options, cause):
    with pytest.raises(tailstats.TailError, match=cause):
        certify(x, **options)


@given(
    st.sampled_from([1, 2, 3, 40, 3000]),
    st.sampled_from([0.05, 0.8, 2, 50]),
    st.sampled_from([1e-200, 1, 1e200]),
    st.sampled_from([0.01, 0.4, 1, 100]),
    st.sampled_from([0, 1e-9, 1, 1e100]),
    st.sampled_from([1e-100, 0.05, 0.5]),
    st.booleans(),
)
def test_any_options_give_ordered_bounds(size, alpha, unit, b, departure, delta, anytime):
    x = np.minimum(pareto(alpha).rvs(size, 0), 1e99) * unit
    proved = pickle.loads(pickle.dumps(certify(x, b, departure, delta, anytime)))
    assert "Assumed" in str(proved)
    asked = proved.quantile(1 - 1e-12), proved.maximum_quantile(1e30), proved.expected_maximum(1e30)
    for value, low, high in proved.h, proved.alpha, proved.C, *asked:
        assert low <= value <= high or (np.isnan(value) and not proved.finite)
