"""Put a fit into plain words: the shape, then the levels, then the exponent."""

import math
from collections.abc import Sequence

from tailstats._answers.questions import Questions
from tailstats._base.text import TextTable, format_number
from tailstats._models.default.families import BOUNDED, CUT_OFF, EXPONENTIAL, LOGNORMAL, POWER_LAW
from tailstats._report.answers import Answer, answerable, usual_answers

TAIL_NAMES = {
    "right": "Right tail",
    "left": "Left tail (as -x)",
    "lower": "Lower tail",
    "both": "Both tails (as |x|)",
}

_SURE_OF_THE_SHAPE = 0.75
_MEANINGS = {
    POWER_LAW: "a power law: each step in rarity multiplies the level by the same factor",
    CUT_OFF: "a cut-off power law: it follows a power law and then falls away",
    LOGNORMAL: "lognormal-like: it keeps lightening, though slowly",
    EXPONENTIAL: "exponential-like, as Weibull, gamma and normal tails are",
    BOUNDED: "bounded: it heads for a limit",
}


def _chance(probability: float) -> str:
    return "over 0.99" if probability > 0.99 else f"{probability:.2f}"


def _shape_of_maxima(fit: Questions) -> str:
    if fit.xi_interval.low > 0:
        return f"The tail is {_MEANINGS[POWER_LAW]}."
    if fit.xi_interval.high < 0:
        return f"The tail is {_MEANINGS[BOUNDED]}."
    return "This record cannot tell a bounded tail from a power law. The levels allow for both."


def _shape(fit: Questions) -> str:
    if fit.of_maxima:
        return _shape_of_maxima(fit)
    if fit.prepared.ends_at_its_top:
        return f"The tail ends at {format_number(fit.sign * fit.prepared.bound)}."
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


def _moments(fit: Questions) -> str:
    low, high = fit.alpha_interval
    if high <= 1:
        return "the mean is infinite"
    if low <= 1:
        return "the mean may be infinite"
    if low <= 2:
        return f"the mean is finite, and the variance {'is' if high <= 2 else 'may be'} infinite"
    return "the mean and the variance are finite"


def shape_in_words(fit: Questions) -> list[str]:
    """What the numbers in the table mean."""
    own = fit.method == "average" or fit.of_maxima
    sentences = [_shape(fit)] if own else []
    # Hill's estimate finds a power law in any data, so the default method must agree.
    power_law = fit.shapes.get(POWER_LAW, 0) >= _SURE_OF_THE_SHAPE
    if power_law and fit.xi_interval.low > 0 and fit.prepared.bound == math.inf:
        sentences.append(
            f"Far out, twice as large is {2 ** min(fit.alpha, 1000):.3g} times as rare. "
            f"If it goes on so, {_moments(fit)}."
        )
    return sentences


def heading(fit: Questions) -> str:
    things = "values"
    if fit.of_maxima:
        things = "block minima" if fit.tail in ("left", "lower") else "block maxima"
    title = f"{TAIL_NAMES[fit.tail]} of {fit.n:,} {things}"
    return f"{title}: {fit.verdict}" if fit.method == "average" or fit.of_maxima else title


def conditions_in_words(fit: Questions) -> list[str]:
    if fit.regression is None:
        return []
    design = fit.regression.design
    if fit.conditions is None:
        return [
            f"The levels are for the last row, where {design.written(design.last)}. "
            "For other conditions, use fit.at(...), or --at."
        ]
    sentences = [f"The levels are for {design.written(fit.conditions)}."]
    if beyond := design.beyond_the_data(fit.conditions):
        sentences.append(f"{', '.join(beyond)} lies outside the data: the effects are carried on.")
    return sentences


def effect_rows(fit: Questions) -> list[Answer]:
    rows = []
    for name, effect in fit.effects.items():
        rows.append(Answer(f"{name}: added to the location", *effect.location))
        if effect.scale.low < effect.scale.high:
            percent = (100 * (factor - 1) for factor in effect.scale)
            rows.append(Answer(f"{name}: % added to the scale", *percent))
    return rows


def index_rows(fit: Questions) -> list[Answer]:
    rows = [Answer("cut-off", *fit.cutoff)] if fit.cutoff and fit.method == "average" else []
    rows.append(Answer("xi = 1/alpha (extreme value index)", fit.xi, *fit.xi_interval))
    if fit.xi_interval.low > 0:
        low, high = fit.alpha_interval
        rows += [
            Answer("alpha (exponent of P(X > x))", fit.alpha, low, high),
            Answer("density exponent = alpha + 1", fit.alpha + 1, low + 1, high + 1),
            Answer("C in P(X > x) = C x^-alpha", fit.C, *fit.C_interval),
        ]
    return rows


def method_in_words(fit: Questions) -> str:
    sample, (side, most) = (
        fit.recorded.sample,
        ("below", "lowest") if fit.sign < 0 else ("above", "largest"),
    )
    used = f"on the {fit.k:,} values {side} {format_number(fit.threshold)}"
    if fit.of_maxima:
        used = "with the generalised extreme value law"
    method = f"Method: {fit.method}, {used}."
    if not sample.is_histogram:
        method += f" The {most} value is {format_number(fit.sign * float(sample.values[-1]) + 0)}."
    return method


def notes(fit: Questions, answers: Sequence[Answer]) -> list[str]:
    """What was noticed in the data, and in these answers."""
    found, all_positive = list(fit.notes), fit.recorded.sample.values[-1] <= 0
    if fit.tail == "left" and all_positive:
        found.append("These levels are those of -x. For those of x itself, pass tail='lower'.")
    if fit.tail == "lower" and all_positive and any(answer.low < 0 for answer in answers):
        found.append("If no value can be negative, pass bounds=(0, None), or --bounds 0 inf.")
    if fit.method != "average" and fit.shapes:
        found.append(f"The default method's own verdict is: {fit.verdict}. {_shape(fit)}")
    return found


def header(fit: Questions) -> tuple[str, ...]:
    percent = f"{100 * fit.confidence_level:g}%"
    return "", "estimate", f"{percent} low", f"{percent} high"


def with_usual_answers(fit: Questions, asked: Sequence[Answer]) -> list[Answer]:
    questions = {answer.question for answer in asked}
    return [*asked, *(a for a in usual_answers(answerable(fit)) if a.question not in questions)]


def describe(fit: Questions, asked: Sequence[Answer] = ()) -> TextTable:
    """The `asked` answers come first."""
    lead, fit = shape_in_words(fit) + conditions_in_words(fit), answerable(fit)
    answers = with_usual_answers(fit, asked)
    rows = [*answers, *effect_rows(fit), *index_rows(fit)]
    return TextTable(
        header(fit), rows, heading(fit), [method_in_words(fit), *notes(fit, answers)], lead
    )
