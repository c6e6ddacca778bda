"""Real tables that ship with scikit-learn and statsmodels, for runs without a network."""

from collections.abc import Callable
from importlib import import_module

import pandas as pd

from tabsym.data.catalogue import BundledTask

MakeLabels = Callable[[pd.Series], pd.Series]

# Task: (the library's name for the table, its target column, the classes made of that column).
SOURCES: dict[str, tuple[str, str, MakeLabels | None]] = {
    "breast_cancer": ("breast_cancer", "target", None),
    "digits": ("digits", "target", None),
    "digits_parity": ("digits", "target", lambda digit: digit % 2),
    "diabetes_progression": ("diabetes", "target", lambda value: value > value.median()),
    "iris": ("iris", "target", None),
    "wine": ("wine", "target", None),
    "anes96": ("anes96", "vote", None),
    "fair": ("fair", "affairs", lambda time: time > 0),
    "modechoice": ("modechoice", "choice", None),
    "randhie": ("randhie", "mdvis", lambda visits: visits > 0),
}
IDENTIFIERS = ["individual"]


def load_bundled(task: BundledTask) -> tuple[pd.DataFrame, pd.Series]:
    table, target, make_labels = SOURCES[task.name]
    if task.library == "statsmodels":
        frame = import_module(f"statsmodels.datasets.{table}").load_pandas().data
    else:
        frame = getattr(import_module("sklearn.datasets"), f"load_{table}")(as_frame=True).frame
    labels = frame.pop(target)
    labels = make_labels(labels) if make_labels else labels
    return frame.drop(columns=IDENTIFIERS, errors="ignore"), labels.astype(int)
