"""Pretrained PFNs as estimators: `fit` only takes in the context."""

import warnings
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import Module

from tabsym.errors import TabsymError, TabsymWarning, unknown_name
from tabsym.models.base import Classifier
from tabsym.networks.column_pfn import ColumnPFN
from tabsym.networks.gram import GramPFN, WeighedSolvers
from tabsym.networks.loading import best_device, load_network
from tabsym.networks.row_pfn import RowPFN
from tabsym.symmetries import Codes, Table

READOUTS = ("joint", "isolated")
# Sub-contexts and queries are taken in groups of about this size, which stay in the cache.
COLUMN_TOKENS_PER_GROUP = 2048
QUERIES_PER_GROUP = 128
WIDEST_RATIO_OF_SCALES = 100

Network = TypeVar("Network", bound=Module)


class PFNClassifier(Classifier):
    def _tensor(self, array: Table | Codes) -> Tensor:
        """On the network's device, which after unpickling need not be this machine's best."""
        device = next(self.network_.parameters()).device
        return torch.tensor(np.ascontiguousarray(array), device=device)


class ColumnPFNClassifier(PFNClassifier):
    """Two classes and any number of features. It scales nothing: give it standardised columns."""

    binary_only = True

    def __init__(self, *, checkpoint: str | Path) -> None:
        self.checkpoint = checkpoint

    def _fit(self, context: Table, labels: Codes) -> None:
        self.network_ = network_from(self.checkpoint, ColumnPFN)
        self.context_, self.labels_ = self._tensor(context).float(), self._tensor(labels)

    def _predict_proba(self, queries: Table) -> Table:
        logits = self.network_(
            self.context_[None], self.labels_[None], self._tensor(queries).float()
        )
        return probabilities_of(logits[0])

    def predict_proba_of_subsets(self, queries: Table, subsets: Sequence[Codes]) -> Table:
        """(subsets, queries, 2): what a fit to each subset of the context's rows would predict."""
        network = self.network_
        group = max(1, COLUMN_TOKENS_PER_GROUP // self.n_features_in_)
        coefficients = torch.cat(
            [network.coefficients(part) for part in self._column_tokens(subsets).split(group)]
        )
        # Side by side, one product with the shared expansion serves every subset.
        side_by_side = coefficients.transpose(0, 1).flatten(1)
        logits = [
            network.logits((network.expand(part) @ side_by_side).unflatten(1, (len(subsets), -1)))
            for part in self._tensor(self._checked(queries)).float().split(QUERIES_PER_GROUP)
        ]
        return probabilities_of(torch.cat(logits).transpose(0, 1))

    def _column_tokens(self, subsets: Sequence[Codes]) -> Tensor:
        members_by_size = defaultdict(list)
        for member, rows in enumerate(subsets):
            members_by_size[len(rows)].append(member)
        tokens: dict[int, Tensor] = {}
        for members in members_by_size.values():
            stacked = self._tensor(np.stack([subsets[member] for member in members]))
            encoded = self.network_.encoder(self.context_[stacked], self.labels_[stacked])
            tokens.update(zip(members, encoded, strict=True))
        return torch.stack([tokens[member] for member in range(len(subsets))])


class RowPFNClassifier(PFNClassifier):
    """A Transformer, Mamba, Mamba-2 or Hydra PFN, as the checkpoint has it.

    With the `"joint"` read-out, the published one, context and queries pass as one sequence, so a
    state-space model's prediction depends on the other queries. With `"isolated"`, `fit` scans the
    context once and each query only reads the result. A checkpoint with a user's own mixer needs
    its import path as `backbone`.
    """

    def __init__(
        self,
        *,
        checkpoint: str | Path,
        readout: Literal["joint", "isolated"] = "joint",
        tail_rows: int | None = None,
        backbone: str | None = None,
    ) -> None:
        self.checkpoint = checkpoint
        self.readout = readout
        self.tail_rows = tail_rows
        self.backbone = backbone

    def _fit(self, context: Table, labels: Codes) -> None:
        if self.readout not in READOUTS:
            raise unknown_name("readout", self.readout, READOUTS)
        self.network_ = network_from(self.checkpoint, RowPFN, self.backbone)
        limits = self.network_.settings
        self._check_limits(
            features=(context.shape[1], limits.max_features),
            classes=(len(self.classes_), limits.max_classes),
        )
        if self.tail_rows:
            context = _with_short_tails(context, self.tail_rows)
        given = (self._tensor(context)[None], self._tensor(labels)[None])
        self.memory_ = self.network_.remember(*given) if self.readout == "isolated" else None
        self.context_ = given if self.memory_ is None else ()

    def _predict_proba(self, queries: Table) -> Table:
        rows = self._tensor(queries)[None]
        if self.memory_ is None:
            logits = self.network_(*self.context_, rows)
        else:
            logits = self.network_.read(self.memory_, rows)
        return probabilities_of(logits[0, :, : len(self.classes_)])


class GramPFNClassifier(PFNClassifier):
    """Invariant under all six symmetries, for any number of features and classes.

    Scaling each column would break that, so give it standardised columns.
    """

    def __init__(self, *, checkpoint: str | Path) -> None:
        self.checkpoint = checkpoint

    def _fit(self, context: Table, labels: Codes) -> None:
        scales = context.std(axis=0)[np.ptp(context, axis=0) > 0]
        if len(scales) and scales.max() > WIDEST_RATIO_OF_SCALES * scales.min():
            warnings.warn(
                f"The columns' scales range from {scales.min():.2g} to {scales.max():.2g}, and "
                "gram_pfn will overlook the small ones: standardise them first.",
                TabsymWarning,
                stacklevel=3,
            )
        self.network_ = network_from(self.checkpoint, GramPFN)
        self.memory_ = self.network_.remember(
            self._tensor(context)[None], self._tensor(labels)[None]
        )

    def _predict_proba(self, queries: Table) -> Table:
        return probabilities_of(self.network_.read(self.memory_, self._tensor(queries)[None])[0])


def _with_short_tails(context: Table, rows: int) -> Table:
    """Clip each column to the extremes that a context of `rows` would typically have.

    A long context holds rarer outliers, which inflate the standard deviation until the other rows
    look alike.
    """
    beyond = min((len(context) - 1) // rows, (len(context) - 1) // 2)
    ordered = np.sort(context, axis=0)
    return np.clip(context, ordered[beyond], ordered[-1 - beyond])


def network_from(
    checkpoint: str | Path, kind: type[Network], backbone: str | None = None
) -> Network:
    path = Path(checkpoint).resolve()
    if not path.is_file():
        raise TabsymError(f"There is no checkpoint at {checkpoint}. Give a .safetensors file.")
    modified = path.stat().st_mtime_ns
    return cast(Network, _shared_network(path, modified, cast(Hashable, kind), backbone))


@lru_cache(maxsize=4)
def _shared_network(path: Path, _modified: int, kind: Any, backbone: str | None) -> Module:
    """The members of an average, and the cells of a job, all read the same frozen weights."""
    network: Module = load_network(path, kind, best_device(), backbone)
    return network.double() if isinstance(network, WeighedSolvers) else network  # exact symmetries


def probabilities_of(logits: Tensor) -> Table:
    return logits.double().softmax(dim=-1).cpu().numpy()
