"""The baselines, against naive implementations of their definitions and against public results."""

import math

import numpy as np
import pytest

import extreme_bandits
from extreme_bandits import UCB, MaxMedian, QoMaxSDA, ThresholdAscent, problems, simulate
from tailstats.laws import pareto

DRAWS = np.array([pareto(alpha).rvs(600, seed) for seed, alpha in enumerate((2, 1.7, 3))])


def histories(pulled):
    """Yield each arm's rewards so far, and the arm then chosen, once every arm has a reward."""
    for t, arm in enumerate(pulled):
        if (counts := np.bincount(pulled[:t], minlength=3)).all():
            yield [row[:count] for row, count in zip(DRAWS, counts, strict=True)], arm


def is_best(scores, arm):
    return scores[arm] == pytest.approx(max(scores))


def test_ucb(play):
    for seen, arm in histories(play(UCB(3, 600, rng=0), DRAWS, 600)):
        t = sum(map(len, seen))
        assert is_best([x.mean() + math.sqrt(2 * math.log(t) / len(x)) for x in seen], arm)


@pytest.mark.parametrize("digits", [0, 9], ids=["tied", "distinct"])
def test_threshold_ascent(play, digits):
    a = math.log(2 * 600 * 3 / 0.1)
    for seen, arm in histories(
        play(ThresholdAscent(3, 600, s=20, rng=0), DRAWS.round(digits), 600)
    ):
        level = np.sort(np.concatenate(seen).round(digits))[-20:][0]
        hits = np.array([np.sum(x.round(digits) >= level) for x in seen])
        assert is_best((hits + a + np.sqrt(2 * a * hits + a**2)) / list(map(len, seen)), arm)


def test_max_median_departs_from_its_index_about_log_n_times(play):
    departures = 0
    for seen, arm in histories(play(MaxMedian(3, 600, rng=0), DRAWS, 600)):
        fewest = min(map(len, seen))
        departures += not is_best([np.sort(x)[-math.ceil(len(x) / fewest)] for x in seen], arm)
    assert 1 <= departures <= 10


@pytest.mark.parametrize(
    ("policy", "problem", "published", "its_error", "runs"),
    [
        (QoMaxSDA, "exact-pareto", 2.8, 0.3, 8),
        (QoMaxSDA, "five-paretos", 10.5, 1.5, 12),
        (QoMaxSDA, "mostly-zero", 83.2, 3.4, 12),
        (ThresholdAscent, "exact-pareto", 22.7, 0.3, 6),
        (ThresholdAscent, "exponential", 11.5, 0.3, 6),
        (MaxMedian, "mostly-zero", 88.8, 1, 6),
    ],
)
def test_public_losses(policy, problem, published, its_error, runs):
    """validation/benchmarks/policy_table.py compares all 21 cells, over many more runs."""
    result = simulate(policy, problems.named(problem), 10_000, runs=runs, rng=0)
    loss, error = result[policy.__name__].measures["loss"]
    assert abs(loss - published) < 3 * math.hypot(error, its_error)


def test_max_ucb_follows_its_formula(play):
    draws = np.random.default_rng(0).beta([[2], [5], [9]], 3, (3, 150))
    pulled = play(extreme_bandits.MaxUCB(3, 150, rng=0), draws, 150)
    for t in range(3, 150):
        seen = [row[:count] for row, count in zip(draws, np.bincount(pulled[:t]), strict=True)]
        ends = min(map(min, seen)), max(map(max, seen))
        scores = [
            np.interp(max(x), ends, (0.01, 0.99)) + (np.log(t) / 2 / len(x)) ** 2 for x in seen
        ]
        assert pulled[t] == np.argmax(scores)
