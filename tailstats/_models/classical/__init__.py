"""Classical estimators, each of which fits one law above one threshold."""

from contextlib import suppress

import numpy as np

from tailstats._base.errors import MethodError, TooFewValuesError
from tailstats._base.types import Floats
from tailstats._law.body import Body
from tailstats._models.classical.clauset import ClausetMethod
from tailstats._models.classical.count_ratio import CountRatioMethod
from tailstats._models.classical.hill import CorrectedHillMethod, HillMethod
from tailstats._models.classical.method import ThresholdMethod
from tailstats._models.classical.pareto_fits import LikelihoodMethod, MomentMethod
from tailstats._sample.hazard import empirical_hazard
from tailstats._sample.ranges import Ranges
from tailstats._sample.sample import Sample

METHODS: dict[str, type[ThresholdMethod]] = {
    method.name: method
    for method in (
        CountRatioMethod,
        HillMethod,
        CorrectedHillMethod,
        MomentMethod,
        LikelihoodMethod,
        ClausetMethod,
    )
}


def threshold_paths(body: Body, n: int) -> dict[str, Floats]:
    """For Hill's method and the likelihood, a row of k and a row of xi, from a sample's digest."""
    above = np.append(np.round(n * np.exp(-body.t) - 0.5).clip(1), 0)
    counts, middles = -np.diff(above), body.levels + np.append(np.diff(body.levels), 0) / 2
    ranges = Ranges.of(middles[counts > 0], counts[counts > 0])
    if counts[-1] > 1:  # the record ends in censored values
        ranges = ranges.censored_at_the_top()
    paths = {}
    for method in (HillMethod, LikelihoodMethod):
        with suppress(MethodError, TooFewValuesError):  # then it has no path
            steps = method(Sample(ranges, empirical_hazard(ranges))).path()
            paths[method.name] = np.transpose([(step.threshold.k, step.xi) for step in steps])
    return paths
