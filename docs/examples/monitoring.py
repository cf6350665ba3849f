"""Watch many sources with one probe, and see which bursts are caught.

Run ``python docs/examples/monitoring.py PICTURE [FILE]``, where FILE is a wide or long table of
recorded sources. Without one, the traffic is simulated.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import extreme_bandits
from extreme_bandits import AdaptiveHunter, EvenAllocation
from tailstats.files.sources import read_sources


def simulated_traffic(steps=3000):
    """The busiest hosts are the steadiest, and each burst lasts three steps."""
    rng = np.random.default_rng(0)
    daily = 1 + 0.3 * np.sin(np.arange(steps) * 2 * np.pi / 288)
    hosts = {
        "web": (200, 6),
        "search": (90, 4),
        "mail": (40, 2.5),
        "api": (25, 2),
        "jobs": (10, 1.2),
    }
    return {
        name: rng.poisson(level * daily * np.repeat(1 + rng.pareto(alpha, steps), 3)[:steps])
        for name, (level, alpha) in hosts.items()
    }


if __name__ == "__main__":
    sources = read_sources(sys.argv[2])[0] if sys.argv[2:] else simulated_traffic()
    result = extreme_bandits.replay([AdaptiveHunter, EvenAllocation], sources, rng=0)
    print(result)
    figure, axes = plt.subplots(1, 2, figsize=(11, 3.6), layout="constrained")
    for policy, ax in zip(result.outcomes, axes, strict=True):
        result.plot_probes(policy, ax)
    figure.savefig(sys.argv[1], dpi=100)
