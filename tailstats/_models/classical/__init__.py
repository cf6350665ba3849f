"""Classical estimators, each of which fits one law above one threshold."""

from contextlib import suppress

import numpy as np

from tailstats._base.types import Floats
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.classical.count_ratio import CountRatioMethod
from tailstats._models.classical.hill import CorrectedHillMethod, HillMethod
from tailstats._models.classical.method import ThresholdMethod
from tailstats._models.classical.pareto_fits import LikelihoodMethod, MomentMethod

METHODS: dict[str, type[ThresholdMethod]] = {
    method.name: method
    for method in (
        CountRatioMethod,
        HillMethod,
        CorrectedHillMethod,
        MomentMethod,
        LikelihoodMethod,
    )
}


def threshold_paths(prepared: PreparedSample) -> dict[str, Floats]:
    # The likelihood is slow on large samples, where the moment estimate shows the same.
    second = LikelihoodMethod if prepared.sample.values.size <= 100_000 else MomentMethod
    paths = {}
    for method in (HillMethod, second):
        with suppress(ValueError):  # a method that cannot use these data has no path
            steps = method(prepared).path(fewest=15)
            paths[method.name] = np.transpose([(step.place.k, step.xi) for step in steps])
    return paths
