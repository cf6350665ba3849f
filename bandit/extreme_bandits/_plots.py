"""Pictures of simulations and replays."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from extreme_bandits._replay import bursts
from extreme_bandits._results import Replay, Simulation
from tailstats.commandline import plain_text


def regret(result: Simulation, ax: Axes | None) -> Axes:
    ax = ax or plt.subplots(layout="constrained")[1]
    lines = []
    for outcome in result.outcomes.values():
        value, error = outcome.regret
        lines += ax.plot(result.times, value)
        colour = lines[-1].get_color()
        ax.fill_between(
            result.times, value - 2 * error, value + 2 * error, color=colour, alpha=0.2, lw=0
        )
    ax.axhline(0, color="0.5", lw=0.8)
    ax.set(xlabel="pulls", ylabel="extreme regret")
    ax.grid(alpha=0.25)
    for label in ax.legend(lines, map(plain_text, result.outcomes), fontsize="small").get_texts():
        label.set_parse_math(False)
    return ax


def probes(result: Replay, policy: str, ax: Axes | None) -> Axes:
    ax = ax or plt.subplots(layout="constrained")[1]
    path, (arms, times) = result.probes[policy], bursts(result.window)
    caught = path[times] == arms
    ax.plot(path, "|", color="0.7", ms=7, label="probe", rasterized=True)
    ax.plot(times[~caught], arms[~caught], "x", color="C3", label="burst missed")
    ax.plot(times[caught], arms[caught], "o", color="C0", mfc="none", ms=8, label="burst caught")
    ax.set_yticks(np.arange(len(result.arms)), list(map(plain_text, result.arms)), parse_math=False)
    ax.set(xlabel="step of the middle window", ylim=(len(result.arms) - 0.4, -1.8))
    ax.set_title(f"{plain_text(policy)}: {caught.sum()} of {caught.size} bursts", parse_math=False)
    ax.legend(loc="upper center", ncols=3, fontsize="small", frameon=False)
    return ax


def _page(panels: int) -> tuple[Figure, list[Axes]]:
    columns = 3 if panels > 4 else min(panels, 2)
    rows = -(-panels // columns)
    figure = plt.figure(figsize=(5.5 * columns, 3.8 * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(panels)]


def comparison_page(results: Mapping[str, Simulation]) -> Figure:
    figure, axes = _page(len(results))
    for ax, (title, result) in zip(axes, results.items(), strict=True):
        regret(result, ax).set_title(plain_text(title), parse_math=False)
    return figure


def replay_page(result: Replay) -> Figure:
    figure, (first, *others) = _page(1 + len(result.outcomes))
    regret(result, first).set_title("Regret over all windows")
    for ax, policy in zip(others, result.outcomes, strict=True):
        probes(result, policy, ax)
    return figure
