"""Find the margins of the default fit's calibration step.

Run ``python validation/calibration/intervals.py FOLDER``, with FOLDER as for default_fit.py.

Fits are made with no margins. Each quantity gets those that give its 95% intervals the best score,
among those that hold about 95% of the truths, on real populations and on random laws alike. Fresh
samples, and other laws, then show how often the shipped margins' intervals hold.
"""

import sys
from dataclasses import replace
from itertools import product

import numpy as np
from cases import MISS_PENALTY, QUANTITIES, errors, fitted, law_cases, real_cases, samples_of

import tailstats
from tailcheck._estimators.populations import scores
from tailstats._models.default.calibration import Calibration, Margins
from tailstats._models.default.prior import Prior
from tailstats.workers import Workers

FACTORS = np.arange(0.6, 1.91, 0.1).round(1)
LEVELS = 0.5, 0.8, 0.95
SEED = 1231


def measure(case, prior, seed):
    """Errors, as samples by confidence levels by quantities by (estimate, low, high)."""
    samples, truth = samples_of(case, np.random.default_rng(seed))
    fits = [fit for x in samples if (fit := fitted(x, prior))]
    return np.array([[errors(fit.with_confidence(c), truth) for c in LEVELS] for fit in fits])


def run(real, prior, batch):
    """The cells of real populations, and those of random laws."""
    cases = real + law_cases(100 + batch)
    found = Workers(-1).map(measure, [(c, prior, [SEED, batch, i]) for i, c in enumerate(cases)])
    return found[: len(real)], found[len(real) :]


def loss(groups, quantity, margins):
    """Whether too few truths are held, and the mean score over the width with no margins."""
    means, held = [], []
    for cells in groups:
        known = [cell[~np.isnan(cell[:, -1, quantity, 0]), -1, quantity].T for cell in cells]
        known = [one for one in known if one.size]
        if found := [scores(margins.stretched(one, *one).T, MISS_PENALTY) for one in known]:
            widths = [np.mean(one[2] - one[1]) + 0.01 for one in known]
            means.append(np.log(np.divide([score.mean() for _, score, _ in found], widths)).mean())
            held.append(np.mean([hits.mean() for *_, hits in found]))
    return min(held) < 0.94, np.mean(means)  # 0.95, less the noise


if __name__ == "__main__":
    real, shipped = real_cases(sys.argv[1]), Prior()
    plain = run(real, replace(shipped, calibration=Calibration(*[Margins()] * 3)), 0)
    for number, (name, now) in enumerate(zip(QUANTITIES, shipped.calibration, strict=True)):
        tried = [Margins(*map(float, pair), now.reach) for pair in product(FACTORS, FACTORS)]
        (_, least), best = min((loss(plain, number, margins), margins) for margins in tried)
        cost = 100 * (loss(plain, number, now)[1] - least)
        print(f"{name}: {best}; the shipped ones score {cost:.1f}% worse")
    rows = []
    for name, cells in zip(("real", "laws"), run(real, shipped, 1), strict=True):
        for quantity, found in zip(
            QUANTITIES, np.moveaxis(np.concatenate(cells), 2, 0), strict=True
        ):
            if (known := found[~np.isnan(found).any(axis=(1, 2))]).size:
                rows.append((name, quantity, len(known), *scores(known)[2].mean(axis=0).round(2)))
    print(tailstats.TextTable(("", "", "fits", *(f"held at {c:.0%}" for c in LEVELS)), rows))
