"""How often an audit raises a false alarm, and how often it finds a defect.

    python benchmarks/audit_rates.py [AUDITS]

Each audit has its own seed and table, and tries row_order and column_order with ten draws. The
first models keep both in distribution, so any `sensitive` is a false alarm. The others break
row_order.
"""

import sys
import warnings
from typing import Any

import numpy as np
from scipy import stats
from sklearn.datasets import make_classification
from sklearn.tree import ExtraTreeClassifier

from tabsym import audit

LUCK = np.random.default_rng(0)


class Centroids:
    """Nearest centroids, which are quick, with the noise and the defect that are asked for."""

    def __init__(self, noise: str, defect: str = "") -> None:
        self.noise, self.defect = noise, defect
        if noise in ("bootstrap", "ignored seed"):
            self.seed = 0

    def fit(self, X: Any, y: Any) -> None:
        rng = np.random.default_rng(self.seed) if self.noise == "bootstrap" else LUCK
        weights = np.ones(len(y))
        if self.noise in ("bootstrap", "unseeded bootstrap"):
            weights = rng.exponential(size=len(y))
        elif self.noise and rng.random() < 0.1:
            weights = rng.exponential(size=len(y)) ** 3
        if self.defect == "recency":
            weights *= np.exp(2 * np.linspace(0, 1, len(y)))
        self.centres = np.array([np.average(X[y == c], 0, weights[y == c]) for c in (0, 1)])
        if self.defect == "sorted" and len(np.unique(y[-20:])) == 1:
            self.centres[0] = self.centres.mean(axis=0)

    def predict_proba(self, X: Any) -> Any:
        nearness = np.exp(-np.square(X[:, None] - self.centres).sum(axis=2) / 2)
        return nearness / nearness.sum(axis=1, keepdims=True)


def models() -> dict[str, Any]:
    return {
        "Seeded bootstrap": Centroids("bootstrap"),
        "A randomised tree": ExtraTreeClassifier(max_depth=3),
        "Bootstrap that cannot be seeded": Centroids("unseeded bootstrap"),
        "Unseeded, elsewhere on one fit in ten": Centroids("rare"),
        "The same with a seed that it ignores": Centroids("ignored seed"),
        "Defect: later rows count more; no noise": Centroids("", "recency"),
        "Defect: the same with a seeded bootstrap": Centroids("bootstrap", "recency"),
        "Defect: the same, unseeded and elsewhere on one fit in ten": Centroids("rare", "recency"),
        "Defect: fails on sorted rows; seeded bootstrap": Centroids("bootstrap", "sorted"),
        "Defect: the same with a bootstrap that cannot be seeded": Centroids(
            "unseeded bootstrap", "sorted"
        ),
    }


def main() -> None:
    audits = int(sys.argv[1]) if len(sys.argv) > 1 else 40
    warnings.simplefilter("ignore")
    print("| Model | Audits with a `sensitive` | 95% interval |\n|---|---|---|")
    for number, (name, model) in enumerate(models().items()):
        found = 0
        for seed in range(number * audits, (number + 1) * audits):
            X, y = make_classification(100, 4, random_state=seed)
            summary = audit(
                model, X, y, symmetries=["row_order", "column_order"], seed=seed
            ).summary
            verdicts = summary.verdict[:1] if name.startswith("Defect") else summary.verdict
            found += (verdicts == "sensitive").any()
        low, high = stats.binomtest(int(found), audits).proportion_ci()
        print(f"| {name} | {found} of {audits} | {low:.0%} to {high:.0%} |", flush=True)


if __name__ == "__main__":
    main()
