"""Put a fit into plain words: the shape, then the levels, then the exponent."""

import math

from tailstats._answers.questions import FittedTail
from tailstats._base.text import TextTable, format_number
from tailstats._models.default.families import BOUNDED, CUT_OFF, EXPONENTIAL, LOGNORMAL, POWER_LAW

TAIL_NAMES = {"right": "Right tail", "left": "Left tail (as -x)", "both": "Both tails (as |x|)"}

_SURE_OF_THE_SHAPE = 0.75
_MEANINGS = {
    POWER_LAW: "a power law: each step in rarity multiplies the level by the same factor",
    CUT_OFF: "a cut-off power law: it follows a power law and then falls away",
    LOGNORMAL: "lognormal-like: it keeps lightening, though slowly",
    EXPONENTIAL: "exponential-like, as Weibull, gamma and normal tails are",
    BOUNDED: "bounded: it heads for an upper limit",
}


def _chance(probability: float) -> str:
    return "over 0.99" if probability > 0.99 else f"{probability:.2f}"


def _shape(fit: FittedTail) -> str:
    if fit.prepared.ends_at_its_top:
        return f"The tail ends at {format_number(fit.prepared.bound)}."
    ranked = sorted(fit.shapes.items(), key=lambda item: -item[1])
    kind, chance = ranked[0]
    if chance >= _SURE_OF_THE_SHAPE:
        return f"The tail is {_MEANINGS.get(kind, kind)} (probability {_chance(chance)})."
    if (either := fit.shapes[POWER_LAW] + fit.shapes[CUT_OFF]) >= _SURE_OF_THE_SHAPE:
        return (
            f"The tail follows a power law (probability {_chance(either)}), and this sample cannot "
            f"tell whether it is cut off ({_chance(fit.shapes[CUT_OFF])})."
        )
    rivals = [f"{kind} ({_chance(chance)})" for kind, chance in ranked if chance >= 0.05]
    return f"This sample cannot tell the shape: {', '.join(rivals)}. The levels allow for each."


def _moments(fit: FittedTail) -> str:
    low, high = fit.alpha_interval
    if high <= 1:
        return "the mean is infinite"
    if low <= 1:
        return "the mean may be infinite"
    if low <= 2:
        return f"the mean is finite, and the variance {'is' if high <= 2 else 'may be'} infinite"
    return "the mean and the variance are finite"


def _lead(fit: FittedTail) -> list[str]:
    """What the numbers in the table mean."""
    own = fit.method == "average"
    sentences = [_shape(fit)] if own else []
    # Hill's estimate finds a power law in any data, so the default method must agree.
    power_law = fit.shapes.get(POWER_LAW, 0) >= _SURE_OF_THE_SHAPE
    if power_law and fit.xi_interval.low > 0 and fit.prepared.bound == math.inf:
        sentences.append(
            f"Far out, twice as large is {2 ** min(fit.alpha, 1000):.3g} times as rare. "
            f"If it goes on so, {_moments(fit)}."
        )
    return sentences


def describe(fit: FittedTail) -> TextTable:
    reach = 10 ** math.ceil(math.log10(fit.n))
    rows: list[tuple[object, ...]] = [
        (f"exceeded once in {m:,}", *fit.return_level(m)) for m in (reach // 10, reach * 10)
    ]
    rows.append((f"median maximum of the next {fit.n:,}", *fit.maximum_quantile(fit.n)))
    if fit.cutoff and fit.method == "average":
        rows.append(("cut-off", *fit.cutoff))
    rows.append(("xi = 1/alpha (extreme value index)", fit.xi, *fit.xi_interval))
    if fit.xi_interval.low > 0:
        low, high = fit.alpha_interval
        rows += [
            ("alpha (exponent of P(X > x))", fit.alpha, low, high),
            ("density exponent = alpha + 1", fit.alpha + 1, low + 1, high + 1),
            ("C in P(X > x) = C x^-alpha", fit.C, *fit.C_interval),
        ]
    percent, sample = f"{100 * fit.confidence_level:g}%", fit.prepared.sample
    method = f"Method: {fit.method}, on the {fit.k:,} values above {format_number(fit.threshold)}."
    if not sample.is_histogram:
        method += f" The largest value is {format_number(float(sample.values[-1]))}."
    title, remarks = f"{TAIL_NAMES[fit.tail]} of {fit.n:,} values", [method, *fit.notes]
    if fit.method == "average":
        title += f": {fit.verdict}"
    elif fit.shapes:
        remarks.append(f"The default method's own verdict is: {fit.verdict}. {_shape(fit)}")
    header = "", "estimate", f"{percent} low", f"{percent} high"
    return TextTable(header, rows, title, remarks, _lead(fit))
