"""read_table beside pandas.read_csv, on CSV files of 20 numerical columns and a label.

.venv/bin/python benchmarks/reading.py [ROWS ...]
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from clock import best_seconds
from tabsym import read_table

STYLES = {"17 digits": "%.17g", "4 decimals": "%.4f", "whole numbers": "%d"}


def write(path: Path, rows: int, style: str) -> None:
    """A block of rows is repeated, since writing takes far longer than reading."""
    rng = np.random.default_rng(0)
    block = np.c_[rng.normal(size=(20_000, 20)) * 300, rng.integers(2, size=20_000)]
    with path.open("w") as file:
        print(*(f"x{column}" for column in range(20)), "label", sep=",", file=file)
        file.write(
            "".join(",".join([style] * 20 + ["%d\n"]) % tuple(r) for r in block) * (rows // 20_000)
        )


def peak_bytes(path: Path) -> int:
    """What reading adds to a new process."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    read_table(path, "label")
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return added * (1 if sys.platform == "darwin" else 1024)


def measure(path: Path, name: str, pool: ProcessPoolExecutor) -> None:
    peak, size = pool.submit(peak_bytes, path).result(), path.stat().st_size
    rivals = {"ours": lambda: read_table(path, "label"), "pandas": lambda: pd.read_csv(path)}
    ours, pandas = best_seconds(rivals, 2, time.process_time).values()
    print(
        f"{name}, {size / 1e6:.0f} MB: {ours:.2f} s, pandas {pandas:.2f} s, ratio "
        f"{ours / pandas:.1f}. Peak memory {peak / size:.1f} times the file."
    )


def main() -> None:
    # The workers descend from a server that starts now: a child inherits its parent's peak.
    pool = ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1)
    with pool, tempfile.TemporaryDirectory() as folder:
        pool.submit(int).result()
        for rows in map(int, sys.argv[1:] or ["200000", "2000000"]):
            for name, style in STYLES.items():
                write(path := Path(folder, "table.csv"), rows, style)
                measure(path, f"{rows:,} rows, {name}", pool)


if __name__ == "__main__":
    main()
