"""Best of many restarts of scipy's solvers on a quadratic assignment problem.

Run ``python docs/examples/restarts.py [REPEATS]``. Each repeat has a new random problem.
"""

import sys
from functools import partial

import numpy as np
from scipy.optimize import quadratic_assignment
from scipy.spatial.distance import pdist, squareform

import extreme_bandits
from extreme_bandits import AdaptiveHunter, EvenAllocation, Measured
from tailstats import TextTable

SITES, BUDGET = 30, 200


def solvers(flows, distances, rng):
    def faq(steps, sharpness):
        """Frank-Wolfe steps from a blend of a random assignment and the uniform one."""
        start = sharpness * rng.permutation(np.eye(SITES)) + (1 - sharpness) / SITES
        options = {"P0": start, "maxiter": steps, "rng": rng}
        return quadratic_assignment(flows, distances, "faq", options)

    return {
        f"{steps} steps from a {kind} start": partial(faq, steps, sharpness)
        for steps in (3, 10, 30)
        for kind, sharpness in (("blurred", 0.1), ("sharp", 1.0))
    }


def best_costs(seed):
    """Return the lowest cost that each policy finds on one problem."""
    rng = np.random.default_rng(seed)
    pairs = SITES * (SITES - 1) // 2
    flows = squareform(rng.lognormal(size=pairs) * (rng.random(pairs) < 0.3))
    named = solvers(flows, squareform(pdist(rng.random((SITES, 2)))), rng)
    options = {"minimize": True, "key": lambda solution: solution.fun, "rng": seed}
    return [
        extreme_bandits.search(named, BUDGET, policy=policy, **options).value
        for policy in (AdaptiveHunter, EvenAllocation)
    ]


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 100
    costs = np.array([best_costs(seed) for seed in range(repeats)])
    best = costs.min(axis=1, keepdims=True)
    gap, wins = Measured.of(100 * (costs / best - 1)), np.sum(costs < costs[:, ::-1], axis=0)
    rows = zip(("AdaptiveHunter", "EvenAllocation"), wins.tolist(), *gap, strict=True)
    print(TextTable(("policy", "wins", "% above the better of the two", "±"), list(rows)))
