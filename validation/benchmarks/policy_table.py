"""Every policy on every named problem, the baselines beside public results, and other horizons."""

import numpy as np

import extreme_bandits
from extreme_bandits import problems
from tailstats import TextTable
from tailstats.workers import Workers

HORIZON, RUNS = 10_000, 200
NAMES = "AdaptiveHunter ExtremeHunter ExtremeETC QoMaxSDA MaxMedian ThresholdAscent UCB MaxUCB"
POLICIES = {name: getattr(extreme_bandits, name) for name in [*NAMES.split(), "EvenAllocation"]}
# Losses on the first seven problems, over 60 runs of the code of Baudry, Russac and Kaufmann (2022)
PUBLIC_RUNS = 60
PUBLIC = {
    "QoMaxSDA": [2.8, 83.2, 10.5, 7.7, 3.5, 2.6, 6.6],
    "MaxMedian": [8.8, 88.8, 22.8, 1.3, 5.3, 57.2, 92.4],
    "ThresholdAscent": [22.7, 63.9, 43.7, 34.5, 11.5, 10.5, 37.5],
}


def run(policies, problem, horizon, runs):
    arms, pool = problems.named(problem), Workers(-1)
    return extreme_bandits.simulate(policies, arms, horizon, runs=runs, rng=0, workers=pool)


def cell(measured, digits=1):
    return f"{measured.value:.{digits}f} ± {measured.error:.{digits}f}"


def beside_public(results):
    for policy, published in PUBLIC.items():
        for problem, theirs in zip(problems.NAMES, published, strict=False):
            loss = results[problem][policy].measures["loss"]
            # Their runs are as noisy as ours, and their figures are rounded to 0.1.
            error = np.hypot(loss.error * np.sqrt(1 + RUNS / PUBLIC_RUNS), 0.03)
            yield policy, problem, cell(loss), theirs, f"{(loss.value - theirs) / error:+.1f}"


def table():
    results = {problem: run(POLICIES, problem, HORIZON, RUNS) for problem in problems.NAMES}
    rows = [[p, *(cell(r.relative_regret(n)) for n in POLICIES)] for p, r in results.items()]
    print(TextTable(["regret %", *POLICIES], rows), end="\n\n")
    rows = [[p, *(f"{r.scaled_regret(n).value:.2f}" for n in POLICIES)] for p, r in results.items()]
    print(TextTable(["scaled regret", *POLICIES], rows), end="\n\n")
    header = "policy", "problem", "loss %", "public", "standard errors apart"
    print(TextTable(header, list(beside_public(results))), end="\n\n", flush=True)


def other_horizons():
    horizons, rows = {200: 200, 2000: 100, 10**5: 40, 10**6: 10}, []
    for problem in "mostly-zero", "five-paretos", "late-crossing", "rare-bursts":
        found = (run(extreme_bandits.AdaptiveHunter, problem, *size) for size in horizons.items())
        rows.append([problem, *(cell(one.scaled_regret("AdaptiveHunter"), 2) for one in found)])
    print(TextTable(["AdaptiveHunter's scaled regret", *horizons], rows))


if __name__ == "__main__":
    table()
    other_horizons()
