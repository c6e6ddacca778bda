"""Pretrained PFNs as estimators: `fit` only takes in the context."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, cast

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import Module

from tabsym.data.encoding import Intake
from tabsym.errors import BeyondLimitsError, TabsymError, require_known
from tabsym.models.base import Classifier, with_parameters
from tabsym.models.calibration import RARE_SHARE
from tabsym.models.kinds import kind_of
from tabsym.models.subcontexts import stratified_sample
from tabsym.networks.blocks import in_spans
from tabsym.networks.checkpoints import load_header
from tabsym.networks.column_pfn import ColumnPFN
from tabsym.networks.gram import GramPFN, WeighedSolvers
from tabsym.networks.loading import best_device, default_modes, load_network
from tabsym.networks.row_pfn import RowPFN
from tabsym.settings.recipes import Recipe
from tabsym.symmetries import Codes, Table

READOUTS = ("joint", "isolated")
# Sub-contexts and queries are taken in groups of about this size, which stay in the cache.
COLUMN_TOKENS_PER_GROUP = 2048
QUERIES_PER_GROUP = 128
# In a joint pass, many more queries than context rows would wash the context out of the state.
JOINT_QUERIES_PER_ROW = 4
ISOLATED_QUERIES_AT_ONCE = 16
# Attention's time grows with the square of the rows, so it gets a sample of a longer table.
ATTENTION_ROWS = 10_000

Network = TypeVar("Network", bound=Module)


@with_parameters
class PFNClassifier(Classifier):
    checkpoint: str | Path
    encode: bool = True

    @default_modes()
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return super().fit(X, y)

    @default_modes()
    def predict_proba(self, X: ArrayLike) -> Table:
        return super().predict_proba(X)

    def _tensor(self, array: Table | Codes) -> Tensor:
        """Put it on the network's device, which after unpickling need not be the best one."""
        device = next(self.network_.parameters()).device
        return torch.tensor(np.ascontiguousarray(array), device=device)


class ColumnPFNClassifier(PFNClassifier):
    """Two classes and any number of features."""

    binary_only = True
    intake = Intake(balanced=True)

    def _fit(self, context: Table, labels: Codes) -> None:
        self.network_ = network_from(self.checkpoint, ColumnPFN)
        self.context_, self.labels_ = self._tensor(context).float(), self._tensor(labels)

    def _predict_proba(self, queries: Table) -> Table:
        logits = self.network_(
            self.context_[None], self.labels_[None], self._tensor(queries).float()
        )
        return probabilities_of(logits[0])

    @default_modes()
    def predict_proba_of_subsets(self, queries: Table, subsets: Sequence[Codes]) -> Table:
        """Predict as a fit to each subset of the context's rows would: (subsets, queries, 2)."""
        network = self.network_
        group = max(1, COLUMN_TOKENS_PER_GROUP // self.n_features_in_)
        coefficients = torch.cat(
            [network.coefficients(part) for part in self._column_tokens(subsets).split(group)]
        )
        # Side by side, one product with the shared expansion serves every subset.
        side_by_side = coefficients.transpose(0, 1).flatten(1)
        rows = self._tensor(self._checked(queries)).float()
        # Small results between large temporaries would keep the allocator from reusing those.
        logits = rows.new_empty(len(rows), len(subsets), 2)
        for part, answers in zip(
            *(t.split(QUERIES_PER_GROUP) for t in (rows, logits)), strict=True
        ):
            summed = network.expand(part) @ side_by_side
            answers.copy_(network.logits(summed.unflatten(1, (len(subsets), -1))))
        return probabilities_of(logits.transpose(0, 1))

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


@with_parameters
class ReadingClassifier(PFNClassifier):
    """Queries read the memory of the context, or pass beside the context if there is none.

    The encoder puts the context in the canonical order, unless `keep_order` is set.
    """

    readout = "isolated"  # a parameter only of RowPFNClassifier

    backbone: str | None = None
    keep_order: bool = False

    @property
    def intake(self) -> Intake:  # type: ignore[override]
        is_shuffled = self.readout != "joint" and not self.keep_order
        return Intake(distinct=True, shuffled=is_shuffled, calibrated=True)

    def _affordable(self, context: Table, labels: Codes) -> tuple[Table, Codes]:
        has_attention = isinstance(self.network_, RowPFN) and (
            self.network_.settings.mixer == "attention"
        )
        if not (has_attention and self.encode and self.intake.shuffled):
            return context, labels
        rows = stratified_sample(labels, ATTENTION_ROWS, 0, RARE_SHARE)
        return context[rows], labels[rows]

    def _read(self, queries: Tensor) -> Table:
        if self.memory_ is None:
            passes = queries[None].split(JOINT_QUERIES_PER_ROW * self.context_[0].shape[1], dim=1)
            logits = torch.cat([self.network_(*self.context_, part) for part in passes], dim=1)
        else:
            logits = self.network_.read(self.memory_, queries[None])
        self._check_limits(classes=(len(self.classes_), logits.shape[-1]))
        return probabilities_of(logits[0, :, : len(self.classes_)])


@with_parameters
class RowPFNClassifier(ReadingClassifier):
    """A Transformer, Mamba, Mamba-2 or Hydra PFN, as the checkpoint has it.

    With the `"isolated"` read-out, `fit` scans the context once and each query only reads the
    result. With `"joint"`, the published one, context and queries pass as one sequence, so a
    state-space model's prediction depends on the other queries. A checkpoint with a user's own
    mixer needs its import path as `backbone`. Not `trained`, it has the weights of step 0.
    """

    readout: Literal["joint", "isolated"] = "isolated"
    tail_rows: int | None = None
    trained: bool = True

    def _fit(self, context: Table, labels: Codes) -> None:
        require_known("readout", READOUTS, self.readout)
        self.network_ = network_from(self.checkpoint, RowPFN, self.backbone, trained=self.trained)
        limits = self.network_.settings
        self._check_limits(
            features=(context.shape[1], limits.max_features),
            classes=(len(self.classes_), limits.max_classes),
        )
        context, labels = self._affordable(context, labels)
        if self.tail_rows:
            context = _with_short_tails(context, self.tail_rows)
        given = (self._tensor(context)[None], self._tensor(labels)[None])
        has_memory = self.readout == "isolated" and not limits.backbone
        self.memory_ = self.network_.remember(*given) if has_memory else None
        self.context_: tuple[Tensor, ...] = given if self.memory_ is None else ()

    def _predict_proba(self, queries: Table) -> Table:
        if self.memory_ is not None or self.readout == "joint":
            return self._read(self._tensor(queries))
        # A user's backbone keeps no memory, so each query follows its own copy of the context.
        context, labels = self.context_
        logits = [
            self.network_(context.expand(len(part), -1, -1), labels.expand(len(part), -1), part)
            for part in self._tensor(queries)[:, None].split(ISOLATED_QUERIES_AT_ONCE)
        ]
        return probabilities_of(torch.cat(logits)[:, 0, : len(self.classes_)])


@with_parameters
class AnyPFNClassifier(ReadingClassifier):
    """Whatever network the checkpoint holds. One that is a user's needs its import path."""

    network: str | None = None

    def _fit(self, context: Table, labels: Codes) -> None:
        settings = Recipe.model_validate(load_header(Path(self.checkpoint))["recipe"]).network
        if not settings.takes(context.shape[1], len(self.classes_)):
            raise BeyondLimitsError(
                f"The table has {context.shape[1]} features and {len(self.classes_)} classes, "
                "which is more than the network takes. Use fewer, or another model."
            )
        own_code = self.network or self.backbone
        self.network_ = network_from(self.checkpoint, kind_of(settings).network_class(), own_code)
        context, labels = self._affordable(context, labels)
        self.context_ = self._tensor(context).float()[None], self._tensor(labels)[None]
        is_isolated = hasattr(self.network_, "remember") and not settings.own_code
        self.memory_ = self.network_.remember(*self.context_) if is_isolated else None

    def _predict_proba(self, queries: Table) -> Table:
        return self._read(self._tensor(queries).float())


class SolverClassifier(PFNClassifier):
    """Its network fits solvers to the context, and judges them by leaving each row out."""

    def _solve(self, context: Table, labels: Codes) -> None:
        given = self._tensor(context)[None], self._tensor(labels)[None]
        self.memory_, left_out, classes = self.network_.fit(*given)
        logits = in_spans(lambda s: self.network_.weighing.combine(s, self.memory_.trust), left_out)
        self._left_out = probabilities_of(logits[0]), classes[0].argmax(dim=-1).cpu().numpy()

    def _predict_proba(self, queries: Table) -> Table:
        return probabilities_of(self.network_.read(self.memory_, self._tensor(queries)[None])[0])


class GramPFNClassifier(SolverClassifier):
    """Any number of features and classes.

    Bare, it is invariant under all six symmetries. Scaling each column, as the encoder does,
    costs it the invariance under rotation.
    """

    intake = Intake(by_level=True, narrow=True, distinct=True, calibrated=True)

    def _fit(self, context: Table, labels: Codes) -> None:
        self.network_ = network_from(self.checkpoint, GramPFN)
        self._solve(context, labels)


def _with_short_tails(context: Table, rows: int) -> Table:
    """Clip each column to the extremes that a context of `rows` would typically have.

    A long context holds rarer outliers, which inflate the standard deviation until the other rows
    look alike.
    """
    beyond = min((len(context) - 1) // rows, (len(context) - 1) // 2)
    ordered = np.sort(context, axis=0)
    return np.clip(context, ordered[beyond], ordered[-1 - beyond])


def network_from(
    checkpoint: str | Path,
    kind: type[Network],
    own_code: str | None = None,
    *,
    trained: bool = True,
) -> Network:
    path = Path(checkpoint).resolve()
    if not path.is_file():
        raise TabsymError(f"There is no checkpoint at {checkpoint}. Give a .safetensors file.")
    modified = path.stat().st_mtime_ns
    return cast(Network, _shared_network(path, modified, cast(Hashable, kind), own_code, trained))


@lru_cache(maxsize=4)
def _shared_network(
    path: Path, _modified: int, kind: Any, own_code: str | None, trained: bool
) -> Module:
    """The members of an average, and the cells of a job, all read the same frozen weights."""
    network: Module = load_network(path, kind, best_device(), own_code, trained=trained)
    return network.double() if isinstance(network, WeighedSolvers) else network  # exact symmetries


def probabilities_of(logits: Tensor) -> Table:
    return logits.double().softmax(dim=-1).cpu().numpy()
