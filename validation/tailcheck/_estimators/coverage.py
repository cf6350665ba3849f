"""Do intervals hold the truth as often as they say?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tailcheck._harness.check import Check, Floats
from tailcheck._harness.figures import Lines
from tailcheck._harness.power import on_shares, share_noticed
from tailcheck._harness.sampling import (
    BINOMIAL_TEST,
    attempt,
    draw,
    law_name,
    median,
    on_failures,
    repeat,
    share_test,
    true_xi,
)
from tailstats.workers import Workers


def coverage_check(
    name: str,
    claim: str,
    method: str,
    hits: Callable[[Floats, Any], Sequence[bool]],
    variants: Sequence[dict[str, Any]],
    laws: Sequence[Any],
    sizes: Sequence[int],
    runs: int,
    seed: int,
    workers: Workers | None,
) -> Check:
    """Test that each of ``hits(sample, law)`` is true as often as its variant's "required".

    Over all laws and sizes together, it must be true as often as its "on average", if it has one.
    """
    found = repeat(hits, laws, sizes, runs, seed, workers)
    return judged_coverage(name, claim, method, found, variants, laws, sizes, seed)


def judged_coverage(
    name: str,
    claim: str,
    method: str,
    found: Floats,
    variants: Sequence[dict[str, Any]],
    laws: Sequence[Any],
    sizes: Sequence[int],
    seed: int,
) -> Check:
    runs, pooled = found.shape[2], found.reshape(-1, len(variants))
    averages = [variant.get("on average", variant["required"]) for variant in variants]
    variants = [{k: v for k, v in variant.items() if k != "on average"} for variant in variants]
    rows = [
        {"law": law_name(law), "n": size, **variant, **share_test(cell, variant["required"])}
        for law, by_size in zip(laws, found, strict=True)
        for size, by_run in zip(sizes, by_size, strict=True)
        for variant, cell in zip(variants, by_run.T, strict=True)
    ]
    overall = [
        {"law": "all", "n": None, **variant, "required": average, **share_test(cell, average)}
        for variant, average, cell in zip(variants, averages, pooled.T, strict=True)
        if len(pooled) > runs or average > variant["required"]
    ]
    required = {variant["required"] for variant in variants}
    marks = {"required": min(required)} if len(required) == 1 else {}
    labels = [key for key in variants[0] if key != "required"]
    worst = min(rows, key=lambda row: row["coverage"] - row["required"])

    def notices(level: float) -> str:
        on_average = share_noticed(len(pooled), max(averages), level)
        in_a_row = on_shares(runs, max(required), level)
        return f"{in_a_row}, or {on_average:.2f} on average" if overall else in_a_row

    return Check(
        name,
        claim,
        f"{method} {runs:,} samples a row. {BINOMIAL_TEST}",
        rows + overall,
        Lines(rows, "n", "coverage", labels, marks=marks, bars=None if labels else ("low", "high")),
        [row["p"] for row in rows + overall],
        seed=seed,
        key=f"worst coverage {worst['coverage']:.2f}, for {worst['required']:g}",
        notices=notices,
    )


def _ends(interval: Callable[[Floats], Any], x: Floats, _: Any) -> Floats:
    return attempt(interval, 2, x)


def coverage(
    interval: Callable[[Floats], Sequence[float]],
    laws: Sequence[Any],
    sizes: Sequence[int] = (300, 3000),
    *,
    level: float = 0.95,
    truth: Callable[[Any], float] = true_xi,
    runs: int = 400,
    seed: int = 0,
    workers: Workers | None = None,
) -> Check:
    """Check that an interval of your own holds the truth with probability at least `level`.

    Parameters
    ----------
    interval : callable
        Takes a sample and returns the low and high ends. A failure counts as a miss.
    laws : sequence
        Laws from `tailstats.laws`, or anything with ``rvs``.
    sizes : sequence of int
    level : float
    truth : callable
        Takes a law and returns what the interval should hold; by default xi, which is 1/alpha.
    runs, seed : int
    workers : tailstats.workers.Workers, optional
    """
    if not 0 < level < 1:
        raise ValueError(f"level must be strictly between 0 and 1, not {level}")
    truths = np.reshape(list(map(truth, laws)), (-1, 1, 1))
    low, high = np.moveaxis(
        repeat(partial(_ends, interval), laws, sizes, runs, seed, workers), -1, 0
    )
    check = judged_coverage(
        f"coverage of {getattr(interval, '__name__', 'the interval')}",
        f"The interval holds the truth at least {100 * level:g}% of the time.",
        "Independent samples from each law.",
        ((low <= truths) & (truths <= high))[..., None].astype(float),
        [{"required": level}],
        *(laws, sizes, seed),
    )
    widths = np.where(np.isnan(low) | np.isnan(high), np.inf, high - low)
    by_row = [*median(widths).ravel(), median(widths.ravel())]
    return replace(
        check,
        rows=[row | {"median width": w} for row, w in zip(check.rows, by_row, strict=False)],
        key=f"{check.key}; median width {by_row[-1]:.3g}",
        caveats=on_failures(np.isnan(low) | np.isnan(high), interval, draw(laws[0], sizes[0])),
    )


@dataclass(frozen=True)
class Bursty:
    """A stream in which each draw from `law` lasts a geometric time.

    Each value is then multiplied by lognormal noise of spread `jitter`, which keeps the tail index.
    `isf` leaves that noise out.
    """

    law: Any
    mean_length: float = 5
    jitter: float = 0.001

    @property
    def name(self) -> str:
        return f"{self.law.name} in bursts of {self.mean_length:g} ± {self.jitter:.1%}"

    @property
    def alpha(self) -> float:
        return float(self.law.alpha)

    def isf(self, p: float) -> float:
        return float(self.law.isf(p))

    def rvs(self, size: int, random_state: np.random.Generator) -> Floats:
        burst = np.cumsum(random_state.random(size) < 1 / self.mean_length)
        levels = self.law.rvs(burst[-1] + 1, random_state)[burst]
        return np.asarray(levels * random_state.lognormal(0, self.jitter, size))
