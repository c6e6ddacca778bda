"""A task's table as the workflow keeps it: one form, whatever the source, with a checksum."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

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
    feature_names: list[str] | None = None
    # A user's table lists its numerical columns. Those of the papers rotate every column.
    numerical: list[int] | None = None
    # Each row's position in the table as it came, if that had more rows.
    positions: NDArray[np.int64] | None = None

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def is_own(self) -> bool:
        return self.numerical is not None

    def used_rows(self) -> "Dataset":
        """The state-space paper drops rows that miss a value. A user's table keeps them all."""
        if self.is_own:
            return self
        kept = ~np.isnan(self.features).any(axis=1)
        labels = np.unique(self.labels[kept], return_inverse=True)[1]
        positions = np.flatnonzero(kept)
        return replace(self, features=self.features[kept], labels=labels, positions=positions)


def store_dataset(
    name: str,
    features: pd.DataFrame,
    labels: pd.Series,
    path: Path,
    *,
    source: str,
    numerical: list[int] | None = None,
    level_codes: Mapping[str, Sequence[int]] = MappingProxyType({}),
    unlabelled: Sequence[int] = (),
    notes: Sequence[str] = (),
) -> None:
    """`level_codes` has, for a column's position or for "y", the code of each level in the order of
    first appearance. The codes then depend on no name, type or order that the source declares.

    `unlabelled` has the positions of the source's rows that were left out, and `notes` what the
    report should say of the table.
    """
    if labels.isna().any():
        raise TabsymError(f"{source} has rows without a label. Replace it with a complete copy.")
    columns = (_numbers(column) for _, column in features.items())
    values = np.column_stack(
        [_recoded(c, level_codes.get(str(at))) for at, c in enumerate(columns)]
    )
    if np.isinf(values).any():
        raise TabsymError(f"{source} holds infinite values. Replace it with a faithful copy.")
    # Sorting the names makes the codes the same whether the source had text, categories or flags.
    names = labels.astype(str).to_numpy(dtype=str)
    codes = _recoded(np.unique(names, return_inverse=True)[1], level_codes.get("y")).astype(
        np.int64
    )
    class_names = names[np.unique(codes, return_index=True)[1]]
    frame = pd.DataFrame(values).add_prefix("x").assign(label=codes)
    header = {
        "task": name,
        "source": source,
        "feature_names": [str(column) for column in features],
        "numerical": numerical,
        "unlabelled": list(unlabelled),
        "notes": list(notes),
        "class_names": class_names.tolist(),
        "checksum": _exact_checksum(values, codes),
        "content": content_checksum(values, codes),
    }
    save_table(frame, path, header)


def load_dataset(path: Path) -> Dataset:
    frame, header = load_table(path)
    labels = frame.pop("label").to_numpy(np.int64)
    features = np.ascontiguousarray(frame.to_numpy(np.float64))
    if _exact_checksum(features, labels) != header["checksum"]:
        raise TabsymError(f"{path} does not match its checksum. Delete it and run again.")
    names, numerical = header["feature_names"], header.get("numerical")
    unlabelled = header.get("unlabelled", [])
    positions = np.delete(np.arange(len(labels) + len(unlabelled)), unlabelled)
    return Dataset(
        header["task"], features, labels, header["checksum"], names, numerical, positions
    )


def _numbers(column: pd.Series) -> NDArray[np.float64]:
    if not pd.api.types.is_numeric_dtype(column):
        codes = column.astype("category").cat.codes
        column = codes.where(codes >= 0)
    numbers: NDArray[np.float64] = column.to_numpy(np.float64, na_value=np.nan)
    return numbers


def _recoded(values: NDArray[Any], codes: Sequence[int] | None) -> NDArray[Any]:
    appearance, levels = pd.factorize(values)
    if codes is None or len(codes) != len(levels):
        return values
    return np.asarray(np.append(codes, np.nan)[appearance])


def content_checksum(features: NDArray[np.float64], labels: NDArray[np.int64]) -> str:
    """Hash the table at float32 precision, which is all that some copies of it have."""
    with np.errstate(over="ignore"):
        return _exact_checksum(features.astype(np.float32).astype(np.float64) + 0.0, labels)


def _exact_checksum(features: NDArray[np.float64], labels: NDArray[np.int64]) -> str:
    one_kind_of_nan = np.where(np.isnan(features), np.nan, features)
    return hashlib.sha256(one_kind_of_nan.tobytes() + labels.tobytes()).hexdigest()
