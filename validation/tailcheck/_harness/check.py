"""A claim, how it was checked, the numbers, and the verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

import tailstats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FALSE_ALARM_RATE = 0.005
Floats: TypeAlias = NDArray[np.float64]
Kind: TypeAlias = Literal["check", "expected failure", "comparison", "measurement"]


@dataclass(frozen=True, repr=False)
class Check:
    """The result of a check. Print it for the verdict and table, or call `plot`.

    Attributes
    ----------
    rows : list of dict
        The numbers, as `pandas.DataFrame` takes them.
    p_values : sequence of float
        One for each statistical test; a small one is evidence against the claim.
    within_tolerance : bool
        Whether every numerical, non-random condition holds.
    kind : {"check", "expected failure", "comparison", "measurement"}
        Only a "check" counts as a pass or a failure.
    key : str
        The number that matters most.
    caveats : sequence of str
        What went wrong on the way, or was left out.
    """

    name: str
    claim: str
    method: str
    rows: list[dict[str, Any]]
    draw: Callable[["Axes"], object]
    p_values: Sequence[float] = ()
    within_tolerance: bool = True
    kind: Kind = "check"
    seed: int | None = None
    key: str = ""
    notices: Callable[[float], str] | str = ""  # a function takes the level of one test
    caveats: Sequence[str] = ()
    rejected: bool | None = None  # set by `judge_together`, as the next one is
    tests_in_run: int | None = None

    @property
    def sensitivity(self) -> str:
        """The smallest shortfall that the check would notice, at least four times in five."""
        level = FALSE_ALARM_RATE / (self.tests_in_run or len(self.p_values) or 1)
        return self.notices if isinstance(self.notices, str) else self.notices(level)

    @property
    def passed(self) -> bool:
        """Whether the claim stands: alone, the false-alarm rate is 0.5% by Holm's correction."""
        rejected = _rejections([self])[0] if self.rejected is None else self.rejected
        return bool(self.within_tolerance) and not rejected

    @property
    def verdict(self) -> str:
        """The verdict in a word or two."""
        words = {
            "check": ("FAILED", "passed"),
            "expected failure": ("fails, as expected", "expected to fail, but not refuted"),
            "comparison": ("differs from the paper", "does not contradict the paper"),
            "measurement": ("measured", "measured"),
        }
        return words[self.kind][self.passed]

    def table(self) -> tailstats.TextTable:
        """The numbers."""
        return tailstats.TextTable(list(self.rows[0]), [list(row.values()) for row in self.rows])

    def _summary(self) -> tailstats.TextTable:
        title = f"{self.name}: {self.verdict}"
        lead = [*self.caveats, f"Key number: {self.key}."] if self.key else self.caveats
        power = [f"It would notice {self.sensitivity}."] if self.notices else []
        return replace(
            self.table(), title=title, lead=lead, remarks=(self.claim, self.method, *power)
        )

    def __repr__(self) -> str:
        return self._summary().text()

    def _repr_html_(self) -> str:
        return self._summary().html()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the check's figure."""
        import matplotlib.pyplot as plt

        ax = ax or plt.subplots(figsize=(8.5, 4.2), layout="constrained")[1]
        self.draw(ax)
        ax.set_title(self.name, parse_math=False)
        return ax

    def to_dict(self) -> dict[str, Any]:
        """Everything but the figure, as plain Python values. Only a "check" can have passed."""
        names = "name", "verdict", "key", "sensitivity", "caveats", "claim", "method", "seed"
        return {name: getattr(self, name) for name in names} | {
            "passed": self.passed and self.kind == "check",
            "within_tolerance": bool(self.within_tolerance),
            "smallest_p_value": min(self.p_values, default=None),
            "rows": self.rows,
        }


def _rejections(checks: Sequence[Check]) -> list[bool]:
    from statsmodels.stats.multitest import multipletests

    # A p-value that could not be computed must not pass for agreement.
    p_values = np.nan_to_num([p for check in checks for p in check.p_values])
    if p_values.size == 0:
        return [False] * len(checks)
    rejected = multipletests(p_values, FALSE_ALARM_RATE, "holm")[0]
    ends = np.cumsum([len(check.p_values) for check in checks])
    return [bool(part.any()) for part in np.split(rejected, ends[:-1])]


def judge_together(checks: Sequence[Check]) -> list[Check]:
    """Apply Holm's correction over all the checks' tests, so that the run has one error rate."""
    counted = [check for check in checks if check.kind == "check"]
    verdicts = iter(_rejections(counted))
    tests = sum(len(check.p_values) for check in counted)
    return [
        replace(c, rejected=next(verdicts), tests_in_run=tests) if c.kind == "check" else c
        for c in checks
    ]
