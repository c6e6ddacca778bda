"""AUROC, time and memory against the length of the context, with the queries held fixed."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from tabsym.data.splits import Split, make_split
from tabsym.data.store import Dataset
from tabsym.errors import BeyondLimitsError
from tabsym.evaluation.metrics import scores
from tabsym.evaluation.seeds import set_seeds
from tabsym.memory import MEGABYTE, peak_resident
from tabsym.progress import say

if TYPE_CHECKING:
    from tabsym.studies.length.study import LengthOptions

LENGTH_COLUMNS = ["split", "rows", "is_whole", "auroc", "log_loss", "seconds", "peak_mb", "status"]


def measure_lengths(
    model: Any,
    dataset: Dataset,
    key: int,
    options: "LengthOptions",
    *,
    label: str,
    on_gpu: bool,
    check_limits: Callable[[int, int, int], None] = lambda *_: None,
) -> pd.DataFrame:
    """A shorter context is the start of a longer one. Lengths only grow, so the process's peak
    memory is that of the current length. After a slow length, the longer ones are `skipped`."""
    splits = [make_split(dataset, options.split, key, number) for number in range(options.splits)]
    whole = len(splits[0].context)
    lengths = sorted({rows for rows in options.context_rows if rows < whole} | {whole})
    # CPU time does not count the waiting that other jobs cause.
    clock = time.perf_counter if on_gpu else time.process_time
    shape = splits[0].context.shape[1], dataset.classes
    check_limits(lengths[0], *shape)
    _one_pass(model, splits[0], lengths[0], clock)  # compiles scans and loads the weights
    records: list[dict[str, Any]] = []
    for rows in lengths:
        is_too_slow = any(r.get("seconds", 0) > options.max_seconds for r in records)
        status = "skipped" if is_too_slow else "ok"
        try:
            check_limits(rows, *shape)
        except BeyondLimitsError:
            status = "not_run"
        for number, split in enumerate(splits):
            record = {"split": number, "rows": rows, "is_whole": rows == whole, "status": status}
            if status == "ok":
                record |= _one_pass(model, split, rows, clock) | {"peak_mb": _peak_mb(on_gpu)}
            records.append(record)
        say(f"{label}: {rows:,} rows, {records[-1]['status']}")
    return pd.DataFrame(records, columns=LENGTH_COLUMNS)


def _one_pass(model: Any, split: Split, rows: int, clock: Callable[[], float]) -> dict[str, Any]:
    # Each class's first row comes first, so that no short context lacks a class.
    firsts = np.unique(split.labels, return_index=True)[1]
    order = np.concatenate([firsts, np.delete(np.arange(len(split.labels)), firsts)])
    chosen = np.sort(order[: max(rows, split.classes)])
    fitted = clone(model, safe=False)
    set_seeds(fitted, lambda _: 0)
    started = clock()
    fitted.fit(split.context[chosen], split.labels[chosen])
    probabilities = np.asarray(fitted.predict_proba(split.queries))
    return {"seconds": clock() - started} | scores(split.query_labels, probabilities)


def _peak_mb(on_gpu: bool) -> float:
    if not on_gpu:
        return peak_resident() / MEGABYTE
    import torch

    return torch.cuda.max_memory_allocated() / MEGABYTE
