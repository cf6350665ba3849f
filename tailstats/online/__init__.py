"""What a policy needs many times a run: a stream's largest values, and fast estimates from them."""

from tailstats.online._largest import Largest
from tailstats.online._outlook import Outlook, chances_to_beat, outlook, outlook_count
from tailstats.online._pareto import ParetoTail, hill_count, pareto_scale, pareto_tail
from tailstats.online._ranks import RANKS_READ, persistence, rank_credits

__all__ = [
    "RANKS_READ",
    "Largest",
    "Outlook",
    "ParetoTail",
    "chances_to_beat",
    "hill_count",
    "outlook",
    "outlook_count",
    "pareto_scale",
    "pareto_tail",
    "persistence",
    "rank_credits",
]
