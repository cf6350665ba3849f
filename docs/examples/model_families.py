"""Pick a scikit-learn model family, and its settings, within a budget of time.

Run ``python docs/examples/model_families.py [SECONDS]``. It needs scikit-learn.
"""

import sys
import warnings
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import extreme_bandits

# Each setting is drawn evenly in logs between its two ends, and is whole if they are.
FAMILIES = {
    "linear": (LogisticRegression(), {"C": (1e-4, 1e4)}),
    "svm": (SVC(), {"C": (1e-2, 1e4), "gamma": (1e-5, 10.0)}),
    "neighbours": (KNeighborsClassifier(), {"n_neighbors": (1, 60)}),
    "tree": (DecisionTreeClassifier(), {"max_depth": (1, 30), "min_samples_leaf": (1, 30)}),
    "forest": (ExtraTreesClassifier(), {"n_estimators": (5, 100), "max_features": (0.05, 1.0)}),
    "network": (
        MLPClassifier(max_iter=50),
        {"hidden_layer_sizes": (4, 128), "alpha": (1e-6, 10.0), "learning_rate_init": (1e-4, 0.3)},
    ),
}


def scored(family, settings, data):
    model = make_pipeline(StandardScaler(), clone(FAMILIES[family][0]).set_params(**settings))
    with warnings.catch_warnings(action="ignore"):  # poor settings do not converge
        return cross_val_score(model, *data, cv=3).mean(), model


def try_random_settings(family, data, rng):
    settings = {
        name: type(low)(np.exp(rng.uniform(np.log(low), np.log(high))))
        for name, (low, high) in FAMILIES[family][1].items()
    }
    return scored(family, settings, data)


def pick(data, seconds, seed=0, **options):
    rng = np.random.default_rng(seed)
    callables = {family: partial(try_random_settings, family, data, rng) for family in FAMILIES}
    return extreme_bandits.search(
        callables, seconds=seconds, key=lambda pair: pair[0], rng=seed, **options
    )


if __name__ == "__main__":
    budget = float(sys.argv[1]) if sys.argv[1:] else 30
    result = pick(load_digits(return_X_y=True), budget, workers=-1, timeout=10)
    calls = result.to_dataframe().groupby("name")
    print(calls.agg(calls=("name", "size"), seconds=("duration", "sum"), best=("value", "max")))
    print(f"\nAccuracy {result.value:.4f} from {result.returned[1][-1]}")
