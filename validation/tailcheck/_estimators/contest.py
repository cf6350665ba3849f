"""Several estimators of xi on the same samples."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

import tailstats
from tailcheck._harness.check import Check, Floats
from tailcheck._harness.figures import legend_beside
from tailcheck._harness.sampling import (
    attempt,
    draw,
    law_name,
    median,
    on_failures,
    repeat,
    true_xi,
)
from tailstats.workers import Workers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Estimator = Callable[[Floats], Sequence[float]]


def _by_method(method: str, x: Floats) -> tuple[float, ...]:
    fit = tailstats.fit(x, method=method)
    return fit.xi, *fit.xi_interval


OUR_METHODS = {
    method: partial(_by_method, method)
    for method in ("average", "hill", "corrected-hill", "moment", "gpd", "carpentier-kim")
}


def _all_on(estimators: Sequence[Estimator], x: Floats, _: Any) -> list[Floats]:
    return [attempt(estimator, 3, x.copy()) for estimator in estimators]


def _figures(found: Floats, truth: float) -> dict[str, Any]:
    value, low, high = found.T
    answered = ~np.isnan(found).any(axis=1)
    errors = value[answered] - truth if answered.any() else np.array([np.nan])
    with np.errstate(all="ignore"):
        return {
            "bias": float(errors.mean()),
            "rms error": float(np.sqrt(np.mean(errors**2))),
            "coverage": float(np.mean((low <= truth) & (truth <= high))),
            "median width": float(median(np.where(answered, high - low, np.inf))),
            "failures": int(np.sum(~answered)),
        }


def _draw(rows: list[dict[str, Any]], ax: "Axes") -> None:
    ax.set_axis_off()
    names = list(dict.fromkeys(row["estimator"] for row in rows))
    for number, key in enumerate(("bias", "rms error", "coverage", "median width")):
        panel = ax.inset_axes((0.16 + 0.215 * number, 0.12, 0.185, 0.85))
        for colour, law in enumerate(dict.fromkeys(row["law"] for row in rows)):
            own = [row for row in rows if row["law"] == law]
            heights = [names.index(row["estimator"]) for row in own]
            panel.plot(
                [row[key] for row in own], heights, "o", color=f"C{colour}", alpha=0.7, label=law
            )
        panel.set_yticks(range(len(names)), names if number == 0 else [], parse_math=False)
        panel.set(xlabel=key, ylim=(len(names) - 0.5, -0.5))
        if key == "coverage":
            panel.set_xlim(-0.05, 1.08)
        panel.grid(alpha=0.25)
    legend_beside(panel)


def compare_estimators(
    estimators: Mapping[str, Estimator],
    laws: Sequence[Any],
    sizes: Sequence[int] = (1000,),
    *,
    truth: Callable[[Any], float] = true_xi,
    runs: int = 200,
    seed: int = 0,
    workers: Workers | None = None,
) -> Check:
    """Measure the bias, error, coverage and width of several estimators, on the same samples.

    Parameters
    ----------
    estimators : mapping
        By name. Each takes a sample and returns ``(xi, low, high)``. One that raises or gives NaN
        has a failure, which counts as a miss and as an infinite width.
    laws, sizes, truth, runs, seed, workers
        As in `coverage`.
    """
    if not estimators:
        raise ValueError("there must be at least one estimator")
    truths = list(map(truth, laws))
    found = repeat(partial(_all_on, list(estimators.values())), laws, sizes, runs, seed, workers)
    rows = [
        {"estimator": str(name), "law": law_name(law), "n": size} | _figures(cell[:, number], true)
        for law, true, by_size in zip(laws, truths, found, strict=True)
        for size, cell in zip(sizes, by_size, strict=True)
        for number, name in enumerate(estimators)
    ]
    errors = np.reshape([row["rms error"] for row in rows], (-1, len(estimators)))
    best = np.nan_to_num(np.log(errors + 1e-300).mean(axis=0), nan=np.inf).argmin()
    failed = np.asarray(np.isnan(found).any(axis=-1))
    return Check(
        "estimators of xi, side by side",
        "An interval is good if it covers and is narrow: read the two columns together.",
        f"{runs:,} samples a row. Bias and error leave out the failures. The figure has a dot for "
        "each law and size, unless its value is infinite.",
        rows,
        partial(_draw, rows),
        kind="measurement",
        seed=seed,
        key=f"lowest error: {list(estimators)[best]}",
        caveats=[
            f"{name}: {caveat}"
            for number, (name, estimator) in enumerate(estimators.items())
            for caveat in on_failures(failed[..., number], estimator, draw(laws[0], sizes[0]))
        ],
    )
