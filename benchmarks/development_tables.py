"""Models' AUROC on a folder of Parquet tables that are in no study.

.venv/bin/python benchmarks/development_tables.py FOLDER logistic mamba_pfn mamba_pfn=CHECKPOINT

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

CONTEXT_ROWS, QUERY_ROWS, MOST_CLASSES = 512, 1000, 10


def compare(path: Path, models: dict[str, Any], splits: int) -> Iterator[dict[str, Any]]:
    table = pd.read_parquet(path)
    target = table.iloc[:, -1]
    if pd.api.types.is_numeric_dtype(target) and target.nunique() > MOST_CLASSES:
        target = target > target.median()
    labels = pd.factorize(target, sort=True)[0]
    for split in range(splits):
        size = min(CONTEXT_ROWS, len(table) // 2)
        context, rest = train_test_split(
            np.arange(len(table)), train_size=size, stratify=labels, random_state=split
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
    parser.add_argument("models", nargs="+", metavar="model[=checkpoint]")
    parser.add_argument("--splits", type=int, default=3)
    arguments = parser.parse_args()

    paths = sorted(arguments.folder.glob("*.parquet"))
    if not paths:
        parser.error(f"{arguments.folder} holds no .parquet file")
    models = {}
    for place, word in enumerate(arguments.models, 1):
        name, _, checkpoint = word.partition("=")
        options: dict[str, Any] = {"checkpoint": Path(checkpoint)} if checkpoint else {}
        models[f"{place}. {name}"] = make_model(name, **options)

    rows = pd.DataFrame(row for path in paths for row in compare(path, models, arguments.splits))
    summary = rows.pivot_table("auroc", "table", "model", margins=True, margins_name="mean")
    summary.loc["CPU seconds"] = rows.groupby("model").cpu_seconds.median()
    print(summary[list(models)].round(4).to_string())


if __name__ == "__main__":
    main()
