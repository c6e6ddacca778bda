"""Real tables that ship with scikit-learn and statsmodels, for runs without a network."""

from importlib import import_module

import pandas as pd

from tabsym.data.catalogue import BundledTask

IDENTIFIERS = ["individual"]


def load_bundled(task: BundledTask) -> tuple[pd.DataFrame, pd.Series]:
    if task.library == "statsmodels":
        frame = import_module(f"statsmodels.datasets.{task.table}").load_pandas().data
    else:
        load = getattr(import_module("sklearn.datasets"), f"load_{task.table}")
        frame = load(as_frame=True).frame
    labels = frame.pop(task.target)
    labels = task.make_labels(labels) if task.make_labels else labels
    return frame.drop(columns=IDENTIFIERS, errors="ignore"), labels.astype(int)
