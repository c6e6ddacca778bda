"""rank_pfn's time beside gram_pfn's, its memory, and its skill before and after pretraining.

.venv/bin/python benchmarks/rank_pfn.py [FOLDER]

FOLDER has Parquet tables for the skill, as for benchmarks/small_models.py.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_classification

from clock import best_seconds
from small_models import compare
from tabsym import make_model
from tabsym.models.catalogue import Catalogue
from tabsym.models.kinds import build_network
from tabsym.networks.checkpoints import load_checkpoint, published_checkpoint, save_checkpoint


def fit_and_predict(name: str, rows: int) -> None:
    X, y = make_classification(rows + 1000, 100, n_informative=10, random_state=0)
    make_model(name).fit(X[:rows], y[:rows]).predict_proba(X[rows:])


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
    if len(sys.argv) > 1:
        with tempfile.TemporaryDirectory() as folder:
            models = {name: make_model(name) for name in ("logistic", "gram_pfn", "rank_pfn")}
            models["untrained"] = make_model("rank_pfn", checkpoint=untrained(Path(folder)))
            paths = sorted(Path(sys.argv[1]).glob("*.parquet"))
            rows = pd.DataFrame(row for path in paths for row in compare(path, models, 3))
        print(rows.pivot_table("auroc", "table", "model", margins=True).round(4).to_string())


if __name__ == "__main__":
    main()
