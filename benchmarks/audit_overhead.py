"""The CPU time that an audit adds to a random forest's own fits and predictions on 10,000 rows.

.venv/bin/python benchmarks/audit_overhead.py [TREES]

The audit's own work does not grow with the trees, so the small default forest is the harder case.
"""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from tabsym import audit

SECONDS: dict[str, float] = defaultdict(float)
CALLS: Counter[str] = Counter()


@contextmanager
def timed(what: str) -> Iterator[None]:
    started = time.process_time()
    yield
    SECONDS[what] += time.process_time() - started
    CALLS[what] += 1


class TimedForest(RandomForestClassifier):
    def fit(self, X: Any, y: Any) -> Any:
        with timed("fit"):
            return super().fit(X, y)

    def predict_proba(self, X: Any) -> Any:
        with timed("predict"):
            return super().predict_proba(X)


def main() -> None:
    trees = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    X, y = make_classification(10_000, 20, n_informative=10, random_state=0)
    with timed("audit"):
        result = audit(TimedForest(trees), pd.DataFrame(X).add_prefix("x"), pd.Series(y))
        str(result)
    own = SECONDS["audit"] - SECONDS["fit"] - SECONDS["predict"]
    print("| Trees | Fits | Fitting (s) | Predicting (s) | Audit's own (s) | Own / fitting |")
    print("|---" * 6 + "|")
    seconds = f"{SECONDS['fit']:.1f} | {SECONDS['predict']:.1f} | {own:.2f}"
    print(f"| {trees} | {CALLS['fit']} | {seconds} | {own / SECONDS['fit']:.1%} |")


if __name__ == "__main__":
    main()
