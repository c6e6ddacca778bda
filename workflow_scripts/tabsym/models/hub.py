"""The weights of other people's models, from huggingface.co or from a path that the user gives."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from tabsym.errors import TabsymError
from tabsym.files import atomic


@dataclass(frozen=True)
class HubFile:
    model: str
    extra: str
    repository: str
    name: str

    def find(self, path: str | Path | None) -> Path:
        """Given a path that does not exist, the model's package would start its own download."""
        return self._from_hub() if path is None else self.at(Path(path))

    def at(self, path: Path) -> Path:
        path = path.expanduser()
        if not path.is_file():
            raise self._error(
                f"The weights of {self.model} are not at {path}. Give the path of {self.name}"
            )
        return path

    def copy_to(self, destination: Path) -> None:
        source = self._from_hub()
        with atomic(destination) as scratch:
            shutil.copyfile(source, scratch)

    def _from_hub(self) -> Path:
        try:
            from huggingface_hub import hf_hub_download
        except ImportError as error:
            raise self._error(
                f"{self.model} needs the package {error.name}. "
                f"Install tabsym's `{self.extra}` extra"
            ) from error
        try:
            return Path(hf_hub_download(self.repository, self.name))
        except Exception as error:  # HTTP, connection and cache errors share no base class
            raise self._error(
                f"Could not get {self.name} from huggingface.co/{self.repository} "
                f"({type(error).__name__}). Get the file elsewhere and give its path as "
                f"definitions.{self.model}.weights"
            ) from error

    def _error(self, cause_and_remedy: str) -> TabsymError:
        return TabsymError(
            f"{cause_and_remedy}, or leave the model out with --config skip_models={self.model}."
        )


HUB_FILES = {
    file.model: file
    for file in (
        # This is the original v2. The rotation paper names no file, and may have run a later one.
        HubFile("tabpfn_v2", "tabpfn", "Prior-Labs/TabPFN-v2-clf", "tabpfn-v2-classifier.ckpt"),
        HubFile("tabicl", "tabicl", "jingang/TabICL", "tabicl-classifier-v2-20260212.ckpt"),
    )
}
