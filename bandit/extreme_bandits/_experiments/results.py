"""What a simulation or a replay found."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import tailstats
from extreme_bandits._core.arm import Floats, Name
from extreme_bandits._experiments.measures import Measured, Outcome
from extreme_bandits._experiments.play import Ints

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ARMS_LISTED = 30


@dataclass(frozen=True, repr=False)
class Simulation:
    """Policies compared on the same draws. Index it by a policy's name for its `Outcome`.

    Attributes
    ----------
    times, oracle : ndarray
        Checkpoints up to the horizon, and the best single arm's expected maximum at each.
    best_arm : str or int
        The oracle's arm at the horizon.
    """

    arms: list[Name]
    best_arm: Name
    times: Ints
    oracle: Floats
    outcomes: dict[str, Outcome]

    def __getitem__(self, policy: str) -> Outcome:
        return self.outcomes[policy]

    def relative_regret(self, policy: str) -> Measured:
        """The regret at the horizon, in percent of the oracle's expected maximum."""
        scale = 100 / abs(self.oracle[-1]) if self.oracle[-1] else np.nan
        return Measured(*(float(scale * curve[-1]) for curve in self[policy].regret))

    def shares(self, policy: str) -> dict[Name, float]:
        """The percent of pulls that went to each arm."""
        shares = 100 * self[policy].pulls.mean(axis=0) / self.times[-1]
        return dict(zip(self.arms, shares.tolist(), strict=True))

    def _title(self, runs: int) -> str:
        return f"{runs:,} runs of {self.times[-1]:,} pulls; ± is one standard error"

    def table(self) -> tailstats.TextTable:
        """One row a policy, under the oracle's."""
        first, best = next(iter(self.outcomes.values())), float(self.oracle[-1])
        header = ["policy", "mean maximum", "regret", "±", "regret %"]
        header += [*(f"{name} %" for name in first.measures), "pulls on its arm %"]
        blank = [None] * len(first.measures)
        rows = [[f"oracle: {self.best_arm}", best, 0, None, None, *blank, 100]]
        for name, outcome in self.outcomes.items():
            regret, error = (float(curve[-1]) for curve in outcome.regret)
            percents = [self.relative_regret(name), *outcome.measures.values()]
            cells = [f"{value:.1f} ± {spread:.1f}" for value, spread in percents]
            share = f"{self.shares(name)[self.best_arm]:.1f}"
            rows.append([name, best - regret, regret, error, *cells, share])
        return tailstats.TextTable(header, rows, self._title(len(first.pulls)))

    def pulls_table(self) -> tailstats.TextTable:
        """The percent of each policy's pulls on each arm, for the most pulled arms."""
        shares = [self.shares(name) for name in self.outcomes]
        listed = sorted(self.arms, key=lambda arm: -sum(share[arm] for share in shares))
        rows = [[arm, *(f"{s[arm]:.1f}" for s in shares)] for arm in listed[:_ARMS_LISTED]]
        rest = [f"{len(listed) - len(rows)} more arms are not listed."] * (len(rows) < len(listed))
        return tailstats.TextTable(["pulls %", *self.outcomes], rows, remarks=rest)

    def to_dict(self) -> dict[str, Any]:
        """The curves and shares as plain Python values."""
        policies = {
            name: {
                "regret": outcome.regret.value.tolist(),
                "regret_error": outcome.regret.error.tolist(),
                "pull_percent": self.shares(name),
            }
            | {key: [float(v) for v in measured] for key, measured in outcome.measures.items()}
            for name, outcome in self.outcomes.items()
        }
        curves = {"times": self.times.tolist(), "oracle": self.oracle.tolist()}
        return {"best_arm": self.best_arm, **curves, "policies": policies}

    def __repr__(self) -> str:
        return f"{self.table()}\n\n{self.pulls_table()}"

    def _repr_html_(self) -> str:
        return self.table().html() + self.pulls_table().html()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw regret against time, with bands of two standard errors."""
        from extreme_bandits._experiments import plots

        return plots.regret(self.times, self.outcomes, ax)


@dataclass(frozen=True, repr=False)
class Replay(Simulation):
    """A `Simulation` on windows of a recording, which can also show one window's probes.

    Attributes
    ----------
    window : ndarray
        The middle window, as arms by time.
    probes : dict
        For each policy, the arm that it probed at each step of that window.
    """

    window: Floats
    probes: dict[str, Ints]

    def _title(self, runs: int) -> str:
        return f"{runs:,} windows of {self.times[-1]:,} steps; ± is one standard error over windows"

    def plot_probes(self, policy: str, ax: "Axes | None" = None) -> "Axes":
        """Draw where the probe went in the middle window, and which bursts it caught."""
        from extreme_bandits._experiments import plots

        return plots.probes(self.window, self.arms, self.probes[policy], policy, ax)
