"""Turn what a user passes into checked floats, without changing what they passed."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from tailstats._base.types import Floats, Mask

Tail: TypeAlias = Literal["right", "left", "both"]
NanPolicy: TypeAlias = Literal["raise", "omit"]
LARGEST_VALUE = 1e300
LARGEST_COUNT = 1e15


@dataclass(frozen=True)
class Observations:
    """Finite values in their original order, turned so that the tail of interest is on the right.

    `values` is a private copy.
    """

    values: Floats
    counts: Floats | None
    censored: Mask | None
    omitted: int


def check_choice(name: str, value: str, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


def check_reading(tail: Tail, nan_policy: NanPolicy) -> None:
    check_choice("tail", tail, ("right", "left", "both"))
    check_choice("nan_policy", nan_policy, ("raise", "omit"))


def _column(name: str, data: Any, kinds: str) -> Floats:
    """Copy `data` into a vector of floats, with NaN for what is missing or masked."""
    array = np.asarray(data)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must be one column of numbers, not of shape {array.shape}")
    if array.dtype.kind == "m":
        array = array / np.timedelta64(1, "s")
    if array.dtype.kind not in kinds:
        raise ValueError(f"{name} must hold real numbers, not values of type {array.dtype}")
    if array.dtype.kind == "O" and hasattr(data, "isna"):  # pandas' NA is not a float
        array = np.where(np.ravel(data.isna()), np.nan, array)
    try:
        values = array.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from error
    if np.ma.isMaskedArray(data):
        values[np.ma.getmaskarray(data).ravel()] = np.nan
    return values


def _companion(name: str, data: Any, present: Mask) -> Floats:
    values = _column(name, data, "biufO")
    if values.size != present.size:
        raise ValueError(f"{name} has {values.size:,} entries, but x has {present.size:,}")
    return values[present]


def _counts(weights: Any, present: Mask) -> Floats:
    counts = _companion("weights", weights, present)
    valid = (counts >= 0) & (counts == np.floor(counts))
    if not valid.all():
        raise ValueError(
            f"weights are counts: they must be whole numbers from 0 up, not {counts[~valid][0]:g}"
        )
    if counts.sum() > LARGEST_COUNT:
        raise ValueError(f"weights may add up to {LARGEST_COUNT:g} at most, not {counts.sum():g}")
    return counts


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


def observe(x: Any, weights: Any, censored: Any, tail: Tail, nan_policy: NanPolicy) -> Observations:
    values = _column("x", x, "iufO")
    missing = np.isnan(values)
    omitted = int(np.count_nonzero(missing))
    unexplained = omitted - (np.count_nonzero(x.mask) if np.ma.isMaskedArray(x) else 0)
    if unexplained and nan_policy == "raise":
        raise ValueError(
            f"x holds {unexplained:,} NaN or missing value(s); "
            "remove them, or pass nan_policy='omit' to leave them out"
        )
    present = np.logical_not(missing, out=missing)
    counts = None if weights is None else _counts(weights, present)
    flags = None if censored is None else _flags(censored, present)
    if omitted:
        values = values[present]
    if counts is not None:
        seen = counts > 0
        values, counts, flags = values[seen], counts[seen], None if flags is None else flags[seen]
    _check_magnitude(values)
    if tail != "right":
        (np.negative if tail == "left" else np.abs)(values, out=values)
    return Observations(values, counts, flags, omitted)
