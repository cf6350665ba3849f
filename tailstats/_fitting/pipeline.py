"""From a prepared sample to a result."""

from contextlib import suppress

from tailstats._base.estimate import Interval
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._fitting.options import Options
from tailstats._models.classical import METHODS
from tailstats._models.default.constants import DEFAULT_B
from tailstats._models.default.posterior import Posterior
from tailstats._models.extrapolation import TailModel
from tailstats._report.result import TailFit
from tailstats._sample.observations import Tail


def _default_if_possible(prepared: PreparedSample, b: float | None) -> Posterior | None:
    """The default method's fit, or None where it has too little to go on."""
    with suppress(ValueError):
        return Posterior(prepared, b or DEFAULT_B)
    return None


def fit_prepared(
    prepared: PreparedSample, options: Options, tail: Tail, posterior: Posterior | None = None
) -> TailFit:
    """`posterior` is the default method's, if it is already at hand."""
    models: tuple[TailModel, ...]
    notes, k, given = prepared.notes, options.k, options.threshold
    if given is not None and tail == "lower":
        given = -given
    if options.method == "average":
        posterior = posterior or Posterior(prepared, options.b or DEFAULT_B)
        models, xi, threshold = (posterior,), posterior.xi, posterior.bins.base
        used = prepared.sample.count_above(threshold)
    else:
        method = METHODS[options.method](prepared)
        if k is None and given is None:
            posterior = posterior or Posterior(prepared, options.b or DEFAULT_B)
            classical = method.choose(options.b)
            models = classical, posterior
            notes += ("Intervals span the default method's too, to allow for threshold bias.",)
        else:
            classical = method.at_threshold(given or 0.0) if k is None else method.at_k(k)
            models, posterior = (classical,), posterior or _default_if_possible(prepared, options.b)
            notes += ("Intervals assume that the model is exact above the given threshold.",)
        xi, (threshold, used, _) = classical.xi, classical.place

    outside = (1 - options.confidence_level) / 2
    ends = [xi, *(model.xi_quantile(level) for model in models for level in (outside, 1 - outside))]
    return TailFit(
        xi=float(xi),
        xi_interval=Interval(float(min(ends)), float(max(ends))),
        n=round(prepared.sample.size),
        lowest_used=float(threshold),
        k=round(used),
        method=options.method,
        tail=tail,
        confidence_level=options.confidence_level,
        notes=notes,
        b=options.b,
        prepared=prepared,
        recorded=prepared,
        posterior=posterior,
        models=models,
    )
