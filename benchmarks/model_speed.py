"""CPU seconds of each base model's `fit` and `predict_proba`, as the table of docs/models.md.

OMP_NUM_THREADS=1 .venv/bin/python benchmarks/model_speed.py [--cap SECONDS] [MODEL ...]

A table has 40 columns, of numbers or of categories with 20 levels, and 1,000 queries. A cell that
reaches the cap is stopped, and longer tables of its kind are not tried.
"""

import argparse
import multiprocessing
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsym import TabsymError, list_models, make_model
from tabsym.errors import BeyondLimitsError

KINDS, SIZES = ("numbers", "categories"), (1000, 10_000, 100_000)
COLUMNS, LEVELS, QUERIES = 40, 20, 1000


@cache
def table(kind: str) -> tuple[pd.DataFrame, NDArray[np.bool_]]:
    """Ten columns add up to the log-odds, and the rest are noise."""
    rng, rows = np.random.default_rng(0), max(SIZES) + QUERIES
    codes = rng.integers(LEVELS, size=(rows, COLUMNS))
    effects = rng.normal(size=(LEVELS, COLUMNS))[codes, np.arange(COLUMNS)]
    y = effects[:, :10].sum(axis=1) > rng.logistic(size=rows)
    if kind == "categories":
        return pd.DataFrame(codes).astype("category"), y
    return pd.DataFrame(effects + rng.normal(scale=0.1, size=effects.shape)), y


def seconds(name: str, kind: str, rows: int, cap: float) -> tuple[float, float]:
    """Return the times of fitting and of predicting. At the cap, the timer ends this process."""
    X, y = table(kind)
    signal.setitimer(signal.ITIMER_PROF, cap)
    started = time.process_time()
    model = make_model(name).fit(X[:rows], y[:rows])
    fitted = time.process_time()
    model.predict_proba(X[-QUERIES:])
    return fitted - started, time.process_time() - fitted


def cells(name: str, kind: str, cap: float) -> Iterator[str]:
    for rows in SIZES:
        try:
            with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
                times = process.submit(seconds, name, kind, rows, cap).result()
        except (BrokenProcessPool, BeyondLimitsError) as error:
            yield "refused" if isinstance(error, BeyondLimitsError) else f"over {cap:g}"
            yield from ("" for longer in SIZES if longer > rows)
            return
        yield "+".join(f"{part:.0f}" if part >= 10 else f"{part:.1f}" for part in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(list_models()))
    parser.add_argument("--cap", type=float, default=30)
    arguments = parser.parse_args()

    headings = [f"{rows:,} rows of {kind}" for kind in KINDS for rows in SIZES]
    print("| Model |", " | ".join(headings), "|")
    print("|---" * (1 + len(headings)) + "|")
    for name in arguments.models:
        try:
            for X, y in map(table, KINDS):  # imports, loads and compiles before any fork
                make_model(name).fit(X[:100], y[:100]).predict_proba(X[:10])
        except TabsymError as error:
            print(f"| `{name}` | {error} |", flush=True)
            continue
        row = [cell for kind in KINDS for cell in cells(name, kind, arguments.cap)]
        print(f"| `{name}` |", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
