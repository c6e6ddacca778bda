"""TabPFN v2 and TabICL, each through its own package."""

import os
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.special import softmax

from tabsym.data.encoding import Intake
from tabsym.errors import TabsymError, require_known
from tabsym.models.base import Classifier, check_count, with_parameters
from tabsym.models.hub import HUB_FILES
from tabsym.networks.foundation import import_package
from tabsym.networks.loading import best_device, exclusive_torch
from tabsym.symmetries import Codes, Table

TABPFN_ROWS, TABPFN_FEATURES, TABPFN_CLASSES = 10_000, 500, 10

EnsemblePart = Literal["permutation", "preprocessing"]
Precision = Literal["float32", "package"]


@with_parameters
class FoundationClassifier(Classifier):
    """With no `weights`, the file is fetched into Hugging Face's cache.

    `ensemble_parts` names what differs between the members: the order of columns and classes
    (`"permutation"`) and the transform of the columns (`"preprocessing"`). None is both, and `()`
    is one plain pass. `precision="package"` lets the package use 16-bit floats where they are
    faster, and a prediction then moves with the other queries.
    """

    intake = Intake(filled=False)

    estimators: int
    weights: str | Path | None = None
    random_state: int | None = 0
    ensemble_parts: tuple[EnsemblePart, ...] | None = None
    precision: Precision = "float32"
    encode: bool = True

    def staged_predict_proba(self, X: ArrayLike) -> Iterator[Table]:
        """The prediction of the first 1, 2, ... `estimators` members, at the cost of the last.

        The members take turns between the package's two transforms. Where it has fewer distinct
        members than `estimators`, the last prediction repeats.
        """
        with exclusive_torch():
            groups = [self._stages(group) for group in self._groups_of(X)]
        stages = self._finished(np.concatenate(groups, axis=1))
        return (stages[min(count, len(stages) - 1)] for count in range(self.estimators))

    def _fit(self, context: Table, labels: Codes) -> None:
        check_count("estimators", self.estimators)
        require_known("precision", get_args(Precision), self.precision)
        if isinstance(self.ensemble_parts, str):
            raise TabsymError(f"ensemble_parts must be a tuple, as in ({self.ensemble_parts!r},).")
        require_known("ensemble part", get_args(EnsemblePart), *self.ensemble_parts or ())
        with exclusive_torch():
            self.model_ = self._unfitted().fit(context, labels)

    @exclusive_torch()  # the packages keep the state of a call on their networks
    def _predict_proba(self, queries: Table) -> Table:
        return super()._predict_proba(queries)

    def _varies(self, part: EnsemblePart) -> bool:
        return self.ensemble_parts is None or part in self.ensemble_parts

    def _ensemble_options(self) -> dict[str, Any]:
        is_plain = not any(self._varies(part) for part in get_args(EnsemblePart))
        return {
            "n_estimators": 1 if is_plain else int(self.estimators),
            # tabicl refuses numpy's integers.
            "random_state": None if self.random_state is None else int(self.random_state),
        }

    @abstractmethod
    def _unfitted(self) -> Any:
        """Return the package's classifier."""

    @abstractmethod
    def _stages(self, queries: Table) -> Table:
        """Return the prediction after each member, as (members, queries, classes)."""


class TabPFNv2Classifier(FoundationClassifier):
    def _fit(self, context: Table, labels: Codes) -> None:
        rows, features = context.shape
        self._check_limits(
            rows=(rows, TABPFN_ROWS),
            features=(features, TABPFN_FEATURES),
            classes=(len(self.classes_), TABPFN_CLASSES),
        )
        os.environ.setdefault("TABPFN_NO_BROWSER", "1")
        super()._fit(context, labels)

    def _unfitted(self) -> Any:
        return import_package("tabpfn").TabPFNClassifier(
            model_path=str(HUB_FILES["tabpfn_v2"].find(self.weights)),
            device=best_device(),
            **self._options(),
        )

    def _options(self, features_per_member: int | None = None) -> dict[str, Any]:
        from tabpfn.preprocessing import v2_classifier_preprocessor_configs

        config: dict[str, Any] = {}
        if not self._varies("permutation"):
            config |= {"FEATURE_SHIFT_METHOD": None, "CLASS_SHIFT_METHOD": None}
        transforms = v2_classifier_preprocessor_configs()
        if not self._varies("preprocessing"):
            transforms = [transform for transform in transforms if transform.name == "none"]
            config["PREPROCESS_TRANSFORMS"] = transforms
        if features_per_member:
            config["FEATURE_SUBSAMPLING_METHOD"] = "balanced"
            config["PREPROCESS_TRANSFORMS"] = [
                replace(transform, max_features_per_estimator=features_per_member)
                for transform in transforms
            ]
        return self._ensemble_options() | {
            "inference_config": config,
            "inference_precision": torch.float32 if self.precision == "float32" else "auto",
            "ignore_pretraining_limits": True,  # lifts its CPU limit; we check the others
        }

    def _stages(self, queries: Table) -> Table:
        logits = self.model_.predict_raw_logits(queries).astype(np.float64)
        members = softmax(logits / self.model_.softmax_temperature_, axis=-1)
        # The package lists its members sorted by transform and by the order of the classes.
        half = len(members) // 2
        return _running_means(_in_turns([members[:half], members[half:]]))


class TabICLClassifier(FoundationClassifier):
    def _fit(self, context: Table, labels: Codes) -> None:
        super()._fit(context, labels)
        # The package orders its transforms by a set, so its sums would round differently in each
        # process.
        ensemble = self.model_.ensemble_generator_
        for transform in sorted(ensemble.ensemble_configs_):
            ensemble.ensemble_configs_.move_to_end(transform)
            ensemble.class_shuffles_.move_to_end(transform)

    def _unfitted(self) -> Any:
        return import_package("tabicl").TabICLClassifier(
            model_path=str(HUB_FILES["tabicl"].find(self.weights)),
            allow_auto_download=False,
            device=(device := best_device()),
            # On a CPU the package holds a whole batch of members in memory.
            batch_size=1 if device.type == "cpu" else 8,
            **self._options(),
        )

    def _options(self) -> dict[str, Any]:
        options = self._ensemble_options()
        if not self._varies("permutation"):
            options |= {"feat_shuffle_method": "none", "class_shuffle_method": "none"}
        if not self._varies("preprocessing"):
            options["norm_methods"] = ["none"]
        if self.precision == "float32":
            options |= {"use_amp": False, "use_fa3": False}
        return options

    def _stages(self, queries: Table) -> Table:
        # The package has no public way to its members' logits.
        model, ensemble = self.model_, self.model_.ensemble_generator_
        caches, imputed = model.model_kv_cache_, model.X_encoder_.transform(queries)
        by_transform = []
        for transform, inputs in ensemble.transform(imputed, "test" if caches else "both").items():
            if caches:
                logits = model._batch_forward_with_cache(*inputs, caches[transform])
            else:
                logits = model._batch_forward(*inputs, ensemble.feature_shuffles_[transform])
            orders = np.array(ensemble.class_shuffles_[transform])
            by_transform.append(np.take_along_axis(logits, orders[:, None], axis=-1))
        means = _running_means(_in_turns(by_transform))
        stages: Table = softmax(means / model.softmax_temperature, axis=-1)
        return stages


def _in_turns(groups: list[Table]) -> Table:
    """The first member of each group, then the second of each, and so on."""
    return np.array([one for turn in zip_longest(*groups) for one in turn if one is not None])


def _running_means(members: Table) -> Table:
    counts = np.arange(1, len(members) + 1)
    means: Table = members.cumsum(axis=0, dtype=np.float64) / counts[:, None, None]
    return means
