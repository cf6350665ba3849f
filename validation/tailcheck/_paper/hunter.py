"""Lemma 1 and Theorem 2: ExtremeHunter's index, its regret, and the simulator that measures it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import special, stats

import tailstats
from tailcheck._harness.check import Check
from tailcheck._harness.figures import Lines
from tailcheck._harness.power import gap_noticed
from tailcheck._harness.sampling import p_not_above_zero, repeat
from tailcheck._paper.errors import absolute_errors, estimates, hill_at_rate, smallest_constant
from tailstats.workers import Workers


def lemma1(
    laws: Sequence[Any],
    sizes: Sequence[int],
    *,
    delta: float = 0.05,
    index: Callable[..., Any] = tailstats.optimistic_index,
    runs: int = 200,
    seed: int = 0,
    workers: Workers | None = None,
) -> Check:
    """Check that the index is an upper bound where (2) and (4) hold, and that it tightens."""
    found = repeat(partial(estimates, hill_at_rate, 1), laws, sizes, runs, seed, workers)
    horizon, counts, rows, holds = max(sizes), np.array(sizes), [], True
    units = np.array([tailstats.b1_width(counts, delta), tailstats.b2_width(counts, delta)])
    claimed = np.log(horizon) * np.sqrt(np.log(horizon / delta)) * counts ** (-1 / 3)
    for law, by_size in zip(laws, found, strict=True):
        errors = np.moveaxis(absolute_errors(by_size, law), -1, 0)
        constants = [[smallest_constant(*pair, delta)] for pair in zip(errors, units, strict=True)]
        widths = np.multiply(constants, units)[..., None]
        inside = (errors <= widths).all(axis=0)
        truth = tailstats.frechet_expected_maximum(horizon, law.alpha, law.C)
        indices = index(horizon, *np.moveaxis(by_size, -1, 0), *widths)
        ratios = np.where(inside, indices / truth, np.nan)
        smallest, median = np.nanmin(ratios, axis=1), np.nanmedian(ratios, axis=1)
        implied = (np.nanmax(ratios, axis=1) - 1) / claimed
        # Samples seldom come near the worst corner of the event, where the index is G exactly.
        corner = np.minimum(widths[..., 0], [[1 / law.alpha], [law.C / 2]])
        at_corner = index(horizon, *([[1 / law.alpha], [law.C]] - corner), *corner) / truth
        holds &= bool(
            np.allclose(at_corner, 1, rtol=1e-9)
            and smallest.min() >= 1
            and np.all(np.diff(median) < 0)
            and implied[-1] <= implied[0]
        )
        rows += [
            {"law": law.name, "T": size, "share on the event": inside[i].mean()}
            | {"smallest index / G": smallest[i], "median index / G": median[i], "F": implied[i]}
            | {"at the worst corner": at_corner[i]}
            for i, size in enumerate(sizes)
        ]
    return Check(
        "Lemma 1",
        "Where (2) and (4) hold, the index is at least G = (nC)^(1/α) Γ(1 - 1/α), and at most "
        "G (1 + F log(n) sqrt(log(n/δ)) T^(-b/(2b+1))).",
        f"{runs:,} samples a row, with n = {horizon:,}, δ = {delta:g}, b = 1 and the smallest D "
        "and E that cover. On the event, no index may be under G, and at its worst corner it must "
        "be G. The median must fall with every T, "
        "and the F that the largest T needs must be no more than what the smallest needs.",
        rows,
        Lines(rows, "T", "median index / G", log_y=True, marks={"G": 1}),
        within_tolerance=holds,
        key=f"smallest index {min(row['smallest index / G'] for row in rows):.3g} G",
        notices="any index under G",
        seed=seed,
    )


def theorem2(
    problems: Mapping[str, Sequence[Any]],
    horizons: Sequence[int] = (10**3, 10**4, 10**5, 10**6),
    *,
    policy: Callable[..., Any] | None = None,
    runs: int = 200,
    seed: int = 0,
    workers: Workers | None = None,
) -> Check:
    """Check that regret, as a share of the oracle's reward, falls as the horizon grows.

    The default `policy` is ExtremeHunter.
    """
    import extreme_bandits  # only the checks of policies need it

    policy = policy or extreme_bandits.ExtremeHunter
    rows: list[dict[str, Any]] = []
    p_values = []
    for title, arms in problems.items():
        regrets = []
        for number, horizon in enumerate(horizons):
            result = extreme_bandits.simulate(
                {"": policy}, arms, horizon, runs=runs, rng=seed + number, workers=workers
            )
            regrets.append(result.relative_regret(""))
            value, error = regrets[-1]
            rows.append(
                {"law": title, "n": horizon, "regret %": value, "low": value - 2 * error}
                | {
                    "high": value + 2 * error,
                    "pulls on the best arm %": result.shares("")[result.best_arm],
                }
            )
        falls = [(*pair, 1.0) for pair in pairwise(regrets)] + [(regrets[0], regrets[-1], 0.5)]
        p_values += [
            p_not_above_zero(
                late.value - share * early.value, np.hypot(late.error, share * early.error)
            )
            for early, late, share in falls
        ]
    last = max(row["regret %"] for row in rows if row["n"] == horizons[-1])
    noise = np.sqrt(2) * max(row["high"] - row["low"] for row in rows) / 4
    return Check(
        "Theorem 2",
        "ExtremeHunter's regret becomes negligible beside the oracle's reward as n grows.",
        f"{runs:,} runs a row, with bars of two standard errors. One-sided z tests check that the "
        "share never rises, and at least halves overall. The policy has its calibrated defaults: "
        "with A = 1 the literal algorithm is still warming up at n = 1,000,000.",
        rows,
        Lines(rows, "n", "regret %", marks={"no regret": 0}, bars=("low", "high")),
        p_values,
        seed=seed,
        key=f"regret falls to {last:.2g}%",
        notices=lambda level: f"a rise of {gap_noticed(noise, level):.2g} points",
    )


def simulated_regret(
    alphas: Sequence[float] = (1.5, 3),
    horizon: int = 6,
    *,
    runs: int = 2000,
    seed: int = 0,
    workers: Workers | None = None,
) -> Check:
    """Check the simulator's regret against a closed form, in runs so short that each pull shows."""
    import extreme_bandits  # only the checks of policies need it

    rows: list[dict[str, Any]] = []
    for alpha in alphas:
        arms = [stats.invweibull(alpha, scale=0.2), stats.invweibull(alpha)]
        result = extreme_bandits.simulate(
            {"": extreme_bandits.EvenAllocation},
            arms,
            horizon,
            runs=runs,
            rng=seed,
            workers=workers,
        )
        for t, value, error in zip(result.times.tolist(), *result[""].regret, strict=True):
            mass, gamma = (t + 1) // 2 * 0.2**alpha + t // 2, special.gamma(1 - 1 / alpha)
            exact = gamma * (t ** (1 / alpha) - mass ** (1 / alpha))
            rows.append(
                {
                    "law": f"Fréchet({alpha:g})",
                    "t": t,
                    "exact": exact,
                    "over the exact": value / exact,
                }
                | {"error": error / exact}
                | {"p": min(1, 2 * p_not_above_zero(abs(value - exact) - 1e-9, error))}
            )
    noise = max(row["error"] for row in rows)
    return Check(
        "the simulator's regret",
        "Taking turns on two Fréchet arms has the regret of the closed form, at every step.",
        f"{runs:,} runs. The maximum of Fréchet draws is Fréchet, whichever arms they come from. "
        "Each row has a two-sided z test.",
        rows,
        Lines(rows, "t", "over the exact", marks={"exact": 1}),
        [row["p"] for row in rows],
        seed=seed,
        key=f"within {max(abs(row['over the exact'] - 1) for row in rows):.1%}",
        notices=lambda level: f"an error of {gap_noticed(noise, level / 2):.1%}",
    )
