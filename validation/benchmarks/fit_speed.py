"""Time and memory of the default fit, as ratios to numpy.sort and to the size of the input."""

import timeit
import tracemalloc
from functools import partial

import numpy as np

import tailstats

SAMPLES = {
    "Burr": lambda rng, n: tailstats.laws.burr(1.5, 1).rvs(n, rng),
    "signed": lambda rng, n: rng.standard_t(3, n),
    "bursts": lambda rng, n: np.repeat(rng.pareto(2, n // 5), 5),
}


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure(name, n):
    x = SAMPLES[name](np.random.default_rng(0), n)
    calls = partial(tailstats.fit, x), partial(np.sort, x)
    fit, sort = np.min([[timeit.timeit(call, number=1) for call in calls] for _ in range(9)], 0)
    return name, n, 1000 * fit, fit / sort, peak_bytes(calls[0]) / x.nbytes


if __name__ == "__main__":
    rows = [measure(name, n) for n in (10**6, 10**7) for name in SAMPLES]
    print(tailstats.TextTable(("sample", "n", "ms", "fit / sort", "extra memory / input"), rows))
