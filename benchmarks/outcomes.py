"""Poisson, survival and uplift CART beside scikit-learn, scikit-survival and causalml in the same run.

    python benchmarks/outcomes.py [poisson] [survival] [uplift]

Each grows to depth 8 without pruning, on one thread. A time is the least CPU time of a few runs of the public call.
Install causalml and scikit-survival in an environment of their own, as they pin other libraries.
"""

import sys
import time
import timeit

import numpy as np
from sklearn.datasets import make_regression
from threadpoolctl import threadpool_limits

from graphtree import PoissonTree, SurvivalTree, UpliftTree

ROWS = 200_000
SURVIVAL_ROWS = 5_000  # scikit-survival's time grows with the square of the rows.
LIMITS = {"max_depth": 8, "min_samples_leaf": 100}
OURS = {"pruning": "none", "n_jobs": 1, **LIMITS}


def table(rows):
    """20 columns of which 10 matter, and their combined signal, of spread 1."""
    X, signal = make_regression(rows, 20, n_informative=10, random_state=0)
    return X, signal / signal.std(), np.random.default_rng(0)


def compare(work, rows, ours, peers):
    own = min(timeit.repeat(ours, "import gc; gc.enable()", time.process_time, repeat=5, number=1))
    if not peers:
        print(f"| {work} | {rows:,} | {own:.3g} s | | |", flush=True)
    for name, peer in peers.items():
        theirs = timeit.timeit(peer, timer=time.process_time, number=1)
        print(f"| {work} | {rows:,} | {own:.3g} s | {name} {theirs:.3g} s | {theirs / own:.1f}× |", flush=True)


def poisson():
    from sklearn.tree import DecisionTreeRegressor

    X, signal, rng = table(ROWS)
    exposure = rng.uniform(0.1, 1, ROWS)
    y = rng.poisson(exposure * np.exp(signal / 2))
    peer = DecisionTreeRegressor(criterion="poisson", **LIMITS)
    peers = {"scikit-learn": lambda: peer.fit(X, y / exposure, exposure)}
    compare("Poisson", ROWS, lambda: PoissonTree("cart", **OURS).fit(X, y, exposure=exposure), peers)


def survival():
    from sksurv.tree import SurvivalTree as Peer

    def times(rows):
        X, signal, rng = table(rows)
        life, leaving = rng.exponential(np.exp(-signal / 2)), rng.exponential(2, rows)
        return X, np.array([*zip(life <= leaving, np.minimum(life, leaving), strict=True)], "?,f8")

    X, y = times(SURVIVAL_ROWS)
    peers = {"scikit-survival": lambda: Peer(**LIMITS).fit(X, y)}
    compare("Survival", SURVIVAL_ROWS, lambda: SurvivalTree("cart", **OURS).fit(X, y), peers)
    X, y = times(ROWS)
    compare("Survival", ROWS, lambda: SurvivalTree("cart", **OURS).fit(X, y), {})


def uplift():
    from causalml.inference.tree import CausalTreeRegressor, UpliftTreeClassifier

    X, signal, rng = table(ROWS)
    treated = rng.integers(2, size=ROWS)
    y = 1 * (rng.random(ROWS) < 0.3 + 0.1 * treated * np.tanh(signal))
    classifier, regressor = UpliftTreeClassifier(control_name="0", **LIMITS), CausalTreeRegressor(**LIMITS)
    peers = {
        "causalml's `UpliftTreeClassifier`": lambda: classifier.fit(X, treated.astype(str), y),
        "causalml's `CausalTreeRegressor`": lambda: regressor.fit(X=X, treatment=treated, y=y),
    }
    compare("Uplift", ROWS, lambda: UpliftTree("cart", **OURS).fit(X, y, treatment=treated), peers)


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in sys.argv[1:] or ("poisson", "survival", "uplift"):
            {"poisson": poisson, "survival": survival, "uplift": uplift}[part]()
