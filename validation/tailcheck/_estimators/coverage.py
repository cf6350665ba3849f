"""Do intervals hold the truth as often as they say?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tailcheck._harness.check import Check, Floats
from tailcheck._harness.figures import Lines
from tailcheck._harness.sampling import BINOMIAL_TEST, law_name, repeat, share_test, true_xi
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
    """Test that each of ``hits(sample, law)`` is true as often as its variant's "required"."""
    found = repeat(hits, laws, sizes, runs, seed, workers)
    rows = [
        {"law": law_name(law), "n": size, **variant, **share_test(cell, variant["required"])}
        for law, by_size in zip(laws, found, strict=True)
        for size, by_run in zip(sizes, by_size, strict=True)
        for variant, cell in zip(variants, by_run.T, strict=True)
    ]
    required = {variant["required"] for variant in variants}
    marks = {"required": min(required)} if len(required) == 1 else {}
    labels = [key for key in variants[0] if key != "required"]
    draw = Lines(
        rows, "n", "coverage", labels, marks=marks, bars=None if labels else ("low", "high")
    )
    method = f"{method} {runs:,} samples a row. {BINOMIAL_TEST}"
    return Check(name, claim, method, rows, draw, [row["p"] for row in rows], seed=seed)


def _holds(interval: Any, truth: Any, x: Floats, law: Any) -> list[bool]:
    low, high = interval(x)
    return [low <= truth(law) <= high]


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
        Takes a sample and returns the low and high ends.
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
    return coverage_check(
        f"coverage of {getattr(interval, '__name__', 'the interval')}",
        f"The interval holds the truth at least {100 * level:g}% of the time.",
        "Independent samples from each law.",
        partial(_holds, interval, truth),
        [{"required": level}],
        *(laws, sizes, runs, seed, workers),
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
