"""TabPFN v2 and TabICL with small weights of our own, run by their packages' classifiers."""

from dataclasses import field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from tabsym.errors import TabsymError
from tabsym.models.base import with_parameters
from tabsym.models.calibration import RARE_SHARE
from tabsym.models.foundation import (
    TABPFN_FEATURES,
    TABPFN_ROWS,
    FoundationClassifier,
    Precision,
    TabICLClassifier,
    TabPFNv2Classifier,
)
from tabsym.models.pfn import network_from
from tabsym.models.subcontexts import stratified_sample
from tabsym.networks.foundation import PackageNetwork, TabICL, TabPFNv2
from tabsym.networks.loading import best_device, exclusive_torch
from tabsym.symmetries import Codes, Table

# Queries are taken in groups of about this many cells, which bounds the memory.
CELLS_PER_GROUP = 32_768


@with_parameters
class SmallFoundationClassifier(FoundationClassifier):
    """`fit` runs the network over the context, and each query only reads the result.

    A context of more than `context_rows` rows is cut to a stratified sample, which all members
    share. It depends only on the labels and `random_state`.
    """

    network_class: ClassVar[type[PackageNetwork]]
    features_per_member: ClassVar[int] = TABPFN_FEATURES

    checkpoint: str | Path
    context_rows: int | None = None
    # Only the released models take these two.
    weights: None = field(default=None, init=False)
    precision: Precision = field(default="float32", init=False)

    def _fit(self, context: Table, labels: Codes) -> None:
        classes = len(self.classes_)
        self._check_limits(classes=(classes, self._network().settings.max_classes))
        if self.context_rows is not None:
            if not isinstance(self.context_rows, int | np.integer) or self.context_rows < classes:
                raise TabsymError(
                    f"context_rows must be None or a whole number of at least {classes}, one for "
                    f"each class, got {self.context_rows!r}."
                )
            least_share = RARE_SHARE if self.encode else 0.0
            rows = stratified_sample(labels, self.context_rows, self.random_state, least_share)
            if self.encode:
                self._odds = np.bincount(labels) / np.bincount(labels[rows])
            context, labels = context[rows], labels[rows]
        self._check_limits(
            rows=(len(context), TABPFN_ROWS), features=(context.shape[1], TABPFN_FEATURES)
        )
        super()._fit(context.astype(np.float64), labels)

    @exclusive_torch()
    def _predict_proba(self, queries: Table) -> Table:
        groups = [self.model_.predict_proba(group) for group in self._groups(queries)]
        probabilities = np.concatenate(groups, dtype=np.float64)
        normalised: Table = probabilities / probabilities.sum(axis=1, keepdims=True)
        return normalised

    def _stages(self, queries: Table) -> Table:
        stages_of = super()._stages  # type: ignore[safe-super]
        return np.concatenate([stages_of(group) for group in self._groups(queries)], axis=1)

    def _groups(self, queries: Table) -> list[Table]:
        size = CELLS_PER_GROUP // min(queries.shape[1], self.features_per_member)
        return np.split(queries.astype(np.float64), range(size, len(queries), size))

    def _network(self) -> PackageNetwork:
        return network_from(self.checkpoint, self.network_class)


class SmallTabPFNv2Classifier(SmallFoundationClassifier, TabPFNv2Classifier):
    """On a wide table, each member sees its own subset of the columns."""

    network_class = TabPFNv2
    features_per_member = 80  # with the columns that its transform adds

    def _unfitted(self) -> Any:
        from tabpfn import ModelSpecs, TabPFNClassifier
        from tabpfn.architectures.tabpfn_v2 import TabPFNV2Config
        from tabpfn.constants import ModelVersion
        from tabpfn.inference_config import InferenceConfig

        network = self._network()
        specs = ModelSpecs(
            model=network.model,
            architecture_config=TabPFNV2Config(**network.config),
            inference_config=InferenceConfig.get_default("multiclass", ModelVersion.V2),
        )
        return TabPFNClassifier(
            model_path=specs,
            device=best_device(),
            # In the other modes, the queries help to decide which columns count as constant.
            fit_mode="fit_with_cache",
            kv_cache_precision="auto",  # not quantised
            memory_saving_mode=False,
            **self._options(self.features_per_member),
        )


class SmallTabICLClassifier(SmallFoundationClassifier, TabICLClassifier):
    network_class = TabICL

    def _unfitted(self) -> Any:
        from tabsym.models.tabicl_in_memory import InMemoryTabICL

        model = InMemoryTabICL(device=best_device(), kv_cache=True, batch_size=1, **self._options())
        model.network = self._network().model
        return model
