"""TabPFN v2 through the tabpfn package, and the file of its weights."""

import os
import shutil
from pathlib import Path

from tabsym.errors import TabsymError
from tabsym.files import atomic
from tabsym.models.baselines import LibraryClassifier
from tabsym.models.registry import TABPFN_FILE, existing_tabpfn_weights
from tabsym.symmetries import Codes, Table

# The package's default model and its "v2" default are both later ones than the paper used.
REPOSITORY = "Prior-Labs/TabPFN-v2-clf"
MAX_ROWS, MAX_FEATURES, MAX_CLASSES = 10_000, 500, 10
LEAVE_OUT = "or leave the model out with --config skip_models=tabpfn_v2"


class TabPFNv2Classifier(LibraryClassifier):
    """With no `weights`, the file is fetched into Hugging Face's cache."""

    finite_only = False

    def __init__(
        self, *, estimators: int, weights: str | Path | None = None, random_state: int | None = 0
    ) -> None:
        self.estimators = estimators
        self.weights = weights
        self.random_state = random_state

    def _fit(self, context: Table, labels: Codes) -> None:
        rows, features = context.shape
        self._check_limits(
            rows=(rows, MAX_ROWS),
            features=(features, MAX_FEATURES),
            classes=(len(self.classes_), MAX_CLASSES),
        )
        # Given a path that does not exist, tabpfn would start a download of its own.
        weights = (
            _from_hub() if self.weights is None else existing_tabpfn_weights(Path(self.weights))
        )
        os.environ.setdefault("TABPFN_NO_BROWSER", "1")
        try:
            from tabpfn import TabPFNClassifier
        except ImportError as error:
            raise _not_installed(error) from error
        model = TabPFNClassifier(
            model_path=str(weights),
            n_estimators=self.estimators,
            random_state=self.random_state,
            ignore_pretraining_limits=True,  # lifts its CPU limit; the others are checked above
        )
        self.model_ = model.fit(context, labels)


def fetch_weights(destination: Path) -> None:
    source = _from_hub()
    with atomic(destination) as scratch:
        shutil.copyfile(source, scratch)


def _from_hub() -> Path:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise _not_installed(error) from error
    try:
        return Path(hf_hub_download(REPOSITORY, TABPFN_FILE))
    except Exception as error:  # HTTP, connection and cache errors share no base class
        raise TabsymError(
            f"Could not get {TABPFN_FILE} from huggingface.co/{REPOSITORY} "
            f"({type(error).__name__}). Get the file elsewhere and give its path as "
            f"definitions.tabpfn_v2.weights, {LEAVE_OUT}."
        ) from error


def _not_installed(error: ImportError) -> TabsymError:
    return TabsymError(
        f"tabpfn_v2 needs the package {error.name}. Install tabsym's `tabpfn` extra, {LEAVE_OUT}."
    )
