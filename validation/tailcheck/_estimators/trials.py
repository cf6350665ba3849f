"""Intervals on seeded samples, with their truths, and their widths beside the textbook's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from tailcheck._harness.check import Floats
from tailcheck._harness.sampling import attempt, draw, median, repeat
from tailstats import TailError
from tailstats.workers import Workers

Fitter: TypeAlias = Callable[..., Any]
Answers: TypeAlias = Sequence[tuple[Sequence[float], float | Sequence[float] | None]]
"""Estimates or intervals, each with its truth: a number, a range, or None if the law has none."""
Ask: TypeAlias = Callable[[Fitter, Floats, Any], Answers]

OWN, TEXTBOOK = "median width", "textbook's width"


def width(low: Floats, high: Floats) -> Floats:
    """Infinite where there is no interval, which says as little as an endless one."""
    with np.errstate(invalid="ignore"):
        return np.where(high - low >= 0, high - low, np.inf)


def holds(low: Floats, high: Floats, truths: Floats) -> Any:
    """Whether an interval meets the range along the last axis of `truths`."""
    return (low <= high) & (low <= truths.max(axis=-1)) & (truths.min(axis=-1) <= high)


def median_widths(own: Floats, textbook: Floats) -> dict[str, Any]:
    """Both on the samples where the textbook's is not NaN, if there are any."""
    if (both := ~np.isnan(textbook)).any():
        return {OWN: float(median(own[both])), TEXTBOOK: float(median(textbook[both]))}
    return {OWN: float(median(own.ravel())), TEXTBOOK: None}


def widths_in_words(rows: Mapping[str, Mapping[str, Any]]) -> str:
    """For a key number, from a row for each quantity."""

    def words(name: str, row: Mapping[str, Any]) -> str:
        other = "no textbook fit" if row[TEXTBOOK] is None else f"textbook {row[TEXTBOOK]:.3g}"
        return f"{name} {row[OWN]:.3g} ({other})".lstrip()

    return "median width " + ", ".join(words(name, row) for name, row in rows.items())


@dataclass(frozen=True)
class Trials:
    """Each array is laws by sizes by runs by questions. `truths` adds the two ends of a range."""

    laws: Sequence[Any]
    sizes: Sequence[int]
    seed: int
    low: Floats
    high: Floats
    truths: Floats
    asked: Any
    textbook: Floats  # its widths; NaN where it was not run, or had no answer

    def hits(self, where: Any, *, strict: bool = False) -> Any:
        """For the samples that were asked. If `strict`, only a range's first end is right."""
        truths = self.truths[..., :1] if strict else self.truths
        return holds(self.low, self.high, truths)[where][self.asked[where]]

    def widths(self, where: Any) -> dict[str, Any]:
        both = width(self.low, self.high), self.textbook
        return median_widths(*(one[where][self.asked[where]] for one in both))

    @property
    def method(self) -> str:
        if np.isnan(self.textbook).all():
            return "There is no textbook interval to compare the widths with."
        return (
            f"Both widths are medians over the first {_shared(self.low.shape[2])} samples of each "
            "law and size, less any on which the textbook's fit has no answer; - means it has none."
        )


def _shared(runs: int) -> int:
    return min(runs, max(3, runs // 10))  # paired widths need fewer samples than coverage does


def _numbers(ask: Ask, fit: Fitter, x: Floats, law: Any) -> list[list[float]]:
    return [
        [*ends[-2:], *np.broadcast_to(np.asarray(truth, float), 2), truth is not None]
        for ends, truth in ask(fit, x, law)
    ]


def _unless_refused(ask: Ask, fit: Fitter, x: Floats, law: Any) -> list[list[float]] | None:
    try:
        return _numbers(ask, fit, x, law)
    except TailError:
        return None


def _widths(ask: Ask, fit: Fitter, count: int, x: Floats, law: Any) -> Floats:
    low, high = attempt(_numbers, 5 * count, ask, fit, x, law).reshape(count, 5).T[:2]
    return np.where(np.isnan(low) | np.isnan(high), np.nan, width(low, high))


def run_trials(
    ask: Ask,
    fit: Fitter,
    textbook: Fitter | None,
    laws: Sequence[Any],
    sizes: Sequence[int],
    runs: int,
    seed: int,
    workers: Workers | None,
) -> Trials:
    """Run ``ask(fit, sample, law)``, and on the first few samples ask `textbook` too.

    A refusal misses every truth that the law has.
    """
    found = repeat(partial(_unless_refused, ask, fit), laws, sizes, runs, seed, workers)
    if found.ndim == 3:  # every sample was refused, so one more try shows why
        ask(fit, draw(laws[0], sizes[0], [seed, 0, sizes[0], 0]), laws[0])
    low, high, truths, known = found[..., 0], found[..., 1], found[..., 2:4], found[..., 4]
    asked = np.where(np.isnan(known), np.all(known != 0, axis=2, keepdims=True), known > 0)
    widths = np.full(low.shape, np.nan)
    if textbook:
        measure, few = partial(_widths, ask, textbook, low.shape[-1]), _shared(runs)
        widths[:, :, :few] = repeat(measure, laws, sizes, few, seed, workers)
    return Trials(laws, sizes, seed, low, high, truths, asked, widths)
