"""Repeat a measurement on seeded samples, and test what comes out."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import stats

from tailcheck._harness.check import Floats
from tailstats.workers import Workers

BINOMIAL_TEST = "Each row is a one-sided exact binomial test; low and high bound the share at 95%."
_RUNS_PER_TASK = 25


def law_name(law: Any) -> str:
    return str(getattr(law, "name", type(law).__name__))


def true_xi(law: Any) -> float:
    return float(1 / law.alpha)


def _batch(
    measure: Callable[..., Any], law: Any, size: int, seed: list[int], runs: range
) -> list[Any]:
    samples = (law.rvs(size=size, random_state=np.random.default_rng([*seed, run])) for run in runs)
    return [measure(sample, law) for sample in samples]


def repeat(
    measure: Callable[[Floats, Any], Any],
    laws: Sequence[Any],
    sizes: Sequence[int],
    runs: int,
    seed: int,
    workers: Workers | None,
) -> Floats:
    """Return ``measure(sample, law)`` as an array of laws by sizes by runs."""
    if not (len(laws) and len(sizes) and runs >= 2):
        raise ValueError("a check needs at least one law, one size and two runs")
    tasks = [
        (measure, law, size, [seed, number, size], range(start, min(start + _RUNS_PER_TASK, runs)))
        for number, law in enumerate(laws)
        for size in sizes
        for start in range(0, runs, _RUNS_PER_TASK)
    ]
    batches = (workers or Workers()).map(_batch, tasks)
    found = np.array([one for batch in batches for one in batch], dtype=float)
    return found.reshape(len(laws), len(sizes), runs, *found.shape[1:])


def share_test(hits: Any, required: float) -> dict[str, float]:
    """Return the share of hits, its 95% interval, and the p-value of "at least `required`"."""
    from statsmodels.stats.proportion import binom_test, proportion_confint

    count, runs = int(np.sum(hits)), len(hits)
    low, high = proportion_confint(count, runs, method="beta")
    p_value = binom_test(count, runs, required, alternative="smaller")
    return {"coverage": count / runs, "low": float(low), "high": float(high), "p": float(p_value)}


def log_slope(x: Any, y: Any, log_errors: Any = None) -> tuple[float, float]:
    """Return the slope of log y on log x and, if the errors of log y are given, its own."""
    from statsmodels.regression.linear_model import WLS

    design = np.column_stack([np.ones(len(x)), np.log(x)])
    weights = 1.0 if log_errors is None else np.asarray(log_errors) ** -2.0
    fitted = WLS(np.log(y), design, weights).fit(cov_type="fixed scale")
    return float(fitted.params[1]), float(fitted.bse[1])


def p_not_above_zero(value: float, error: float) -> float:
    """The one-sided normal p-value for "the true value is at most 0"."""
    return float(stats.norm.sf(value / max(error, 1e-300)))
