"""Classical estimators, each of which fits one law above one threshold."""

from tailstats._classical.count_ratio import CountRatioMethod
from tailstats._classical.hill import CorrectedHillMethod, HillMethod
from tailstats._classical.method import ThresholdMethod
from tailstats._classical.pareto_fits import LikelihoodMethod, MomentMethod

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
