"""The errors of h and of C on simulated samples, and how fast they shrink."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import tailstats
from tailcheck._harness.check import Floats
from tailcheck._harness.sampling import (
    attempt,
    draw,
    law_name,
    log_slope,
    on_failures,
    p_not_above_zero,
    repeat,
    true_xi,
)
from tailstats.workers import Workers

Estimator = Callable[[Floats, float], float]
RATE_TOLERANCE = 0.05
_HUGE = 1e100


def hill_at_rate(x: Floats, b: float) -> float:
    """ExtremeHunter's default estimate of 1/alpha."""
    k = tailstats.online.hill_count(x.size, int(np.count_nonzero(x > 0)), b)
    return float(tailstats.hill(x, k))


def estimates(estimator: Estimator, b: float, x: Floats, _: Any) -> tuple[float, float]:
    """The estimator's h, and equation (3) as it is printed."""
    (h,) = attempt(estimator, 1, x, b)
    with np.errstate(over="ignore"):
        return (h, tailstats.estimate_c(x, max(h, 0), b)) if np.isfinite(h) else (np.nan, np.nan)


def hunters_estimates(b: float, x: Floats, _: Any) -> tuple[float, float]:
    """What ExtremeHunter makes of an arm, from the rewards that it keeps."""
    kept = np.sort(x)[::-1][: 2 * tailstats.tail_count(x.size, b) + 2]
    tail = tailstats.online.pareto_tail(kept, x.size, b)
    return (np.nan, np.nan) if tail is None else (tail.h, tail.C * tail.scale ** (1 / tail.h))


def absolute_errors(found: Floats, law: Any) -> Floats:
    return np.asarray(np.nan_to_num(np.abs(found - [true_xi(law), law.C]), nan=_HUGE))


def smallest_constant(errors: Floats, unit_widths: Any, delta: float) -> float:
    """The least multiple of the widths that covers a share ``1 - delta`` in every row of errors."""
    needed = np.quantile(errors, 1 - delta, axis=-1, method="inverted_cdf")
    return float(np.max(needed / unit_widths))


class Errors(NamedTuple):
    """`found` holds sizes by runs by (h, C). `defects` say why it is no estimator at all."""

    law: Any
    b: float
    sizes: Sequence[int]
    found: Floats
    defects: list[str]

    def sizes_of(self, column: int) -> Floats:
        """C's error is taken in logs, where a few wild samples cannot set its mean."""
        if column == 0:
            return np.maximum(absolute_errors(self.found, self.law)[..., 0], 1 / _HUGE)
        ratios = np.nan_to_num(self.found[..., 1] / self.law.C).clip(1e-2, _HUGE)
        return np.asarray(np.maximum(np.abs(np.log(ratios)), 1 / _HUGE))

    def rate(self, column: int, two_sided: bool = False) -> dict[str, Any]:
        """Test the slope of the log mean error against that of the claimed rate."""
        errors, sizes = self.sizes_of(column), np.array(self.sizes, dtype=float)
        mean, spread = errors.mean(axis=1), errors.std(axis=1, ddof=1)
        slope, error = log_slope(
            sizes, mean, np.maximum(spread / mean, 1e-6) / errors.shape[1] ** 0.5
        )
        claimed = log_slope(sizes, sizes ** (-self.b / (2 * self.b + 1)) * np.log(sizes) ** column)[
            0
        ]
        gap = abs(slope - claimed) if two_sided else slope - claimed
        p_value = min(1, (1 + two_sided) * p_not_above_zero(gap - RATE_TOLERANCE, error))
        label = {"law": law_name(self.law), "b": self.b, "error of": "hC"[column]}
        return label | {"claimed": claimed, "slope": slope, "standard error": error, "p": p_value}


def simulated_errors(
    laws: Sequence[Any],
    sizes: Sequence[int],
    bs: Sequence[float],
    estimator: Estimator | None,
    runs: int,
    seed: int,
    workers: Workers | None,
) -> Iterator[Errors]:
    """For each b and law. With no `estimator`, the estimates are ExtremeHunter's own."""
    if len(set(sizes)) < 2:
        raise ValueError("a rate needs at least two sizes")
    list(map(true_xi, laws))  # fail before the runs
    for b in bs:
        measure = partial(estimates, estimator, b) if estimator else partial(hunters_estimates, b)
        for law, found in zip(laws, repeat(measure, laws, sizes, runs, seed, workers), strict=True):
            h = found[..., 0]
            defects = on_failures(np.isnan(h), estimator or hill_at_rate, draw(law, sizes[0]), b)
            if (np.ptp(h, axis=1) == 0).all():
                defects.append("Its estimate does not depend on the sample.")
            yield Errors(law, b, sizes, found, defects)
