"""TabPFN v2 and TabICL, each through its own package."""

import os
from pathlib import Path

from tabsym.models.baselines import LibraryClassifier
from tabsym.models.hub import HUB_FILES
from tabsym.symmetries import Codes, Table

TABPFN_ROWS, TABPFN_FEATURES, TABPFN_CLASSES = 10_000, 500, 10


class FoundationClassifier(LibraryClassifier):
    """With no `weights`, the file is fetched into Hugging Face's cache."""

    finite_only = False

    def __init__(
        self, *, estimators: int, weights: str | Path | None = None, random_state: int | None = 0
    ) -> None:
        self.estimators = estimators
        self.weights = weights
        self.random_state = random_state


class TabPFNv2Classifier(FoundationClassifier):
    def _fit(self, context: Table, labels: Codes) -> None:
        rows, features = context.shape
        self._check_limits(
            rows=(rows, TABPFN_ROWS),
            features=(features, TABPFN_FEATURES),
            classes=(len(self.classes_), TABPFN_CLASSES),
        )
        file = HUB_FILES["tabpfn_v2"]
        os.environ.setdefault("TABPFN_NO_BROWSER", "1")
        try:
            import tabpfn
        except ImportError as error:
            raise file.not_installed(error) from error
        model = tabpfn.TabPFNClassifier(
            model_path=str(file.find(self.weights)),
            n_estimators=self.estimators,
            random_state=self.random_state,
            ignore_pretraining_limits=True,  # lifts its CPU limit; the others are checked above
        )
        self.model_ = model.fit(context, labels)


class TabICLClassifier(FoundationClassifier):
    def _fit(self, context: Table, labels: Codes) -> None:
        file = HUB_FILES["tabicl"]
        try:
            import tabicl
        except ImportError as error:
            raise file.not_installed(error) from error
        model = tabicl.TabICLClassifier(
            model_path=str(file.find(self.weights)),
            allow_auto_download=False,
            n_estimators=self.estimators,
            random_state=self.random_state,
        )
        self.model_ = model.fit(context, labels)
