"""Calibrate the prior weights and the interval margin of `tailstats.fit`.

Run ``python validation/calibration/fit_prior.py``; it prints the constants in tailstats/_prior.py.
Laws are drawn at random from fifteen families. The weights minimise the mean over laws of
log RMSE plus log interval score. The margin is then the smallest at which 95% intervals cover
at least 95% of the time on 19 laws in 20.
"""

import numpy as np
from joblib import Parallel, delayed
from scipy import optimize, special, stats

from tailstats._models.default.families import LogRates, fit_families
from tailstats._models.default.forms import DEFAULT_B
from tailstats._sample.hazard import empirical_hazard, pool_size, tail_bins
from tailstats._sample.ranked import Ranked

LAW_COUNT, RUNS, SEED = 450, 60, 2014
TAIL_SHARE = 0.005  # of the posterior, left out on each side while the weights are chosen
MISS_PENALTY = 1 / TAIL_SHARE
PULL_TO_EQUAL = 0.0012


def spliced(body, share, alpha):
    def draw(rng, n):
        u = rng.random(n)
        return np.where(u < share, body.isf(share) * (u / share) ** (-1 / alpha), body.isf(u))

    return draw


def random_law(number):
    """Return a family's name, the true xi and a sampler."""
    rng = np.random.default_rng([SEED, number])
    alpha, beta = np.exp(rng.uniform(np.log([0.8, 0.45]), np.log([4.5, 2.5])))
    a, c = rng.random(2)
    bodies = [stats.gamma(1 + 4 * a), stats.lognorm(0.3 + a), stats.weibull_min(1 + a)]
    body = bodies[rng.integers(3)]

    def pareto(rng, n, alpha=alpha):
        return rng.random(n) ** (-1 / alpha)

    def mixture(rng, n):
        lighter = pareto(rng, n, alpha * (1.7 + a))
        return np.where(rng.random(n) < 0.35 + 0.4 * c, pareto(rng, n), lighter)

    def two_modes(rng, n):
        slow = body.isf(10 ** (-1.5 - 3 * c)) * pareto(rng, n)
        return np.where(rng.random(n) < 0.08 + 0.2 * a, slow, body.rvs(n, random_state=rng))

    heavy = {
        "Pareto": pareto,
        "Fréchet": lambda rng, n: rng.exponential(size=n) ** (-1 / alpha),
        "Student": lambda rng, n: (abs if a < 0.5 else np.array)(rng.standard_t(alpha, n)),
        "Burr": lambda rng, n: (rng.random(n) ** -beta - 1) ** (1 / (alpha * beta)),
        "beta prime": lambda rng, n: rng.gamma(0.7 + 5 * a**2, size=n) / rng.gamma(alpha, size=n),
        "shifted Pareto": lambda rng, n: pareto(rng, n) + 3 * a**2 - 0.5,
        "mixture": mixture,
        "spliced": spliced(body, 0.05 + 0.25 * c, alpha),
        "two modes": two_modes,
        "noisy Pareto": lambda rng, n: pareto(rng, n) * rng.lognormal(0, (0.3 + a) / alpha, n),
        "delayed": lambda rng, n: 10 * c + rng.gamma(3, size=n) / rng.gamma(alpha, size=n),
    }
    laws = [(name, 1 / alpha, sampler) for name, sampler in heavy.items()] + [
        ("normal", 0, lambda rng, n: rng.normal(10 * a**2, size=n)),
        ("gamma", 0, lambda rng, n: rng.gamma(0.7 + 4 * a**2, size=n)),
        ("Weibull", 0, lambda rng, n: rng.weibull(0.8 + 2 * a**2, n)),
        ("beta", -1 / alpha, lambda rng, n: rng.beta(1 + 2 * a, alpha, n)),
    ]
    return laws[number % len(laws)]


def summarise_groups(x):
    """Return each group's log evidence, and its mean and spread of asinh(10 xi)."""
    sample = Ranked.of(x.copy())
    bins = tail_bins(empirical_hazard(sample), pool_size(sample), np.ones_like)
    rates = LogRates(bins, sample, 1.0)
    summary = {}
    for family, (forms, parts) in fit_families(rates, DEFAULT_B).items():
        log_evidence = parts.log_evidence + np.log(forms.shares[parts.form])
        centre, spread = parts.on_normal_scale()
        for group in dict.fromkeys(forms.groups):
            inside = np.equal(forms.groups, group)[parts.form]
            total = np.logaddexp.reduce(log_evidence[inside])
            weights = np.exp(log_evidence[inside] - total)
            mean = weights @ centre[inside]
            variance = weights @ (spread[inside] ** 2 + (centre[inside] - mean) ** 2)
            summary[family, group] = total, mean, max(np.sqrt(variance), 0.03 * (mean == 0))
    return summary


def simulate(number):
    name, xi, sampler = random_law(number)
    rng = np.random.default_rng([SEED, number, 1])
    n = int(10 ** rng.uniform(2.2, 5.2))
    runs = [summarise_groups(sampler(rng, n)) for _ in range(RUNS)]
    return name, n, xi, list(runs[0]), np.array([list(run.values()) for run in runs])


class Experiment:
    """Group summaries as laws by runs by groups, and what a choice of weights makes of them."""

    def __init__(self, cells):
        self.names, self.sizes, xi, groups, summaries = zip(*cells, strict=True)
        self.groups, self.xi = groups[0], np.array(xi)[:, None]
        self.log_evidence, self.centre, self.spread = np.moveaxis(np.array(summaries), -1, 0)
        # A light tail is well described by any xi within about a tenth of the truth.
        self.floor = np.where(self.xi[:, 0] > 0, 0, 0.12)

    def posterior(self, log_weights):
        return special.softmax(self.log_evidence + log_weights, axis=-1)

    def quantile(self, posterior, level):
        """Return the quantile of xi, and its gradient in the log weights."""
        low = np.full((*posterior.shape[:2], 1), -5.0)
        for step in 10 / 2 ** np.arange(1, 15):
            below = special.ndtr((low + step - self.centre) / self.spread)
            low += step * ((posterior * below).sum(axis=-1, keepdims=True) < level)
        bells = stats.norm.pdf(low, self.centre, self.spread)
        density = (posterior * bells).sum(axis=-1, keepdims=True) + 1e-3
        pull = posterior * ((posterior * below).sum(axis=-1, keepdims=True) - below)
        return np.sinh(low[..., 0]) / 10, pull * np.cosh(low) / 10 / density

    def loss(self, log_weights):
        posterior = self.posterior(log_weights)
        estimates = np.sinh(self.centre) / 10
        mean = (posterior * estimates).sum(axis=-1)
        squared = ((mean - self.xi) ** 2).mean(axis=1) + self.floor**2
        pull = (mean - self.xi)[..., None] * posterior * (estimates - mean[..., None])
        score, score_pull = 4 * self.floor, 0
        for level, side in ((TAIL_SHARE, -1), (1 - TAIL_SHARE, 1)):
            end, end_pull = self.quantile(posterior, level)
            miss = np.maximum(side * (self.xi - end), 0)
            score = score + (side * end + MISS_PENALTY * miss).mean(axis=1)
            score_pull += (side * (1 - MISS_PENALTY * (miss > 0))[..., None] * end_pull).mean(
                axis=1
            )
        value = np.mean(np.log(squared) / 2 + np.log(score))
        gradient = np.mean(pull.mean(axis=1) / squared[:, None] + score_pull / score[:, None], 0)
        return (
            value + PULL_TO_EQUAL * log_weights @ log_weights,
            gradient + 2 * PULL_TO_EQUAL * log_weights,
        )

    def coverage(self, log_weights, margin):
        posterior, level = self.posterior(log_weights), special.ndtr(margin * special.ndtri(0.025))
        low, high = (self.quantile(posterior, share)[0] for share in (level, 1 - level))
        return ((low <= self.xi) & (self.xi <= high)).mean(axis=1)


def main():
    experiment = Experiment(Parallel(-1)(delayed(simulate)(law) for law in range(LAW_COUNT)))
    start = np.zeros(len(experiment.groups))
    best = optimize.minimize(
        experiment.loss, start, jac=True, method="L-BFGS-B", options={"maxfun": 40}
    ).x
    for (family, group), weight in zip(experiment.groups, special.softmax(best), strict=True):
        print(f'    ("{family}", "{group}"): {weight:.2g},')
    for margin in np.arange(1, 2, 0.05):
        coverage = experiment.coverage(best, margin)
        poor = np.quantile(coverage, 0.05)
        print(f"margin {margin:.2f}: mean coverage {coverage.mean():.3f}, 5% quantile {poor:.3f}")
        if poor >= 0.95:
            break


if __name__ == "__main__":
    main()
