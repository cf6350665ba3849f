"""The numbers of a fit: its shape, its index, and the effects of any covariates."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tailstats._answers.curves import Curves
from tailstats._answers.model_curves import MaximaCurves, MovedCurves
from tailstats._answers.sample_curves import SampleCurves
from tailstats._answers.verdict import Verdict, judge, judge_by_index
from tailstats._base.durations import YEAR
from tailstats._base.estimate import Estimate, Interval, estimate_from, signed
from tailstats._base.types import Floats
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.classical import threshold_paths
from tailstats._models.default.families import CUT_OFF, POWER_LAW
from tailstats._models.default.posterior import Posterior
from tailstats._models.effects import Effect, Move, Regression
from tailstats._models.extrapolation import EVEN_LEVELS, TailModel, even_normals
from tailstats._models.maxima.model import MaximaModel
from tailstats._sample.calendar import Calendar
from tailstats._sample.observations import Tail


def _inverse(xi: float) -> float:
    return 1 / xi if xi > 0 else np.inf


@dataclass(frozen=True, repr=False, eq=False)
class FittedTail:
    """The numbers of a `TailFit`. Inside, the tail is always on the right."""

    xi: float
    xi_interval: Interval
    n: int
    k: int
    method: str
    tail: Tail
    confidence_level: float
    notes: tuple[str, ...]
    b: float | None
    # With covariates, the values as they would have been under average conditions
    prepared: PreparedSample
    recorded: PreparedSample
    lowest_used: float
    # The default method's, whatever `method` is; None for maxima, or where it cannot fit.
    posterior: Posterior | None
    # Values come from the first model, and intervals span those of all.
    models: tuple[TailModel | MaximaModel, ...]
    calendar: Calendar | None = None
    regression: Regression | None = None
    conditions: tuple[float, ...] | None = None

    @property
    def sign(self) -> int:
        # What turns a level from the inside into an answer
        return -1 if self.tail == "lower" else 1

    @property
    def of_maxima(self) -> bool:
        return isinstance(self.models[0], MaximaModel)

    @property
    def threshold(self) -> float:
        """The level at which the values that the method used begin."""
        return self.sign * float(self.move(np.array(self.lowest_used)))

    @property
    def alpha(self) -> float:
        """The exponent of the survival function, below any cut-off; infinite where ``xi <= 0``."""
        return _inverse(self.xi)

    @property
    def alpha_interval(self) -> Interval:
        """The interval for alpha."""
        return Interval(_inverse(self.xi_interval.high), _inverse(self.xi_interval.low))

    @property
    def extremal_index(self) -> float:
        """One over the mean size of a cluster of large values; 1 if no clustering was found."""
        return self.prepared.clustering.extremal_index

    @property
    def values_per_year(self) -> float | None:
        """How many values a whole year has; None if they have no times."""
        return None if self.calendar is None else float(f"{self.calendar.rate * YEAR:.12g}")

    @property
    def shapes(self) -> dict[str, float]:
        """The probability of each kind of tail, by the default method; empty for block maxima.

        The kinds are "power law", "cut-off power law", "lognormal-like", "exponential-like" and
        "bounded". Where there is a second component, it is the kind of the upper one.
        """
        return {} if self.posterior is None else dict(self.posterior.shapes)

    @cached_property
    def cutoff(self) -> Estimate | None:
        """The level at which the power law is cut off, if that is the likeliest shape."""
        if self.posterior is None or max(self.shapes, key=self.shapes.__getitem__) != CUT_OFF:
            return None
        cutoffs = self.move(self.posterior.cutoffs())
        return signed(estimate_from(cutoffs, self.confidence_level), self.sign)

    @cached_property
    def verdict(self) -> Verdict:
        """Whether the tail is "heavy" or "not heavy", or else "inconclusive".

        It is heavy if it is a power law, cut off or not, or if its levels surely grow faster than
        those of a tail with xi = 0.1. It is the default method's verdict for every `method`, since
        Hill's estimate is always positive.
        """
        if self.of_maxima:
            return judge_by_index(Estimate(self.xi, *self.xi_interval))
        if (posterior := self.posterior) is None:
            return "inconclusive"
        if self.models[-1] is posterior and self.regression is None:
            curves = self.curves[-1]
        else:
            curves = SampleCurves(self.prepared, self.confidence_level, posterior)
        return judge(self.prepared, curves, posterior.xi_quantile(0.025))

    @cached_property
    def effects(self) -> dict[str, Effect]:
        """The effect of each covariate, or of each category, with its intervals."""
        if self.regression is None:
            return {}
        found = {
            contrast.name: self.regression.effect(contrast, self.confidence_level)
            for contrast in self.regression.design.contrasts()
        }
        return {name: Effect(signed(e.location, self.sign), e.scale) for name, e in found.items()}

    def at(self, /, **covariates: Any) -> Self:
        """The fit under these conditions, with the doubt about the effects in its intervals.

        Give one value for each covariate. A number may lie outside the data by as much as the
        length of their range.
        """
        if self.regression is None:
            raise ValueError("this fit has no covariates; pass covariates= to the fit")
        return replace(self, conditions=self.regression.design.read(covariates))

    @cached_property
    def move(self) -> Move:
        # From average conditions to those asked for
        if self.regression is None or self.conditions is None:
            return Move(0.0, 0.0, 1.0)
        return self.regression.move(self.regression.design.row(self.conditions)).typical()

    def _curves_of(self, model: TailModel | MaximaModel, terms: Floats) -> Curves:
        if isinstance(model, MaximaModel):
            return MaximaCurves(self.prepared, self.confidence_level, model, terms)
        curves = SampleCurves(self.prepared, self.confidence_level, model)
        if self.regression is None:
            return curves
        return MovedCurves(curves, self.regression.move(terms), self.recorded)

    @cached_property
    def curves(self) -> list[Curves]:
        terms = np.empty(0)
        if self.regression is not None:
            if self.conditions is None:
                call = ", ".join(f"{name}=..." for name in self.regression.design.names)
                raise ValueError(f"the levels depend on the covariates; ask fit.at({call})")
            terms = self.regression.design.row(self.conditions)
        return [self._curves_of(model, terms) for model in self.models]

    @cached_property
    def estimates_against_k(self) -> dict[str, Floats]:
        """For Hill's method and one that allows any sign: a row of k, and a row of xi at each."""
        return {} if self.of_maxima else threshold_paths(self.prepared)

    @property
    def C(self) -> float:
        """The constant that goes with `alpha`; NaN where ``xi <= 0``."""
        law = self.models[0].power_law()
        if self.xi <= 0 or law.xi.size == 0:
            return np.nan
        distance, t, beyond = law.distance, law.t, self.prepared.hazard.t[-1:] + 1
        uncut = self.models[0] is self.posterior and self.shapes[POWER_LAW] > self.shapes[CUT_OFF]
        if uncut and self.prepared.bound == np.inf and self.regression is None:
            # Pass through the fitted curve just beyond the data, so that the two agree there.
            distance = distance + np.maximum(self.curves[0].level(beyond)[0] - law.level, 0)
            t = beyond
        with np.errstate(over="ignore"):
            return float(np.exp(np.median(self.alpha * np.log(distance * self.move.stretch) - t)))

    @property
    def C_interval(self) -> Interval:
        """The interval for C; from 0 to infinity unless xi is surely positive."""
        if self.xi_interval.low <= 0:
            return Interval(0.0, np.inf)
        ends = [self.C]
        for law in (model.power_law() for model in self.models):
            noise = even_normals(1)[: law.t.size] * self.prepared.t_spread(law.t)
            with np.errstate(over="ignore"):
                draws = np.exp(np.log(law.distance * self.move.stretch) / law.xi - law.t + noise)
            ends += estimate_from(draws, self.confidence_level)[1:]
        return Interval(min(ends), max(ends))

    def xi_draws(self) -> Floats:
        """Ascending, evenly spread draws of xi, from which fits are compared."""
        return np.sort(np.concatenate([model.xi_quantile(EVEN_LEVELS) for model in self.models]))

    def to_dict(self) -> dict[str, Any]:
        """The estimates, intervals and notes as plain Python values."""
        plain = ("n", "alpha", "xi", "C", "verdict", "method", "tail", "confidence_level")
        more = ("threshold", "k", "extremal_index", "values_per_year")
        intervals = ("alpha_interval", "xi_interval", "C_interval")
        effects = {
            name: {part: estimate._asdict() for part, estimate in effect._asdict().items()}
            for name, effect in self.effects.items()
        }
        return (
            {name: getattr(self, name) for name in plain + more}
            | {name: getattr(self, name)._asdict() for name in intervals}
            | {"shapes": self.shapes, "cutoff": self.cutoff and self.cutoff._asdict()}
            | {"effects": effects, "notes": list(self.notes)}
        )
