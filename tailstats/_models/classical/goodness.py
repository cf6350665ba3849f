"""Could the fitted law have given these values? A semi-parametric bootstrap of their distance."""

from contextlib import suppress
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from tailstats._base.errors import ArgumentError, QuestionError, TailError
from tailstats._law.body import Body
from tailstats._models.classical.distance import TailLaw
from tailstats._models.classical.method import Choice, ThresholdFit, ThresholdMethod
from tailstats._models.classical.synthetic import Population
from tailstats._sample.support import Support

_MOST_VALUES = 10**12  # beyond this, the width of the synthetic bins would show


class GoodnessOfFit(NamedTuple):
    """The Kolmogorov-Smirnov distance of a fit, and its p-value from `runs` synthetic samples."""

    statistic: float
    pvalue: float
    runs: int

    def __str__(self) -> str:
        return (
            f"Goodness of fit: p = {self.pvalue:.2g}, from {self.runs:,} synthetic samples "
            f"(Kolmogorov-Smirnov distance {self.statistic:.3g})."
        )


class Trial(NamedTuple):
    """What the test needs besides the body, in plain values that are saved with the fit."""

    choice: Choice
    tail: TailLaw
    k: float
    lattice: Support
    distance: float

    @classmethod
    def of(cls, method: ThresholdMethod, choice: Choice, found: ThresholdFit) -> Self | None:
        """None if values are censored other than by one cap, or the cells cannot be fitted."""
        ranges, lattice = method.sample.ranges, method.lattice
        if ranges.censored_from() > ranges.censored_from(ranges.values[-1]):
            return None
        if ranges.censored_from():
            lattice = lattice._replace(high=float(ranges.values[-1]))
        with suppress(TailError):
            tail = method.tail_law(found)
            return cls(
                choice, tail, float(ranges.count_above(tail.edge)), lattice, tail.distance(ranges)
            )
        return None

    def run(
        self, kind: type[ThresholdMethod], body: Body, n: int, runs: int, rng: Any
    ) -> GoodnessOfFit:
        from tqdm import trange

        if not isinstance(runs, Integral) or runs < 1:
            raise ArgumentError(f"runs must be a whole number from 1 up, not {runs!r}")
        if n > _MOST_VALUES:
            raise QuestionError(f"goodness of fit takes up to {_MOST_VALUES:,} values, not {n:,}")
        population = Population(n, body, self.tail, self.k / n, self.lattice)
        rng, distances = np.random.default_rng(rng), []
        for _ in trange(
            runs, desc="goodness of fit", unit="run", delay=2, leave=False, disable=None
        ):
            with suppress(TailError):  # the real sample could be fitted, so only such ones compare
                method = kind(sample := population.sample(rng))
                distances.append(method.tail_law(method.fit(self.choice)).distance(sample.ranges))
        if not distances:
            raise QuestionError(
                f"{kind.name} could fit none of {runs:,} synthetic sample(s); "
                "use more runs, or a lower threshold"
            )
        as_far = sum(distance >= self.distance * (1 - 1e-9) for distance in distances)
        return GoodnessOfFit(self.distance, (1 + as_far) / (1 + len(distances)), len(distances))
