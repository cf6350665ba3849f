"""From a prepared sample to a result."""

from tailstats._answers.questions import Interval, Verdict
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._fitting.options import Options
from tailstats._models.classical import METHODS
from tailstats._models.default.average import default_fit
from tailstats._models.default.forms import DEFAULT_B
from tailstats._models.default.outliers import far_tail
from tailstats._models.extrapolation import TailModel
from tailstats._report.result import TailFit
from tailstats._sample.observations import Tail

_NOT_HEAVY_BELOW = 0.1


def _verdict(interval: Interval) -> Verdict:
    if interval.low > 0:
        return "heavy"
    return "not heavy" if interval.high < _NOT_HEAVY_BELOW else "inconclusive"


def _interval(options: Options, xi: float, *models: TailModel) -> Interval:
    outside = (1 - options.confidence_level) / 2
    return Interval(
        min(xi, *(float(model.xi_quantile(outside)) for model in models)),
        max(xi, *(float(model.xi_quantile(1 - outside)) for model in models)),
    )


def fit_prepared(prepared: PreparedSample, options: Options, tail: Tail) -> TailFit:
    b = DEFAULT_B if options.b is None else options.b
    xi, threshold, averages = default_fit(prepared, b)
    k = prepared.sample.count_above(threshold)
    models: tuple[TailModel, ...] = averages
    notes = prepared.notes
    if far := far_tail(prepared):
        models += (far,)
        notes += (
            "The largest few values lie far beyond the tail of the rest: check that they are "
            "real. Estimates mostly describe the rest, and intervals allow for both.",
        )
    interval = _interval(options, xi, *models)
    verdict = _verdict(interval)

    if options.method != "average":
        method = METHODS[options.method](prepared)
        if options.k is None and options.threshold is None:
            classical = method.choose(options.b)
            models = (classical, *models)
            notes += ("Intervals span the default method's too, to allow for threshold bias.",)
        else:
            given = options.threshold or 0.0
            classical = method.at_threshold(given) if options.k is None else method.at_k(options.k)
            models = (classical,)
            notes += ("Intervals assume that the model is exact above the given threshold.",)
        xi, (threshold, k, _) = float(classical.xi), classical.place
        interval = _interval(options, xi, *models)

    return TailFit(
        xi=xi,
        xi_interval=interval,
        verdict=verdict,
        n=round(prepared.sample.size),
        threshold=float(threshold),
        k=round(k),
        method=options.method,
        tail=tail,
        confidence_level=options.confidence_level,
        notes=notes,
        prepared=prepared,
        _models=models,
    )
