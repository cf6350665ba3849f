"""The widths B1 and B2: the constants that they need, their rate, and all times at once."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

import tailstats
from tailcheck._harness.check import Check, Floats
from tailcheck._harness.figures import Lines
from tailcheck._harness.power import gap_noticed, on_shares
from tailcheck._harness.sampling import BINOMIAL_TEST, law_name, repeat, share_test
from tailcheck._paper.errors import (
    RATE_TOLERANCE,
    Errors,
    Estimator,
    absolute_errors,
    hill_at_rate,
    simulated_errors,
    smallest_constant,
)
from tailstats.workers import Workers

PILOT_SLACK = 1.35
_EXPONENT_TOLERANCE = 1e-6


class _Width(NamedTuple):
    formula: Callable[..., Any]
    constant: str
    bounds: str


_WIDTHS = {
    "B1": _Width(tailstats.b1_width, "D", "|h - 1/α|"),
    "B2": _Width(tailstats.b2_width, "E", "|Ĉ - C|"),
}


def _defects(simulated: Sequence[Errors]) -> list[str]:
    return next((one.defects for one in simulated if one.defects), [])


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
    simulated = list(simulated_errors(laws, sizes, bs, estimator, runs, seed, workers))
    for law, b, _, found, _ in simulated:
        errors = absolute_errors(found, law)[..., column]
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
    # A pilot can absorb any error that stays put, so the errors must also shrink.
    slopes, defects = [one.rate(column) for one in simulated], _defects(simulated)
    stuck = [
        f"On {r['law']} at b = {r['b']:g}, the error shrinks too slowly."
        for r in slopes
        if r["p"] < 1e-4
    ]
    shown = [row for row in rows if row["δ"] == min(deltas)]
    return Check(
        f"coverage of {which}",
        f"For each law there is a constant {constant}, the same for all T and δ, with which "
        f"{which} bounds {bounds} with probability 1 - δ.",
        f"h is {getattr(estimator, '__name__', 'given')}. "
        f"The paper gives no {constant}, so a pilot of {pilot:,} "
        f"samples at the two smallest sizes chooses it, with a margin of {PILOT_SLACK}. Others "
        f"test it at every size. {BINOMIAL_TEST} A z test checks that the error shrinks "
        f"as claimed. The figure is for δ = {min(deltas):g}.",
        rows,
        Lines(shown, "T", f"smallest {constant}", ["b"], log_y=True),
        [row["p"] for row in rows + slopes],
        within_tolerance=not defects,
        seed=seed,
        key=f"largest {constant} needed {max(row[f'smallest {constant}'] for row in rows):.3g}",
        notices=partial(on_shares, runs - pilot, 1 - min(deltas)),
        caveats=defects + stuck,
    )


def error_rate(
    laws: Sequence[Any],
    sizes: Sequence[int],
    *,
    bs: Sequence[float] = (0.5, 1),
    estimator: Estimator | None = hill_at_rate,
    runs: int = 400,
    seed: int = 0,
    workers: Workers | None = None,
) -> Check:
    """Check that the errors of h and of C shrink to 0 at the claimed rates.

    ``estimator(x, b)`` returns h, which goes into equation (3). With None, both estimates are those
    that ExtremeHunter makes, with its rescaled (3).
    """
    simulated = list(simulated_errors(laws, sizes, bs, estimator, runs, seed, workers))
    rows = [one.rate(column, two_sided=column == 0) for one in simulated for column in (0, 1)]
    means = (one.sizes_of(column).mean(axis=1) for one in simulated for column in (0, 1))
    points = [
        row | {"T": size, "mean error": error}
        for row, errors in zip(rows, means, strict=True)
        for size, error in zip(sizes, errors, strict=True)
    ]
    excess = max(row["slope"] - row["claimed"] for row in rows)
    noise = max(row["standard error"] for row in rows)
    whose = (
        "ExtremeHunter's"
        if estimator is None
        else f"{getattr(estimator, '__name__', 'the estimator')} and (3)"
    )
    return Check(
        f"rates of the errors of h and C: {whose}",
        "The error of h shrinks like T^(-b/(2b+1)), and that of C at least like log(T) times that.",
        f"{runs:,} samples a size. The slope of log mean error on log T is fitted by weighted "
        f"least squares, and a z test allows it {RATE_TOLERANCE} from the claim. C's error is in "
        "logs.",
        rows,
        Lines(points, "T", "mean error", ["b", "error of"], log_y=True),
        [row["p"] for row in rows],
        within_tolerance=not _defects(simulated),
        seed=seed,
        key=f"slopes at most {excess:.2f} above the claim",
        notices=lambda level: (
            f"a slope that is out by {RATE_TOLERANCE + gap_noticed(noise, level):.2f}"
        ),
        caveats=_defects(simulated),
    )


def width_rates(bs: Sequence[float] = (0.25, 0.5, 1, 2)) -> Check:
    """Check that B1 and B2 shrink at the rates of the errors, neither faster nor more slowly."""
    size, delta = (
        a.ravel() for a in np.meshgrid(np.geomspace(10, 1e12, 12), np.geomspace(1e-12, 0.3, 6))
    )
    factors = {
        "T": size,
        "log T": np.log(size),
        "log(1/δ)": -np.log(delta),
        "log(T/δ)": np.log(size / delta),
    }
    design = np.column_stack([np.ones(size.size), *map(np.log, factors.values())])
    rows: list[dict[str, Any]] = []
    for (name, width), b in product(_WIDTHS.items(), bs):
        claimed = [-b / (2 * b + 1), *((0, 0.5, 0) if name == "B1" else (1, 0, 0.5))]
        powers = np.linalg.lstsq(design, np.log(width.formula(size, delta, b)))[0][1:]
        found = {f"power of {key}": round(p, 9) + 0 for key, p in zip(factors, powers, strict=True)}
        rows.append({"law": name, "b": b, **found, "miss": np.abs(powers - claimed).max()})
    worst = max(row["miss"] for row in rows)
    return Check(
        "rates of B1 and B2",
        "Both go as T^(-b/(2b+1)): B1 times sqrt(log(1/δ)), and B2 times log(T) sqrt(log(T/δ)).",
        "The power of each factor is fitted to the widths, on a grid of T and δ. A width that is "
        "too large still covers, so only this check can see one.",
        rows,
        Lines(rows, "b", "power of T"),
        within_tolerance=bool(worst < _EXPONENT_TOLERANCE),
        key=f"powers within {worst:.0e}",
        notices=f"a power that is out by {_EXPONENT_TOLERANCE:g}",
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
        key=f"worst coverage {min(row['coverage'] for row in rows):.2f}, for {1 - delta:g}",
        notices=partial(on_shares, runs - runs // 2, 1 - delta),
    )
