"""What every job has. A job is described in full by its fields, and imports what it uses."""

from abc import abstractmethod
from pathlib import Path
from typing import ClassVar

from tabsym.settings.section import Section
from tabsym.workflow.needs import Needs


class Job(Section):
    step: ClassVar[str]
    output: Path

    @property
    def name(self) -> str:
        """The words of its command, which tell it from the other jobs of its study."""
        return f"{self.step} {self.output.stem}"

    @property
    def inputs(self) -> list[Path]:
        """The files that other jobs must have made first."""
        return []

    @property
    def needs(self) -> Needs:
        return Needs()

    @property
    def wants_gpu(self) -> bool:
        return False

    @property
    def needs_own_process(self) -> bool:
        """It measures its process or runs a user's code, so the job server must not fork it."""
        return False

    @abstractmethod
    def run(self) -> None: ...
