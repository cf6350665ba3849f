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
from tailcheck._estimators import populations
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
LAW_COUNT, REAL_RUNS, LAW_RUNS = 108, 24, 10
SHARES = {"real": 0.55, "laws": 0.2, "xi": 0.1, "shape": 0.15}  # of the loss
MISS_PENALTY = 100  # 40 would suit 95% on average; this asks for it in nearly every cell
WORST_LOSS = 30  # so that one sample cannot set a slope
DAMPING = 0.03
SEED = 1230


class Case(NamedTuple):
    """A cell of a real population, by its file and number, or else a random law, by its number."""

    field: str
    path: Path | None
    number: int


def cells_of(path, seed):
    values, counts = np.loadtxt(path, delimiter=",", skiprows=1, unpack=True)
    return list(
        populations.cells(path.stem, np.repeat(values, counts.astype(int)), REAL_RUNS, seed)
    )


def real_cases(folder):
    for path in sorted(Path(folder).glob("*.csv")):
        yield from (Case(path.stem.split("_")[0], path, i) for i in range(len(cells_of(path, 0))))


def law_cases(first):
    return [Case("laws", None, number) for number in range(first, first + LAW_COUNT)]


def samples_of(case, rng):
    """Return samples, the chances asked about, their true levels, the median, xi and the kind."""
    if case.path is not None:
        _, samples, period, truth, median = cells_of(case.path, rng)[case.number]
        return samples, np.array([1 / period]), np.array([truth]), median, None, None
    kind, n, xi, law = random_law(case.number)
    chances = np.array([10 / n, 0.1 / n])
    samples = [law(1 - rng.random(n)) for _ in range(LAW_RUNS)]
    return samples, chances, law(chances), law(np.array(0.5)), xi, kind


def errors(x, chances, truths, median, xi, kind):
    """Return rows of signed errors of the value, low and high, and the shapes' log loss.

    There is a row for each level, on a log scale, and one for xi if the law has one.
    """
    surprise = 0
    try:
        fit = tailstats.fit(x, independent=True)
        levels, index = np.transpose(fit.quantile(1 - chances)), (fit.xi, *fit.xi_interval)
        surprise = -np.log(fit.shapes.get(kind, 1) + 0.01)
    except ValueError:
        levels, index = np.full((chances.size, 3), x.max()), (0, 0, 0)
    found = populations.log_errors(levels, truths[:, None], median)
    return found if xi is None else np.vstack([found, np.divide(index, xi) - 1]), surprise


def with_constants(logs):
    return mock.patch.multiple(constants, **dict(zip(CALIBRATED, np.exp(logs), strict=True)))


def measure(case, logs, seed):
    """Return the moves, and errors and log losses as samples by (here, forth, back)."""
    rng = np.random.default_rng(seed)
    samples, *question = samples_of(case, rng)
    moves, found = rng.standard_normal((len(samples), logs.size)).clip(-2, 2), []
    for x, move in zip(samples, moves, strict=True):
        for sign in 0, 1, -1:
            with with_constants(logs + sign * move * MOVES):
                found.append(errors(x, *question))
    found, surprises = map(np.array, zip(*found, strict=True))
    shape = len(samples), -1
    return moves, found.reshape(*shape, *found.shape[1:]), surprises.reshape(shape)


def newton_step(cells, results):
    """Return the step in the logs, from the cells' losses at opposite moves."""
    slopes, curvatures = {kind: [] for kind in SHARES}, {kind: [] for kind in SHARES}
    for cell, (moves, found, surprises) in zip(cells, results, strict=True):
        kinds = ("laws", "laws", "xi") if cell.field == "laws" else ("real",)
        floors = np.array([populations.NEGLIGIBLE / (10 if kind == "xi" else 1) for kind in kinds])
        error, score, _ = populations.scores(found, MISS_PENALTY)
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


def run(cases, logs, number):
    return Workers(-1).map(measure, [(c, logs, [SEED, number, i]) for i, c in enumerate(cases)])


def scored(case, settings, seed):
    """The figures of `tailcheck.on_data` for one cell, under each row of logs of the constants."""
    cell, found = cells_of(case.path, seed)[case.number], []
    textbook = populations.levels_of(populations.textbook_fit, cell)
    for logs in settings:
        with with_constants(logs):
            levels = populations.levels_of(populations.default_fit, cell)
        found.append(populations.figures(cell, levels, textbook))
    return found


def leave_fields_out(real, logs, number):
    cases, fields = real + law_cases(number * LAW_COUNT), sorted({case.field for case in real})
    results, moved = run(cases, logs, number), {}
    for field in fields:
        others = [pair for pair in zip(cases, results, strict=True) if pair[0].field != field]
        moved[field] = logs + newton_step(*zip(*others, strict=True))
    # All are scored on fresh samples.
    tasks = [
        (case, (moved[case.field], logs), [SEED, number + 1, i]) for i, case in enumerate(real)
    ]
    found, rows = Workers(-1).map(scored, tasks), []
    for field in [*fields, "all"]:
        own = [pair for case, pair in zip(real, found, strict=True) if field in (case.field, "all")]
        (error, *rest), (inside, *_) = (
            populations.overall(one).values() for one in zip(*own, strict=True)
        )
        rows.append((field, len(own), *(f"{value:.2f}" for value in (error, inside, *rest))))
    header = "left out", "cells", "error", "error if in", "score", "coverage", "textbook's coverage"
    return tailstats.TextTable(header, rows)


if __name__ == "__main__":
    real, rounds = list(real_cases(sys.argv[1])), int(sys.argv[2]) if sys.argv[2:] else 0
    logs = np.log([getattr(constants, name) for name in CALIBRATED])
    for number in range(rounds):
        cells = real + law_cases(number * LAW_COUNT)
        # Later steps are shorter, so that their noise averages out.
        logs = logs + newton_step(cells, run(cells, logs, number)) * min(1, 2 / (number + 1))
        print(
            *(f"{n} = {v:.3g};" for n, v in zip(CALIBRATED, np.exp(logs), strict=True)), flush=True
        )
    print(leave_fields_out(real, logs, rounds))
