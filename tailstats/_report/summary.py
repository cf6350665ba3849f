"""Put a fit into plain words."""

import math

from tailstats._answers.questions import FittedTail
from tailstats._base.text import TextTable

TAIL_NAMES = {"right": "Right tail", "left": "Left tail (as -x)", "both": "Both tails (as |x|)"}


def _meaning(fit: FittedTail) -> str:
    if fit.verdict == "not heavy":
        return "The tail is not heavy: it thins out about as fast as an exponential, or faster."
    if fit.verdict == "inconclusive":
        return "These data cannot tell a heavy tail from a light one. Plan with the intervals."
    low, high = fit.alpha_interval
    if high <= 1:
        moments = "The mean is infinite."
    elif low <= 1:
        moments = "The mean may be infinite."
    elif low <= 2:
        moments = (
            f"The mean is finite, and the variance {'is' if high <= 2 else 'may be'} infinite."
        )
    else:
        moments = "The mean and the variance are finite."
    rarity = 2 ** min(fit.alpha, 1000)
    return f"The tail is heavy: far out, twice as large is {rarity:.3g} times as rare. {moments}"


def describe(fit: FittedTail) -> TextTable:
    low, high = fit.alpha_interval
    rows: list[tuple[object, ...]] = [
        ("xi = 1/alpha (extreme value index)", fit.xi, *fit.xi_interval)
    ]
    if fit.verdict != "not heavy":
        rows += [
            ("alpha (exponent of P(X > x))", fit.alpha, low, high),
            ("density exponent = alpha + 1", fit.alpha + 1, low + 1, high + 1),
        ]
    if fit.verdict == "heavy":
        rows.append(("C in P(X > x) = C x^-alpha", fit.C, *fit.C_interval))
    reach = 10 ** math.ceil(math.log10(fit.n))
    rows += [(f"exceeded once in {m:,}", *fit.return_level(m)) for m in (reach // 10, reach * 10)]
    rows.append((f"median maximum of the next {fit.n:,}", *fit.maximum_quantile(fit.n)))
    percent = f"{100 * fit.confidence_level:g}%"
    method = (
        f"Method: {fit.method}, on the {fit.k:,} values above {fit.threshold:.4g}. "
        f"The largest value is {fit.prepared.sample.values[-1]:.4g}."
    )
    return TextTable(
        ("", "estimate", f"{percent} low", f"{percent} high"),
        rows,
        f"{TAIL_NAMES[fit.tail]} of {fit.n:,} values: {fit.verdict}",
        (_meaning(fit), method, *fit.notes),
    )
