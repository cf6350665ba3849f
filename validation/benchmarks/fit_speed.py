"""Time and memory of the default fit with its first answer, as ratios measured in one run."""

import timeit
import tracemalloc
from functools import partial

import numpy as np
from scipy import stats

import tailstats

SAMPLES = {
    "Burr": lambda rng, n: tailstats.laws.burr(1.5, 1).rvs(n, rng),
    "signed": lambda rng, n: rng.standard_t(3, n),
    "lognormal": lambda rng, n: rng.lognormal(0, 1, n),
    "bursts": lambda rng, n: np.repeat(rng.pareto(2, n // 5), 5),
}
MANY = 1 - np.geomspace(0.5, 1e-9, 2000)


def answer(x, q=0.9999):
    return tailstats.fit(x).quantile(q)


def ratio(call, yardstick, repeats):
    """The best time of `call` over the best of `yardstick`, taken in turns."""
    times = [[timeit.timeit(one, number=1) for one in (call, yardstick)] for _ in range(repeats)]
    return float(np.divide(*np.min(times, axis=0)))


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure(name):
    small, *large = (SAMPLES[name](np.random.default_rng(0), n) for n in (1000, 10**6, 10**7))
    threshold, *top = np.sort(small)[-101:]
    textbook = partial(stats.genpareto.fit, np.subtract(top, threshold), floc=0)
    return (
        name,
        ratio(partial(answer, small), textbook, 25),
        *(ratio(partial(answer, x), partial(np.sort, x), 9) for x in large),
        ratio(partial(answer, small, MANY), partial(answer, small), 25),
        peak_bytes(partial(answer, large[-1])) / large[-1].nbytes,
    )


if __name__ == "__main__":
    header = "sample", "1,000 / scipy", "10^6 / sort", "10^7 / sort", "2,000 / one", "memory"
    print(tailstats.TextTable(header, [measure(name) for name in SAMPLES]))
