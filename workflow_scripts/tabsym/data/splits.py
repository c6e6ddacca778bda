"""Dividing a table into a context and queries, shuffled and standardised."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import FunctionTransformer, QuantileTransformer, StandardScaler

from tabsym.data.store import Dataset
from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.settings.splits import SplitDesign

# Keeps a split's random numbers apart from those of the draw with the same number.
SPLIT_STREAM = 1
MAX_ATTEMPTS = 1000
UNDEFINED = "AUROC is undefined: fewer than two of the classes have two rows or more."


@dataclass(frozen=True)
class Split:
    context: NDArray[np.float64]
    labels: NDArray[np.int64]
    queries: NDArray[np.float64]
    query_labels: NDArray[np.int64]
    classes: int
    query_rows: NDArray[np.int64]  # their positions in the table as it came


def make_split(
    dataset: Dataset, design: SplitDesign, key: int, number: int, factor: float = 1.0
) -> Split:
    """Both sides are shuffled: several tables come sorted by class, which a model could read."""
    rng = np.random.default_rng([key, number, SPLIT_STREAM])
    context_rows, query_rows = _choose_rows(dataset, design, rng)
    context, queries = dataset.features[context_rows], dataset.features[query_rows]
    if dataset.is_own:
        if len(np.unique(dataset.labels[query_rows])) < 2:
            raise BeyondLimitsError(UNDEFINED)
        imputer = SimpleImputer(keep_empty_features=True).fit(context)
        context, queries = imputer.transform(context), imputer.transform(queries)
    if design.scaling == "quantile":
        scaler = QuantileTransformer(
            n_quantiles=min(1000, len(context)), output_distribution="normal", subsample=None
        )
    else:
        scaler = StandardScaler() if design.scaling == "zscore" else FunctionTransformer()
    return Split(
        context=factor * scaler.fit_transform(context),
        labels=dataset.labels[context_rows],
        queries=factor * scaler.transform(queries),
        query_labels=dataset.labels[query_rows],
        classes=dataset.classes,
        query_rows=query_rows if dataset.positions is None else dataset.positions[query_rows],
    )


def split_any_classes(
    labels: NDArray[np.int64], query_share: float, rows: int, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """About `rows` shuffled rows, stratified into a context and queries.

    No class is too small: its first row goes to the context and its second to the queries.
    """
    context, queries = [], []
    for code in range(labels.max() + 1):
        members = rng.permutation(np.flatnonzero(labels == code))
        members = members[: max(len(members) * rows // len(labels), 2)]
        asked = min(max(round(query_share * len(members)), 1), len(members) - 1)
        queries.append(members[:asked])
        context.append(members[asked:])
    return rng.permutation(np.concatenate(context)), rng.permutation(np.concatenate(queries))


def _choose_rows(
    dataset: Dataset, design: SplitDesign, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    labels = dataset.labels
    context_size, query_size = design.sizes(len(labels))
    if dataset.is_own:
        rows = context_size + query_size
        return split_any_classes(labels, query_size / rows, rows, rng)
    counts = np.bincount(labels, minlength=2)
    if counts.min() >= 2 and min(context_size, query_size) >= len(counts):
        for _ in range(MAX_ATTEMPTS):
            context, queries = train_test_split(
                np.arange(len(labels)),
                train_size=context_size,
                test_size=query_size,
                stratify=labels if design.stratified else None,
                random_state=int(rng.integers(2**32)),
            )
            if all(len(np.unique(labels[side])) == len(counts) for side in (context, queries)):
                return context, queries
    raise TabsymError(
        f"Cannot split {dataset.name} into {context_size} context rows and {query_size} queries "
        f"with every class on both sides: its classes have {counts.tolist()} complete rows. "
        "Allow more rows in the study's `split`, or leave the task out."
    )
