"""Policies that spend a budget across sources to find the largest value."""

from extreme_bandits import problems
from extreme_bandits._arm import Arm
from extreme_bandits._index_policy import IndexPolicy
from extreme_bandits._policy import Policy
from extreme_bandits._replay import replay
from extreme_bandits._results import Measured, Outcome, Replay, Simulation
from extreme_bandits._saving import from_json
from extreme_bandits._search import Call, CallFailedWarning, SearchResult, search
from extreme_bandits._simulate import simulate
from extreme_bandits._workers import Workers
from extreme_bandits.policies.adaptive_hunter import AdaptiveHunter
from extreme_bandits.policies.even import EvenAllocation
from extreme_bandits.policies.extreme_hunter import ExtremeETC, ExtremeHunter
from extreme_bandits.policies.max_median import MaxMedian
from extreme_bandits.policies.qomax_sda import QoMaxSDA
from extreme_bandits.policies.threshold_ascent import ThresholdAscent
from extreme_bandits.policies.ucb import UCB

__all__ = [
    "UCB",
    "AdaptiveHunter",
    "Arm",
    "Call",
    "CallFailedWarning",
    "EvenAllocation",
    "ExtremeETC",
    "ExtremeHunter",
    "IndexPolicy",
    "MaxMedian",
    "Measured",
    "Outcome",
    "Policy",
    "QoMaxSDA",
    "Replay",
    "SearchResult",
    "Simulation",
    "ThresholdAscent",
    "Workers",
    "from_json",
    "problems",
    "replay",
    "search",
    "simulate",
]
