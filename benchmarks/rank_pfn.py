"""rank_pfn's time beside gram_pfn's and XGBoost's, its memory, and what pretraining adds.

.venv/bin/python benchmarks/rank_pfn.py [FOLDER]

FOLDER has Parquet tables for the skill, as for benchmarks/development_tables.py.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score

from clock import best_seconds
from development_tables import compare
from tabsym import make_model
from tabsym.models.catalogue import Catalogue
from tabsym.models.kinds import build_network
from tabsym.networks.checkpoints import load_checkpoint, published_checkpoint, save_checkpoint


def fit_and_predict(name: str, rows: int) -> None:
    X, y = make_classification(rows + 1000, 100, n_informative=10, random_state=0)
    make_model(name).fit(X[:rows], y[:rows]).predict_proba(X[rows:])


def long_tables(rows: int) -> dict[str, tuple[Any, Any]]:
    """Clouds, a smooth function with a product, and rules on single columns; each with noise."""
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(rows, 16)), rng.logistic(size=rows)
    smooth = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3]) + 0.3 * X[:, 4:8].sum(axis=1)
    rules = 2 * ((X[:, 0] > 0.5) ^ (X[:, 1] > 0)) + (X[:, 2] > 1) * X[:, 3] - (X[:, 4] < -0.3)
    return {
        "clouds": make_classification(rows, 16, n_informative=8, flip_y=0.1, random_state=0),
        "smooth": (X, smooth > noise),
        "rules": (X, rules > noise),
    }


def beside_xgboost(rows: int = 200_000, queries: int = 20_000) -> None:
    for table, (X, y) in long_tables(rows + queries).items():
        seconds, areas = [], []
        for name in ("rank_pfn", "xgboost"):
            make_model(name).fit(X[:100], y[:100])  # compiles and imports
            started = time.process_time()
            model = make_model(name).fit(X[:rows], y[:rows])
            seconds.append(time.process_time() - started)
            areas.append(roc_auc_score(y[rows:], model.predict_proba(X[rows:])[:, 1]))
        print(
            f"{rows:,} x 16, {table}: fit {seconds[0]:.0f} s, {seconds[0] / seconds[1]:.1f} times "
            f"XGBoost's. AUROC {areas[0]:.4f} against {areas[1]:.4f}."
        )


def untrained(folder: Path) -> Path:
    """A checkpoint of the weights that pretraining starts from."""
    recipe = Catalogue.of_preset("standard").recipes["rank_pfn"]
    state = build_network(recipe.network, recipe.seed).state_dict()
    header = load_checkpoint(published_checkpoint("rank_pfn"))[1]
    del header["checksum"]
    save_checkpoint({name: w.numpy() for name, w in state.items()}, folder / "untrained", header)
    return folder / "untrained"


def main() -> None:
    rivals = {
        "rank_pfn": lambda: fit_and_predict("rank_pfn", 1000),
        "gram_pfn": lambda: fit_and_predict("gram_pfn", 1000),
    }
    rank, gram = best_seconds(rivals, 3, time.process_time).values()
    print(f"1,000 x 100: {rank:.2f} s, gram_pfn {gram:.2f} s, ratio {rank / gram:.1f}.")
    fit_and_predict("rank_pfn", 10_000)
    unit = 2**20 if sys.platform == "darwin" else 2**10
    print(
        f"10,000 x 100: peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit:.0f} MiB."
    )
    beside_xgboost()
    if len(sys.argv) > 1:
        with tempfile.TemporaryDirectory() as folder:
            models = {name: make_model(name) for name in ("logistic", "gram_pfn", "rank_pfn")}
            models["untrained"] = make_model("rank_pfn", checkpoint=untrained(Path(folder)))
            paths = sorted(Path(sys.argv[1]).glob("*.parquet"))
            rows = pd.DataFrame(row for path in paths for row in compare(path, models, 3))
        print(rows.pivot_table("auroc", "table", "model", margins=True).round(4).to_string())


if __name__ == "__main__":
    main()
