"""Lemma 2: how much of the expected maximum lies on a likely event."""

import numpy as np
from numpy.typing import ArrayLike

from tailstats._base.arguments import probability
from tailstats._base.types import Elementwise
from tailstats._paper.definition2 import TailConstants
from tailstats._paper.index import frechet_expected_maximum
from tailstats._paper.theorem1 import theorem1_bound


def lemma2_bound(
    size: ArrayLike, delta: ArrayLike, law: TailConstants, *, constant: float | None = None
) -> Elementwise:
    """Lemma 2's lower bound on ``E[max; event]``, for an event of probability ``1 - delta``.

    The paper claims it for ``delta < 1/2`` and T large enough. `constant` multiplies the term
    in delta. It is ``4 + 8 / (alpha - 1)`` in the paper's main text, which is the default, and 8 in
    its appendix, which is too small for alpha under 8/7.
    """
    slack = 2 * theorem1_bound(size, law).total
    xi = 1 / law.alpha
    scale = (np.asarray(size, dtype=float) * law.C) ** xi
    if constant is None:
        constant = 4 + 8 / (law.alpha - 1)
    left_out = constant * scale * probability("delta", delta) ** (1 - xi)
    return frechet_expected_maximum(size, law.alpha, law.C) - left_out - slack
