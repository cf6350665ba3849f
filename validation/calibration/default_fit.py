"""Calibrate the default fit's constants on real populations and on random laws.

Run ``python validation/calibration/default_fit.py FOLDER [ROUNDS]``. FOLDER holds one CSV file a
population, with columns value and count, named FIELD_NAME.csv.

Each sample is fitted with the current constants, and with all their logs moved at random in both
directions. That gives the slope and curvature of the loss in each constant, and so a damped Newton
step. A sample's loss is its error over its cell's mean error, plus its interval score over its
cell's mean width, so that a cell which often misses counts in full. On a law of a known kind, the
shapes add their log loss.

After the rounds, the step is taken again with each field left out in turn, and that field is scored
with the constants so found, over the textbook fit. With 0 rounds, it starts from the shipped ones.
"""

import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from random_laws import random_law

import tailstats
from tailstats._models.default import constants
from tailstats.workers import Workers

# Each constant, with the size of a move in its log. Weights matter far less than spreads do.
CALIBRATED = {
    "BOUNDED_WEIGHT": 0.8,
    "LOGNORMAL_ODDS": 0.8,
    "JOINT_ODDS": 0.6,
    "JUMP_SD": 0.3,
    "WALK_SD": 0.3,
    "ROUGHNESS": 0.4,
    "ORIGIN_DISTANCE": 0.4,
    "ORIGIN_SD": 0.3,
    "XI_MARGIN": 0.12,
}
MOVES = np.array(list(CALIBRATED.values()))
QUESTIONS = (100, 1_000), (300, 10_000), (1_000, 10_000), (3_000, 30_000)  # n, once in how many
LAW_COUNT, REAL_RUNS, LAW_RUNS = 108, 24, 10
SHARES = {"real": 0.55, "laws": 0.2, "xi": 0.1, "shape": 0.15}  # of the loss
MISS_PENALTY = 100  # 40 would suit 95% on average; this asks for it in nearly every cell
WORST_LOSS = 30  # so that one sample cannot set a slope
NEGLIGIBLE = 0.05  # a relative error that hardly matters
DAMPING = 0.03
SEED = 1230


class Cell(NamedTuple):
    """A source of samples, the question asked of them, and its true answer."""

    field: str
    source: object
    n: int
    period: float


def real_cells(folder):
    for path in sorted(Path(folder).glob("*.csv")):
        size = np.loadtxt(path, delimiter=",", skiprows=1)[:, 1].sum()
        for n, period in QUESTIONS:
            if size >= max(3 * period, 20 * n):
                yield Cell(path.stem.split("_")[0], path, n, period)


def law_cells(first):
    return [Cell("laws", number, 0, 0) for number in range(first, first + LAW_COUNT)]


def samples_of(cell, rng):
    """Return samples, the chances asked about, their true levels, the median, xi and the kind."""
    if cell.field == "laws":
        kind, n, xi, law = random_law(cell.source)
        chances = np.array([10 / n, 0.1 / n])
        samples = [law(1 - rng.random(n)) for _ in range(LAW_RUNS)]
        return samples, chances, law(chances), law(np.array(0.5)), xi, kind
    values, counts = np.loadtxt(cell.source, delimiter=",", skiprows=1, unpack=True)
    population, chances = np.repeat(values, counts.astype(int)), np.array([1 / cell.period])
    samples = [rng.choice(population, cell.n, replace=False) for _ in range(REAL_RUNS)]
    truths = np.quantile(population, 1 - chances, method="inverted_cdf")
    return samples, chances, truths, np.median(population), None, None


def errors(x, chances, truths, median, xi, kind, **options):
    """Return rows of signed errors of the value, low and high, and the shapes' log loss.

    There is a row for each level, on a log scale, and one for xi if the law has one.
    """
    surprise = 0
    try:
        fit = tailstats.fit(x, independent=True, **options)
        levels, index = np.transpose(fit.quantile(1 - chances)), (fit.xi, *fit.xi_interval)
        surprise = -np.log(fit.shapes.get(kind, 1) + 0.01)
    except ValueError:
        levels, index = np.full((chances.size, 3), x.max()), (0, 0, 0)
    found = np.log(np.clip((levels - median) / (truths - median)[:, None], 1e-3, 1e6))
    return found if xi is None else np.vstack([found, np.divide(index, xi) - 1]), surprise


def measure(cell, logs, seed, moved):
    """Return the moves, and errors and log losses as samples by (here, forth, back)."""
    rng = np.random.default_rng(seed)
    samples, *question = samples_of(cell, rng)
    moves, found = rng.standard_normal((len(samples), logs.size)).clip(-2, 2), []
    for x, move in zip(samples, moves, strict=True):
        for sign in (0, 1, -1) if moved else (0,):
            values = np.exp(logs + sign * move * MOVES)
            with mock.patch.multiple(constants, **dict(zip(CALIBRATED, values, strict=True))):
                found.append(errors(x, *question))
    found, surprises = map(np.array, zip(*found, strict=True))
    shape = len(samples), -1
    return moves, found.reshape(*shape, *found.shape[1:]), surprises.reshape(shape)


def measure_textbook(cell, seed):
    """The errors of a generalised Pareto law on the top tenth, as `measure` gives them."""
    samples, *question = samples_of(cell, np.random.default_rng(seed))
    found = [errors(x, *question, method="gpd", threshold=np.quantile(x, 0.9))[0] for x in samples]
    return None, np.array(found)[:, None], None


def scores(found, miss_penalty=MISS_PENALTY):
    """The absolute error, the interval score, and whether the interval holds the truth."""
    value, low, high = np.moveaxis(found, -1, 0)
    miss = np.maximum(low, 0) - np.minimum(high, 0)
    return np.abs(value), high - low + miss_penalty * miss, miss < 1e-9


def newton_step(cells, results):
    """Return the step in the logs, from the cells' losses at opposite moves."""
    slopes, curvatures = {kind: [] for kind in SHARES}, {kind: [] for kind in SHARES}
    for cell, (moves, found, surprises) in zip(cells, results, strict=True):
        kinds = ("laws", "laws", "xi") if cell.field == "laws" else ("real",)
        floors = np.array([NEGLIGIBLE / 10 if kind == "xi" else NEGLIGIBLE for kind in kinds])
        error, score, _ = scores(found)
        sizes = error, found[..., 2] - found[..., 1]
        usual_error, usual_width = (
            size.mean(axis=(0, 1)) + floors[: size.shape[2]] for size in sizes
        )
        losses = error / usual_error + np.minimum(score / usual_width, WORST_LOSS)
        named = list(zip(kinds, losses.T, strict=False))
        for kind, (here, forth, back) in named + [("shape", surprises.T)] * (cell.field == "laws"):
            slopes[kind].append((forth - back) @ moves / 2 / len(moves))
            curvatures[kind].append(
                (forth + back - 2 * here) @ (moves**2 - 0.92) / 1.2 / len(moves)
            )
    slope, curvature = (
        sum(share * np.mean(by_kind[kind], axis=0) for kind, share in SHARES.items())
        for by_kind in (slopes, curvatures)
    )
    return MOVES * np.clip(-slope / (np.maximum(curvature, 0) + DAMPING), -0.7, 0.7)


def run(cells, logs, number, moved=True):
    """`logs` holds a row of constants for each cell."""
    rows = np.broadcast_to(logs, (len(cells), len(CALIBRATED)))
    tasks = [(cell, rows[i], [SEED, number, i], moved) for i, cell in enumerate(cells)]
    return Workers(-1).map(measure, tasks)


def figures(results):
    """The geometric means over cells of the error and the interval score, and the coverage."""
    means = np.array([[s[:, 0, 0].mean() for s in scores(found, 40)] for _, found, _ in results])
    return [*np.exp(np.log(means[:, :2] + NEGLIGIBLE).mean(axis=0)), means[:, 2].mean()]


def leave_fields_out(real, logs, number):
    cells, fields = real + law_cells(number * LAW_COUNT), sorted({cell.field for cell in real})
    results, moved = run(cells, logs, number), {}
    for field in fields:
        others = [pair for pair in zip(cells, results, strict=True) if pair[0].field != field]
        moved[field] = logs + newton_step(*zip(*others, strict=True))
    # All are scored on fresh samples.
    shipped = run(real, logs, number + 1, False)
    left_out = run(real, [moved[cell.field] for cell in real], number + 1, False)
    tasks = [(cell, [SEED, number + 1, i]) for i, cell in enumerate(real)]
    textbook, rows = Workers(-1).map(measure_textbook, tasks), []
    for field in [*fields, "all"]:
        own = [i for i, cell in enumerate(real) if field in (cell.field, "all")]
        out, inside, theirs = (figures([r[i] for i in own]) for r in (left_out, shipped, textbook))
        ratios = out[0] / theirs[0], inside[0] / theirs[0], out[1] / theirs[1]
        rows.append((field, len(own), *(f"{value:.2f}" for value in (*ratios, out[2], theirs[2]))))
    header = "left out", "cells", "error", "error if in", "score", "coverage", "textbook's coverage"
    return tailstats.TextTable(header, rows)


if __name__ == "__main__":
    real, rounds = list(real_cells(sys.argv[1])), int(sys.argv[2]) if sys.argv[2:] else 0
    logs = np.log([getattr(constants, name) for name in CALIBRATED])
    for number in range(rounds):
        cells = real + law_cells(number * LAW_COUNT)
        # Later steps are shorter, so that their noise averages out.
        logs = logs + newton_step(cells, run(cells, logs, number)) * min(1, 2 / (number + 1))
        print(
            *(f"{n} = {v:.3g};" for n, v in zip(CALIBRATED, np.exp(logs), strict=True)), flush=True
        )
    print(leave_fields_out(real, logs, rounds))
