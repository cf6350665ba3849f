"""The width and the cost of the proved bounds, and how the certified hunter plays."""

import time
from functools import partial

import numpy as np

import extreme_bandits
import tailstats
from extreme_bandits import ExtremeHunter, problems
from tailstats.workers import Workers

SIZES = 300, 1000, 10_000, 100_000, 1_000_000
ASSUMPTIONS = (1, 0), (1, 1), (1, 4), (0.5, 1), (0.5, 2)


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def factor(size, b, departure, anytime):
    """The square root of alpha's upper end over its lower, which is the same for all samples."""
    x = tailstats.laws.pareto(2).rvs(size, 0)
    _, low, high = tailstats.certify(x, b, departure, anytime=anytime).h
    return (high / low) ** 0.5 if low else np.inf


def widths():
    rows = [
        (b, departure, anytime, *(factor(size, b, departure, anytime) for size in SIZES))
        for b, departure, anytime in [*((*one, False) for one in ASSUMPTIONS), (1, 1, True)]
    ]
    return tailstats.TextTable(("b", "departure", "anytime", *map(str, SIZES)), rows)


def cost():
    """Each size is new, so that no call finds its ranks already chosen."""
    x = tailstats.laws.burr(1.5, 1).rvs(10**6, 0)
    times = [
        [seconds(partial(call, x[more:])) for call in (tailstats.certify, np.sort)]
        for more in range(1, 10)
    ]
    return f"certify takes {np.divide(*np.median(times, axis=0)):.1f} sorts of a million values"


def hunter(name, horizon, runs):
    arms, played = problems.named(name), []

    def certified(*arguments, **options):
        departure = max(1, *(law.departure for law in arms))
        played.append(ExtremeHunter.certified(*arguments, departure=departure, **options))
        return played[-1]

    def run(policy):
        start = time.perf_counter()
        result = extreme_bandits.simulate(
            {"": policy}, arms, horizon, runs=runs, rng=1, workers=Workers(1)
        )
        return result, time.perf_counter() - start

    (usual, usual_time), (found, own_time) = run(ExtremeHunter), run(certified)
    shares = [one.shares("")[found.best_arm] for one in (found, usual)]
    proved = 100 * np.mean([policy.proven_best() == found.best_arm for policy in played])
    return name, horizon, *shares, found.relative_regret("").value, proved, own_time / usual_time


if __name__ == "__main__":
    print(cost(), widths(), sep="\n")
    header = "problem", "pulls", "best arm %", "uncertified", "regret %", "proved %", "time ratio"
    cases = [
        (name, horizon, runs)
        for name in ("exact-pareto", "mostly-zero", "five-paretos")
        for horizon, runs in ((10**4, 200), (10**5, 100), (10**6, 20))
    ]
    print(tailstats.TextTable(header, [hunter(*case) for case in cases]))
