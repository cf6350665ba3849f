"""How the adaptive Hill estimate's error depends on the constants of its choice of k.

Each figure is the RMSE of 1/alpha over that at the best k in hindsight, as a geometric mean over
random power laws. The constants were set on other draws of such laws.
"""

import numpy as np
from random_laws import power_laws

import tailstats
from tailstats._models.classical.choice import least_risk

SIZES, LAWS_OF_EACH_KIND, RUNS = (1000, 10_000, 100_000), 4, 60
VARIANTS = {
    "the defaults": {},
    "betas 0.5 to 2": {"betas": (0.5, 1, 2)},
    "betas 0.25 to 4": {"betas": (0.25, 0.5, 1, 2, 4)},
    "span 1.3": {"span": 1.3},
    "span 2.5": {"span": 2.5},
    "freedom 2": {"freedom": 2},
    "freedom 10": {"freedom": 10},
}


def errors_over_the_best(law, h, size, rng):
    samples = law(rng.random((RUNS, size)))
    every = np.arange(1, (samples > 0).sum(axis=1).min())
    paths = np.array([tailstats.hill(x, every) for x in samples])
    best = np.mean((paths - h) ** 2, axis=0).min()
    ks = np.geomspace(15, every.size, int(np.log(every.size / 15) / np.log(1.15))).round()
    paths = paths[:, ks.astype(int) - 1]
    chosen = [
        [path[least_risk(ks, path, path / ks**0.5, **options)] for path in paths]
        for options in VARIANTS.values()
    ]
    return np.sqrt(np.mean((np.array(chosen) - h) ** 2, axis=1) / best)


def measure(size):
    rng, found = np.random.default_rng([2015, size]), {}
    for _ in range(LAWS_OF_EACH_KIND):
        alpha, laws = power_laws(rng)
        for name, law in laws.items():
            found.setdefault(name, []).append(errors_over_the_best(law, 1 / alpha, size, rng))
    logs = np.log(list(found.values())).mean(axis=1)
    by_kind = dict(zip(found, np.exp(logs[:, 0]), strict=True))
    return dict(zip(VARIANTS, np.exp(logs.mean(axis=0)), strict=True)) | by_kind


if __name__ == "__main__":
    columns = list(map(measure, SIZES))
    rows = [(name, *(column[name] for column in columns)) for name in columns[0]]
    print(tailstats.TextTable(("constants, then the defaults by kind", *map(str, SIZES)), rows))
