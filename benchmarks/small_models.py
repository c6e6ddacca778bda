"""The small foundation models beside logistic regression, on a folder of Parquet tables.

.venv/bin/python benchmarks/small_models.py FOLDER [--checkpoints results/standard/checkpoints]

The last column of each table is its target. A number with many values is cut at its median.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from tabsym import make_model
from tabsym.data.encoding import Encoder
from tabsym.evaluation.metrics import auroc

SMALL_MODELS = ("tabpfn_v2_small", "tabicl_small")
CONTEXT_ROWS, QUERY_ROWS, MOST_CLASSES = 512, 1000, 10


def compare(path: Path, models: dict[str, Any], splits: int) -> Iterator[dict[str, Any]]:
    table = pd.read_parquet(path)
    target = table.iloc[:, -1]
    if pd.api.types.is_numeric_dtype(target) and target.nunique() > MOST_CLASSES:
        target = target > target.median()
    labels = pd.factorize(target, sort=True)[0]
    for split in range(splits):
        context, rest = train_test_split(
            np.arange(len(table)), train_size=CONTEXT_ROWS, stratify=labels, random_state=split
        )
        known = np.unique(labels[context])  # a very rare class may be left out
        queries = rest[np.isin(labels[rest], known)][:QUERY_ROWS]
        encoder = Encoder()
        encoder.fit(table.iloc[context, :-1])
        features = encoder(table.iloc[:, :-1])
        for name, model in models.items():
            started = time.process_time()
            probabilities = model.fit(features[context], labels[context]).predict_proba(
                features[queries]
            )
            yield {
                "table": path.stem,
                "model": name,
                "cpu_seconds": time.process_time() - started,
                "auroc": auroc(np.searchsorted(known, labels[queries]), probabilities),
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--checkpoints", type=Path, help="a folder; the package's by default")
    parser.add_argument("--estimators", type=int, default=8)
    parser.add_argument("--splits", type=int, default=3)
    arguments = parser.parse_args()

    paths = sorted(arguments.folder.glob("*.parquet"))
    if not paths:
        parser.error(f"{arguments.folder} holds no .parquet file")
    models = {"logistic": make_model("logistic")}
    for name in SMALL_MODELS:
        options = {"estimators": arguments.estimators}
        if arguments.checkpoints:
            found = list(arguments.checkpoints.glob(f"{name}*.safetensors"))
            if len(found) != 1:
                parser.error(f"{arguments.checkpoints} holds {len(found)} checkpoints of {name}")
            options["checkpoint"] = found[0]
        models[name] = make_model(name, **options)

    rows = pd.DataFrame(row for path in paths for row in compare(path, models, arguments.splits))
    summary = rows.pivot_table("auroc", "table", "model", margins=True, margins_name="mean")
    summary.loc["CPU seconds"] = rows.groupby("model").cpu_seconds.median()
    print(summary[list(models)].round(3).to_string())


if __name__ == "__main__":
    main()
