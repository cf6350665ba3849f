"""Several fits side by side: one sample by every method, or several samples by one."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from tailstats._answers.questions import Estimate, summarise_draws
from tailstats._base.text import TextTable, format_number
from tailstats._fitting.fit import fit
from tailstats._fitting.options import METHOD_NAMES, Options
from tailstats._fitting.pipeline import fit_prepared
from tailstats._models.extrapolation import DRAW_COUNT
from tailstats._report.result import TailFit


class FitTable(Mapping[Hashable, TailFit]):
    """Fits by name. It prints as a table, and shows as one in a notebook."""

    def __init__(self, fits: Mapping[Any, TailFit], remarks: Sequence[str] = ()) -> None:
        self._fits: dict[Hashable, TailFit] = dict(fits)
        self._given_remarks = remarks

    def __getitem__(self, name: Hashable) -> TailFit:
        return self._fits[name]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._fits)

    def __len__(self) -> int:
        return len(self._fits)

    def _remarks(self) -> Sequence[str]:
        return self._given_remarks

    def _table(self) -> TextTable:
        rows = [
            (str(name), f.n, f.k, f.xi, *f.xi_interval, f.alpha, f.verdict)
            for name, f in self.items()
        ]
        header = ("", "n", "k", "xi", "xi low", "xi high", "alpha", "verdict")
        return TextTable(header, rows, remarks=self._remarks())

    def to_dict(self) -> dict[Hashable, dict[str, Any]]:
        """Each fit as plain Python values."""
        return {name: result.to_dict() for name, result in self.items()}

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()


class Comparison(FitTable):
    """Fits of independent samples, and how sure it is that one tail is heavier than another."""

    def difference(self, first: Hashable, second: Hashable) -> Estimate:
        """The xi of `first` minus that of `second`, with its interval."""
        stride = DRAW_COUNT // 500
        one, other = (self[name].xi_draws()[stride // 2 :: stride] for name in (first, second))
        level = self[first].confidence_level
        _, low, high = summarise_draws(np.subtract.outer(one, other), level)
        value = self[first].xi - self[second].xi
        return Estimate(value, min(low, value), max(high, value))

    def probability_heavier(self, first: Hashable, second: Hashable) -> float:
        """The probability that `first` has the larger xi, counting a tie as a half."""
        one, other = self[first].xi_draws(), self[second].xi_draws()
        below = np.searchsorted(other, one, "left") + np.searchsorted(other, one, "right")
        return float(below.mean() / (2 * other.size))

    def _by_weight(self) -> list[Hashable]:
        return sorted(self, key=lambda name: -self[name].xi)

    @property
    def heaviest(self) -> Hashable | None:
        """The sample whose tail is surely heavier than every other, or None."""
        first, *others = self._by_weight()
        sure = others and all(self.difference(first, other).low > 0 for other in others)
        return first if sure else None

    def _remarks(self) -> Sequence[str]:
        names = self._by_weight()
        pairs = combinations(names, 2) if len(names) <= 3 else ((names[0], n) for n in names[1:])
        remarks = list(self._given_remarks)
        for first, second in pairs:
            value, low, high = map(format_number, self.difference(first, second))
            chance = np.clip(self.probability_heavier(first, second), 0.001, 0.999)
            remarks.append(
                f"{first} is heavier than {second} with probability {chance:.3g}: "
                f"xi differs by {value} ({low} to {high})."
            )
        if (heaviest := self.heaviest) is None:
            return [*remarks, "No tail is clearly the heaviest."]
        return [*remarks, f"The heaviest tail is that of {heaviest}."]


def compare(samples: Mapping[Any, Any] | Sequence[Any], **options: Any) -> Comparison:
    """Compare the tails of two or more independent samples.

    Parameters
    ----------
    samples : mapping or sequence
        Samples or finished fits, by name or by position.
    **options
        Passed to `fit`.

    Examples
    --------
    >>> from tailstats.laws import pareto
    >>> samples = {"api": pareto(1.2).rvs(3000, 0), "cache": pareto(3).rvs(3000, 1)}
    >>> compare(samples).heaviest
    'api'
    """
    fits = {}
    for name, x in samples.items() if hasattr(samples, "items") else enumerate(samples):
        try:
            fits[name] = x if isinstance(x, TailFit) else fit(x, **options)
        except ValueError as error:
            raise ValueError(f"sample {name!r}: {error}") from error
    if len(fits) < 2:
        raise ValueError(f"a comparison needs at least two samples, not {len(fits)}")
    return Comparison(fits)


def second_opinions(
    x: Any, *, k: int | None = None, threshold: float | None = None, **options: Any
) -> FitTable:
    """Fit a sample, or refit a finished fit's data, by every method.

    `k` or `threshold` applies to the classical methods, and the other options go to `fit`.
    A method that cannot use the data is named under the table, with its reason.
    """
    first = x if isinstance(x, TailFit) else fit(x, **options)
    b = options.get("b", first.b)
    posterior = first.posterior if b == first.b else None
    fits: dict[Hashable, TailFit] = {}
    remarks = []
    for method in METHOD_NAMES:
        place = (None, None) if method == "average" else (k, threshold)
        chosen = Options(first.confidence_level, method, b, *place)
        try:
            fits[method] = fit_prepared(first.prepared, chosen, first.tail, posterior)
        except ValueError as error:
            remarks.append(f"No {method} fit: {error}.")
    notes = dict.fromkeys(note for result in fits.values() for note in result.notes)
    return FitTable(fits, [*notes, *remarks])
