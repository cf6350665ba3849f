"""Turn what a user passes into checked floats, without changing what they passed."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np

from tailstats._base.arguments import at_least
from tailstats._base.types import Floats, Mask
from tailstats._base.values import column

Tail: TypeAlias = Literal["right", "left", "lower", "both"]
NanPolicy: TypeAlias = Literal["raise", "omit"]
LARGEST_VALUE = 1e300
LARGEST_COUNT = 1e15


@dataclass(frozen=True)
class Observations:
    """Finite values in their original order, turned so that the tail of interest is on the right.

    `values` is a private copy, and `rows` marks the rows of the input that they came from.
    """

    values: Floats
    counts: Floats | None
    censored: Mask | None
    importance: Floats | None
    omitted: int
    rows: Mask

    def taken(self, positions: Any) -> Self:
        columns = {
            name: getattr(self, name) for name in ("values", "counts", "censored", "importance")
        }
        return replace(self, **{k: v[positions] for k, v in columns.items() if v is not None})


def direction(tail: Tail) -> int:
    """The sign that turns recorded values so that the tail is on the right, and back."""
    return -1 if tail in ("left", "lower") else 1


def check_choice(name: str, value: str, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


def check_reading(tail: Tail, nan_policy: NanPolicy) -> None:
    check_choice("tail", tail, get_args(Tail))
    check_choice("nan_policy", nan_policy, ("raise", "omit"))


def _companion(name: str, data: Any, present: Mask) -> Floats:
    values = column(name, data, "biufO")
    if values.size != present.size:
        raise ValueError(f"{name} has {values.size:,} entries, but x has {present.size:,}")
    return values[present]


def checked_counts(name: str, counts: Floats, remedy: str = "") -> Floats:
    valid = (counts >= 0) & (counts == np.floor(counts))
    if not valid.all():
        raise ValueError(
            f"{name} say how often values were seen: they must be whole numbers from 0 up, "
            f"not {counts[~valid][0]:g}{remedy}"
        )
    if counts.sum() > LARGEST_COUNT:
        raise ValueError(f"{name} may add up to {LARGEST_COUNT:g} at most, not {counts.sum():g}")
    return counts


def _counts(weights: Any, present: Mask) -> Floats:
    remedy = "; for survey or importance weights, use sample_weights="
    return checked_counts("weights", _companion("weights", weights, present), remedy)


def _importance(sample_weights: Any, present: Mask) -> Floats:
    weights = at_least("sample_weights", _companion("sample_weights", sample_weights, present), 0)
    return np.asarray(weights / (weights.max(initial=0) or 1))


def _flags(censored: Any, present: Mask) -> Mask:
    flags = _companion("censored", censored, present)
    valid = np.isin(flags, (0, 1))
    if not valid.all():
        raise ValueError(f"censored must be true or false (1 or 0), not {flags[~valid][0]:g}")
    return flags.astype(bool)


def _check_magnitude(values: Floats) -> None:
    if max(values.max(initial=0), -values.min(initial=0)) <= LARGEST_VALUE:
        return
    count = np.count_nonzero(np.abs(values) > LARGEST_VALUE)
    raise ValueError(
        f"x holds {count:,} infinite value(s), or beyond {LARGEST_VALUE:g}. nan_policy='omit' does "
        "not drop them, since they may be the tail: remove them, or replace them with the limit "
        "of measurement and mark them as censored"
    )


def missing_codes(missing: Any) -> Floats:
    return column("missing", [] if missing is None else np.ravel(missing))


def coded(values: Floats, codes: Floats, single: bool) -> Mask:
    # In single precision, a code such as -999.9 is stored as the nearest float32.
    return np.isin(values, codes.astype(np.float32) if single else codes)


def observe(
    x: Any,
    tail: Tail,
    nan_policy: NanPolicy,
    *,
    weights: Any = None,
    censored: Any = None,
    sample_weights: Any = None,
    missing: Any = None,
) -> Observations:
    values, codes = column("x", x), missing_codes(missing)
    absent = np.isnan(values)
    masked = np.count_nonzero(x.mask) if np.ma.isMaskedArray(x) else 0
    unexplained = np.count_nonzero(absent) - masked
    if unexplained and nan_policy == "raise" and not np.isnan(codes).any():
        raise ValueError(
            f"x holds {unexplained:,} NaN or missing value(s); "
            "remove them, or pass nan_policy='omit' to leave them out"
        )
    if codes.size:
        absent |= coded(values, codes, np.asarray(x).dtype == np.float32)
    omitted = int(np.count_nonzero(absent))
    present = np.logical_not(absent, out=absent)
    counts = None if weights is None else _counts(weights, present)
    flags = None if censored is None else _flags(censored, present)
    importance = None if sample_weights is None else _importance(sample_weights, present)
    columns: list[Any] = [values[present] if omitted else values, counts, flags, importance]
    if weighings := [one > 0 for one in (counts, importance) if one is not None]:
        seen = np.logical_and.reduce(weighings)
        columns = [one if one is None else one[seen] for one in columns]
        present[present] = seen
    values, counts, flags, importance = columns
    _check_magnitude(values)
    if tail != "right":
        (np.abs if tail == "both" else np.negative)(values, out=values)
    return Observations(values, counts, flags, importance, omitted, present)


def oriented_bounds(bounds: Any, tail: Tail) -> tuple[float, float]:
    """Return `bounds` as the tail of interest sees them. None is no bound, on either side."""
    if bounds is None:
        return -np.inf, np.inf
    if np.shape(bounds) != (2,):
        raise ValueError(f"bounds must be a pair (low, high), not {bounds!r}")
    given = [
        default if end is None else end
        for end, default in zip(bounds, (-np.inf, np.inf), strict=True)
    ]
    low, high = (float(column("bounds", [end])[0]) for end in given)
    if not low < high:
        raise ValueError(f"bounds must be a pair (low, high) with low < high, not {bounds!r}")
    if tail == "both":
        return max(low, -high, 0), max(-low, high)
    return (low, high) if tail == "right" else (-high, -low)
