"""The widths B1 and B2: the constants that they need, their rate, and all times at once."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

import tailstats
from tailcheck._harness.check import Check, Floats
from tailcheck._harness.figures import Lines
from tailcheck._harness.sampling import (
    BINOMIAL_TEST,
    law_name,
    log_slope,
    p_not_above_zero,
    repeat,
    share_test,
    true_xi,
)
from tailstats.workers import Workers

Estimator = Callable[[Floats, float], float]
PILOT_SLACK = 1.35
_RATE_TOLERANCE = 0.05


class _Width(NamedTuple):
    formula: Callable[..., Any]
    constant: str
    bounds: str


_WIDTHS = {
    "B1": _Width(tailstats.b1_width, "D", "|h - 1/α|"),
    "B2": _Width(tailstats.b2_width, "E", "|Ĉ - C|"),
}


def hill_at_rate(x: Floats, b: float) -> float:
    """ExtremeHunter's default estimate of 1/alpha."""
    k = tailstats.online.hill_count(x.size, int(np.count_nonzero(x > 0)), b)
    return float(tailstats.hill(x, k))


def estimates(estimator: Estimator, b: float, x: Floats, _: Any) -> tuple[float, float]:
    h = estimator(x, b)
    return h, tailstats.estimate_c(x, h, b)


def absolute_errors(found: Floats, law: Any) -> Floats:
    return np.asarray(np.abs(found - [true_xi(law), law.C]))


def smallest_constant(errors: Floats, unit_widths: Any, delta: float) -> float:
    """The least multiple of the widths that covers a share ``1 - delta`` in every row of errors."""
    needed = np.quantile(errors, 1 - delta, axis=-1, method="inverted_cdf")
    return float(np.max(needed / unit_widths))


def _errors(
    laws: Sequence[Any], sizes: Sequence[int], bs: Sequence[float], estimator: Estimator, *run: Any
) -> Iterator[tuple[Any, float, Floats]]:
    """Yield each law and b with its errors, as sizes by runs by (h, C)."""
    for b in bs:
        found = repeat(partial(estimates, estimator, b), laws, sizes, *run)
        for law, by_size in zip(laws, found, strict=True):
            yield law, b, absolute_errors(by_size, law)


def width_coverage(
    which: Literal["B1", "B2"],
    laws: Sequence[Any],
    sizes: Sequence[int],
    *,
    deltas: Sequence[float] = (0.2, 0.05),
    bs: Sequence[float] = (0.5, 1),
    estimator: Estimator = tailstats.carpentier_kim,
    scale: float = 1,
    runs: int = 400,
    seed: int = 0,
    workers: Workers | None = None,
) -> Check:
    """Check that one constant makes a width cover at every size, and report the smallest that does.

    ``estimator(x, b)`` returns h. `scale` multiplies the widths, to see what narrower ones do.
    """
    (width, constant, bounds), column = _WIDTHS[which], list(_WIDTHS).index(which)
    rows, pilot = [], runs // 2
    for law, b, both in _errors(laws, sizes, bs, estimator, runs, seed, workers):
        errors = both[..., column]
        chosen = PILOT_SLACK * max(
            smallest_constant(errors[:2, :pilot], width(sizes[:2], delta, b), delta)
            for delta in deltas
        )
        for delta, (size, cell) in product(deltas, zip(sizes, errors, strict=True)):
            unit = width(size, delta, b)
            rows.append(
                {"law": law_name(law), "b": b, "δ": delta, "T": size}
                | {f"smallest {constant}": smallest_constant(cell, unit, delta)}
                | {f"pilot {constant}": chosen}
                | share_test(cell[pilot:] <= scale * chosen * unit, 1 - delta)
            )
    shown = [row for row in rows if row["δ"] == min(deltas)]
    return Check(
        f"coverage of {which}",
        f"For each law there is a constant {constant}, the same for all T and δ, with which "
        f"{which} bounds {bounds} with probability 1 - δ.",
        f"h is {estimator.__name__}. The paper gives no {constant}, so a pilot of {pilot:,} "
        f"samples at the two smallest sizes chooses it, with a margin of {PILOT_SLACK}. Others "
        f"test it at every size. {BINOMIAL_TEST} The figure is for δ = {min(deltas):g}.",
        rows,
        Lines(shown, "T", f"smallest {constant}", ["b"], log_y=True),
        [row["p"] for row in rows],
        seed=seed,
    )


def error_rate(
    laws: Sequence[Any],
    sizes: Sequence[int],
    *,
    bs: Sequence[float] = (0.5, 1),
    estimator: Estimator = hill_at_rate,
    runs: int = 400,
    seed: int = 0,
    workers: Workers | None = None,
) -> Check:
    """Check that the error of h shrinks like ``T^(-b/(2b+1))``."""
    rows: list[dict[str, Any]] = []
    points = []
    for law, b, errors in _errors(laws, sizes, bs, estimator, runs, seed, workers):
        mean, spread = errors[..., 0].mean(axis=1), errors[..., 0].std(axis=1, ddof=1)
        slope, error = log_slope(sizes, mean, spread / mean / np.sqrt(runs))
        rate, label = -b / (2 * b + 1), {"law": law_name(law), "b": b}
        p_value = min(1, 2 * p_not_above_zero(abs(slope - rate) - _RATE_TOLERANCE, error))
        rows.append(label | {"claimed": rate, "slope": slope, "error": error, "p": p_value})
        points += [label | {"T": t, "mean |h - 1/α|": m} for t, m in zip(sizes, mean, strict=True)]
    return Check(
        "coverage rate of B1",
        "The error of h shrinks like T^(-b/(2b+1)).",
        f"h is {estimator.__name__}, over {runs:,} samples a size. The slope of log mean error on "
        f"log T is fitted by weighted least squares, and tested to lie within {_RATE_TOLERANCE}.",
        rows,
        Lines(points, "T", "mean |h - 1/α|", ["b"], log_y=True),
        [row["p"] for row in rows],
        seed=seed,
    )


def _worst_over_time(first: int, deltas: Sequence[float], x: Floats, law: Any) -> list[Any]:
    """Return errors over unit widths: at the first time, and at the worst time for each delta."""
    errors = absolute_errors(np.transpose(tailstats.running_estimates(x, first)), law)
    times = np.arange(first, x.size + 1)
    ratios = [
        errors / np.transpose([width.formula(times, delta) for width in _WIDTHS.values()])
        for delta in deltas
    ]
    return [ratios[0][0], *(ratio.max(axis=0) for ratio in ratios)]


def anytime_coverage(
    laws: Sequence[Any],
    horizons: Sequence[int],
    *,
    delta: float = 0.05,
    first: int = 300,
    scale: float = 1,
    runs: int = 400,
    seed: int = 0,
    workers: Workers | None = None,
) -> Check:
    """Check that B1 and B2 hold at all times at once, which is the event that the bandit needs."""
    rows = []
    for horizon in horizons:
        measure = partial(_worst_over_time, first, (delta, delta / (2 * horizon)))
        found = repeat(measure, laws, [horizon], runs, seed, workers)[:, 0]
        for law, by_run in zip(laws, found, strict=True):
            at_first, plain, united = by_run.swapaxes(0, 1)
            constants = PILOT_SLACK * np.quantile(at_first[: runs // 2], 1 - delta, axis=0)
            needed = np.quantile(plain, 1 - delta, axis=0)
            fresh = slice(runs // 2, None)
            rows.append(
                {
                    "law": law_name(law),
                    "n": horizon,
                    "pilot D": constants[0],
                    "pilot E": constants[1],
                }
                | {"D for all times": needed[0], "E for all times": needed[1]}
                | {"without the union bound": (plain[fresh] <= constants).all(axis=1).mean()}
                | share_test((united[fresh] <= scale * constants).all(axis=1), 1 - delta)
            )
    points = [
        {"law": row["law"], "n": row["n"], "widths": label, "coverage": row[key]}
        for row in rows
        for label, key in (("at δ/(2n)", "coverage"), ("at δ", "without the union bound"))
    ]
    return Check(
        "coverage of B1 and B2 at all times",
        f"With widths at δ/(2n), as in Step 1 of the analysis, B1 and B2 hold together at every T "
        f"from {first} to n with probability 1 - δ, for δ = {delta:g}.",
        f"h is Hill's at b = 1. A pilot of {runs // 2:,} streams chooses D and E for the one time "
        f"T = {first}, with a margin of {PILOT_SLACK}, and others test them. {BINOMIAL_TEST} "
        "The table also gives the constants that would do without the union bound.",
        rows,
        Lines(points, "n", "coverage", ["widths"], marks={"required": 1 - delta}),
        [row["p"] for row in rows],
        seed=seed,
    )
