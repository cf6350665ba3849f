"""The choices that turn evidence into a fit, checked before any data is read."""

from dataclasses import dataclass

from tailstats._arguments import at_least, finite
from tailstats._average import default_fit
from tailstats._classical import METHODS
from tailstats._evidence import Evidence
from tailstats._extrapolation import TailModel
from tailstats._forms import DEFAULT_B
from tailstats._observations import Tail, check_choice
from tailstats._outliers import far_tail
from tailstats._result import Interval, TailFit, Verdict

METHOD_NAMES = ("average", *METHODS)
_NOT_HEAVY_BELOW = 0.1


def _verdict(interval: Interval) -> Verdict:
    if interval.low > 0:
        return "heavy"
    return "not heavy" if interval.high < _NOT_HEAVY_BELOW else "inconclusive"


@dataclass(frozen=True)
class Options:
    confidence_level: float
    method: str
    b: float | None
    k: int | None
    threshold: float | None

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHOD_NAMES)
        if not 0.01 <= self.confidence_level <= 0.999:
            raise ValueError(
                f"confidence_level must be from 0.01 to 0.999, not {self.confidence_level:g}"
            )
        if self.b is not None:
            at_least("b", self.b, 0.05)
        if self.threshold is not None:
            finite("threshold", self.threshold)
        if self.k is not None and self.threshold is not None:
            raise ValueError("give k or threshold, not both")
        if self.method == "average" and (self.k, self.threshold) != (None, None):
            raise ValueError(
                "the default method has no single threshold; with k or threshold, "
                f"choose a method from {', '.join(map(repr, METHODS))}"
            )

    def _interval(self, xi: float, *models: TailModel) -> Interval:
        outside = (1 - self.confidence_level) / 2
        return Interval(
            min(xi, *(float(model.xi_quantile(outside)) for model in models)),
            max(xi, *(float(model.xi_quantile(1 - outside)) for model in models)),
        )

    def apply(self, evidence: Evidence, tail: Tail) -> TailFit:
        b = DEFAULT_B if self.b is None else self.b
        xi, threshold, averages = default_fit(evidence, b)
        k = evidence.sample.count_above(threshold)
        models: tuple[TailModel, ...] = averages
        notes = evidence.notes
        if far := far_tail(evidence):
            models += (far,)
            notes += (
                "The largest few values lie far beyond the tail of the rest: check that they are "
                "real. Estimates mostly describe the rest, and intervals allow for both.",
            )
        interval = self._interval(xi, *models)
        verdict = _verdict(interval)

        if self.method != "average":
            method = METHODS[self.method](evidence)
            if self.k is None and self.threshold is None:
                classical = method.choose(self.b)
                models = (classical, *models)
                notes += ("Intervals span the default method's too, to allow for threshold bias.",)
            else:
                given = self.threshold or 0.0
                classical = method.at_threshold(given) if self.k is None else method.at_k(self.k)
                models = (classical,)
                notes += ("Intervals assume that the model is exact above the given threshold.",)
            xi, (threshold, k, _) = float(classical.xi), classical.place
            interval = self._interval(xi, *models)

        return TailFit(
            xi=xi,
            xi_interval=interval,
            verdict=verdict,
            n=round(evidence.sample.size),
            threshold=float(threshold),
            k=round(k),
            method=self.method,
            tail=tail,
            confidence_level=self.confidence_level,
            notes=notes,
            _evidence=evidence,
            _models=models,
        )
