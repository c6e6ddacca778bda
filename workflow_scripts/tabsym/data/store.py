"""A task's table as the workflow keeps it: one form, whatever the source, with a checksum."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsym.errors import TabsymError
from tabsym.tables import load_table, save_table


@dataclass(frozen=True)
class Dataset:
    """Categories are integer codes, a missing value is NaN, and labels count from 0."""

    name: str
    features: NDArray[np.float64]
    labels: NDArray[np.int64]
    checksum: str

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    def complete_rows(self) -> "Dataset":
        """Without the rows that miss a value, as the state-space paper's protocol has it."""
        kept = ~np.isnan(self.features).any(axis=1)
        labels = np.unique(self.labels[kept], return_inverse=True)[1]
        return Dataset(self.name, self.features[kept], labels, self.checksum)


def store_dataset(
    name: str, features: pd.DataFrame, labels: pd.Series, path: Path, *, source: str
) -> None:
    if labels.isna().any():
        raise TabsymError(f"{source} has rows without a label. Replace it with a complete copy.")
    values = np.column_stack([_numbers(column) for _, column in features.items()])
    if np.isinf(values).any():
        raise TabsymError(f"{source} holds infinite values. Replace it with a faithful copy.")
    # Sorting the names makes the codes the same whether the source had text, categories or flags.
    class_names, codes = np.unique(labels.astype(str).to_numpy(dtype=str), return_inverse=True)
    frame = pd.DataFrame(values).add_prefix("x").assign(label=codes)
    header = {
        "task": name,
        "source": source,
        "feature_names": [str(column) for column in features],
        "class_names": class_names.tolist(),
        "checksum": _content_checksum(values, codes),
    }
    save_table(frame, path, header)


def load_dataset(path: Path) -> Dataset:
    frame, header = load_table(path)
    labels = frame.pop("label").to_numpy(np.int64)
    features = np.ascontiguousarray(frame.to_numpy(np.float64))
    if _content_checksum(features, labels) != header["checksum"]:
        raise TabsymError(f"{path} does not match its checksum. Delete it and run again.")
    return Dataset(header["task"], features, labels, header["checksum"])


def _numbers(column: pd.Series) -> NDArray[np.float64]:
    if not pd.api.types.is_numeric_dtype(column):
        codes = column.astype("category").cat.codes
        column = codes.where(codes >= 0)
    numbers: NDArray[np.float64] = column.to_numpy(np.float64, na_value=np.nan)
    return numbers


def _content_checksum(features: NDArray[np.float64], labels: NDArray[np.int64]) -> str:
    one_kind_of_nan = np.where(np.isnan(features), np.nan, features)
    return hashlib.sha256(one_kind_of_nan.tobytes() + labels.tobytes()).hexdigest()
