"""Canonical's own CPU time beside a random forest's fit, on 100,000 rows.

.venv/bin/python benchmarks/canonical.py [TREES]

Its own work does not grow with the trees, so the small default forest is the harder case.
"""

import sys

import pandas as pd
from sklearn.datasets import make_classification

from audit_overhead import SECONDS, TimedForest, timed
from tabsym import Canonical


def main() -> None:
    trees = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    X, y = make_classification(100_000, 20, n_informative=10, random_state=0)
    frame = pd.DataFrame(X).add_prefix("x")
    for name in frame.columns[:5]:
        frame[name] = pd.Categorical(pd.qcut(frame[name], 20, labels=False))
    with timed("all"):
        Canonical(TimedForest(trees)).fit(frame, y)
    own = SECONDS["all"] - SECONDS["fit"]
    print(f"{trees} trees: {SECONDS['fit']:.1f} s. Own: {own:.2f} s, {own / SECONDS['fit']:.1%}.")


if __name__ == "__main__":
    main()
