"""ExtremeHunter on proved bounds, and widths that see the rewards."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import tailcheck
import tailstats
from extreme_bandits import ExtremeHunter, from_json, problems, simulate
from tailstats.laws import pareto, with_zeros

STORED = Path(__file__).parents[1] / "stored" / "policies-5-certified.json"


def rewards_of(laws, size=20_000):
    return [law.rvs(size, seed) for seed, law in enumerate(laws)]


def verdicts(policy):
    return [row["verdict"] for row in policy.beliefs().to_dicts()]


@pytest.mark.parametrize("alphas", [(5, 1.5), (2, 0.6), (0.9, 0.3)])
def test_it_proves_the_best_arm_and_then_pulls_no_other(alphas, play):
    policy, rewards = ExtremeHunter.certified(2, 20_000, rng=0), rewards_of(map(pareto, alphas))
    assert policy.proven_best() is None
    pulled = play(policy, rewards, 20_000)
    assert (policy.proven_best(), verdicts(policy)) == (1, ["ruled out", "proved best"])
    assert {policy.ask() for _ in range(20_000)} == {1}
    assert pulled.count(0) <= tailcheck.promise(list(map(pareto, alphas)), 20_000).pulls[0]


def test_equal_arms_are_never_told_apart(play):
    policy = ExtremeHunter.certified(3, 20_000, delta=0.5, rng=0)
    pulled = play(policy, rewards_of([pareto(2)] * 3), 20_000)
    assert policy.proven_best() is None
    assert np.bincount(pulled).min() > 20_000 / 8 / 3 / 1.25


def test_its_bounds_are_the_tightest_of_certify_at_its_share_of_delta():
    policy, x = ExtremeHunter.certified(3, 1000, departure=2, delta=0.2), pareto(3).rvs(4000, 0)
    policy.add_arm("late")
    for name in 0, "late":
        policy.tell_many(name, x)
    rows = policy.beliefs().to_dicts()
    for row, delta in (rows[0], 0.05), (rows[3], 0.025):
        looks = [tailstats.certify(x[:n], 1, 2, delta, True) for n in [*range(1, 4000, 50), 4000]]
        _, lows, highs = np.transpose([look.expected_maximum(1000) for look in looks])
        assert (row["expected maximum, low"], row["high"]) == pytest.approx((max(lows), min(highs)))


def test_neither_the_unit_nor_the_sign_nor_looking_changes_its_choices(play):
    rewards = np.array(rewards_of(problems.named("five-paretos"), 3000))
    plain = play(ExtremeHunter.certified(5, 3000, rng=0), rewards, 3000)
    turned, pulled = ExtremeHunter.certified(5, 3000, rng=0, minimize=True), []
    for _ in range(30):
        used = np.bincount(pulled, minlength=5) if pulled else [0] * 5
        pulled += play(turned, [-1e6 * row[n:] for row, n in zip(rewards, used, strict=True)], 100)
        assert "may be best" in repr(turned)
    assert pulled == plain


ODD = {
    "fewer than two distinct values are positive": np.zeros(9000),
    "the large values cluster in time": np.repeat(pareto(6).rvs(900, 0), 10),
    "it needs a larger departure or a smaller b": with_zeros(pareto(6), 0.9).rvs(9000, 0),
}


@pytest.mark.parametrize(("cause", "odd"), ODD.items())
def test_an_arm_that_refutes_the_assumption_voids_the_proof_but_not_the_search(cause, odd, play):
    policy = ExtremeHunter.certified(3, 9000, rng=0)
    pulled = play(policy, [odd, *rewards_of([pareto(1.2), pareto(8)])], 9000)
    assert policy.proven_best() is None
    assert verdicts(policy) == [f"no proof: {cause}", "no proof", "no proof"]
    assert policy.beliefs().to_dicts()[0]["high"] == np.inf
    assert pulled.count(1) > 7500
    assert pulled.count(0) > 9000 / 8 / 3 / 1.25
    policy.retire_arm(0)
    assert "no proof" not in verdicts(policy)


def test_a_new_horizon_has_bounds_of_its_own():
    policy = ExtremeHunter.certified(2, 100, departure=0)
    for arm, rewards in enumerate(rewards_of([pareto(2), pareto(8, 30)], 5000)):
        policy.tell_many(arm, rewards)
    assert policy.proven_best() == 1  # the expected maxima are 18 and 58
    policy.horizon = 10**6
    assert policy.proven_best() == 0  # and now 1,772 and 184


def test_an_infinite_width_keeps_an_arm_in_play(play):
    policy = ExtremeHunter(2, 900, widths=lambda size, _: (np.inf if size < 300 else 0, 0), rng=0)
    assert 300 <= play(policy, rewards_of([pareto(9), pareto(1.5)]), 900).count(0) < 340


def test_most_pulls_go_to_the_best_arm_of_the_papers_first_problem():
    found = simulate(ExtremeHunter.certified, problems.named("exact-pareto"), 10_000, runs=5, rng=1)
    assert found.shares("certified")[1] > 88


def test_a_stored_certified_hunter_opens_whole():
    """It was told 300 rewards of Pareto 8, and 3,000 of Pareto 1.5."""
    policy = from_json(STORED.read_text())
    assert json.loads(policy.to_json()) == json.loads(STORED.read_text())
    assert (policy.departure, policy.told, policy.proven_best()) == (0.5, 3300, "wild")


@pytest.mark.parametrize("option", ["b", "departure", "delta"])
def test_bad_options_are_refused_at_once(option):
    with pytest.raises(ValueError, match=f"{option} must"):
        ExtremeHunter.certified(2, 100, **{option: -1})


@pytest.mark.parametrize("rescale", [False, True])
def test_widths_may_see_the_rewards(rescale, play):
    seen, x = [], 7 * pareto(2).rvs(500, 0)

    def widths(size, delta, rewards):
        seen.append(rewards)
        assert len(rewards) == size
        return 0.1, 0.1

    policy = ExtremeHunter(1, 500, widths=widths, rescale=rescale)
    play(policy, [x], 400)
    restore = partial(from_json, widths=widths)
    play(restore(policy.to_json()), [x[400:]], 100)
    assert len(seen[-1]) > 400
    unit = x[: len(seen[-1])] / seen[-1]
    assert unit == pytest.approx(unit[0])
    assert unit[0] == pytest.approx(7 if rescale else 1, rel=0.2)
