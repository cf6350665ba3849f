"""Array aliases shared by the package."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Elementwise: TypeAlias = Any
"""A float where the arguments are scalars, and an array of floats where they are arrays."""
