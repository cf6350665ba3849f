"""Checks of numeric arguments, with errors that name the argument and what is allowed."""

import numpy as np
from numpy.typing import ArrayLike

from tailstats._types import Floats, Mask


def _checked(name: str, values: Floats, valid: Mask, requirement: str) -> Floats:
    if not valid.all():
        raise ValueError(f"{name} must be {requirement}, not {values[~valid].flat[0]:g}")
    return values


def positive(name: str, value: ArrayLike) -> Floats:
    values = np.asarray(value, dtype=float)
    return _checked(name, values, (values > 0) & (values < np.inf), "positive and finite")


def at_least(name: str, value: ArrayLike, minimum: float) -> Floats:
    values = np.asarray(value, dtype=float)
    valid = (values >= minimum) & (values < np.inf)
    return _checked(name, values, valid, f"finite and at least {minimum:g}")


def probability(name: str, value: ArrayLike) -> Floats:
    values = np.asarray(value, dtype=float)
    return _checked(name, values, (values > 0) & (values < 1), "strictly between 0 and 1")


def finite(name: str, value: ArrayLike) -> Floats:
    values = np.asarray(value, dtype=float)
    return _checked(name, values, np.isfinite(values), "finite")


def finite_vector(name: str, value: ArrayLike) -> Floats:
    values = finite(name, value)
    if values.ndim != 1 or values.size == 0:
        raise ValueError(f"{name} must be one-dimensional and not empty, not shape {values.shape}")
    return values
