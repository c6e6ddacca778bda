"""One cell's 50 sub-contexts, batched, beside the paper's literal loop.

.venv/bin/python benchmarks/subcontexts.py
"""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.base import clone

import tabsym
from clock import best_seconds
from tabsym.models.kinds import build_network
from tabsym.studies.registry import load_settings
from tabsym.symmetries import Codes, Table
from tabsym.training.pretraining import pretrain

# Context rows, queries and features, as in bank-marketing and pol.
SHAPES = [(7404, 3174, 7), (7057, 3025, 26)]


def batched(model: Any, context: Table, labels: Codes, queries: Table) -> Any:
    return model.fit(context, labels).predict_proba(queries)


def literal_loop(model: Any, context: Table, labels: Codes, queries: Table) -> Any:
    subsets = model.fit(context, labels).subsets_
    fits = (clone(model.model).fit(context[rows], labels[rows]) for rows in subsets)
    return np.mean([fit.predict_proba(queries) for fit in fits], axis=0)


def main() -> None:
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    print("| Model | Queries x features | Batched (s) | Loop (s) | Speed-up |\n" + "|---" * 5 + "|")
    for name in ("column_pfn", "scalar_pfn"):
        # The cost does not depend on the weights, so one step of training will do.
        one_step = {"recipes": {name: {"trainer": {"steps": 1}, "held_out_batches": 1}}}
        with tempfile.TemporaryDirectory() as folder:
            checkpoint = Path(folder) / "network.safetensors"
            recipe = load_settings(one_step).recipes[name]
            pretrain(
                build_network(recipe.network, 0), recipe, checkpoint, device=torch.device("cpu")
            )
            model = tabsym.make_model(name, checkpoint=checkpoint)
            for rows, queries, features in SHAPES:
                table = rng.normal(size=(rows + queries, features))
                given = (model, table[:rows], rng.integers(2, size=rows), table[rows:])
                calls = {way.__name__: partial(way, *given) for way in (batched, literal_loop)}
                fast, slow = best_seconds(calls, repeats=3).values()
                shape = f"{queries:,} x {features}"
                print(f"| {name} | {shape} | {fast:.2f} | {slow:.2f} | {slow / fast:.1f}x |")


if __name__ == "__main__":
    main()
