"""The base class of jobs, and what their estimates of memory and time share.

A job is described in full by its fields, and imports what it uses.
benchmarks/memory_requests.py has the real peaks.
"""

from abc import abstractmethod
from pathlib import Path
from typing import ClassVar, NamedTuple

from pydantic import Field

from tabsym.errors import TabsymError
from tabsym.files import checksum
from tabsym.settings.section import Section
from tabsym.workflow.jobs.own_code import OwnCode

# A process with its libraries, in MB. On a CPU cluster too, torch is usually the CUDA build.
PLAIN_PROCESS, TORCH_PROCESS, UNKNOWN_PROCESS = 1000, 3000, 8000
CUDA_CONTEXT = 2500  # with cuBLAS, Triton and mamba-ssm
# For each token and unit of width: a layer's temporaries, which training keeps for every layer.
BYTES_PER_ACTIVATION = 160


class Needs(NamedTuple):
    """A generous estimate for the scheduler."""

    mem_mb: float = 2000
    minutes: float = 30
    minutes_on_gpu: float | None = None  # if a GPU changes them

    def minutes_with(self, *, gpu: bool) -> float:
        return (gpu and self.minutes_on_gpu) or self.minutes


class Job(Section):
    step: ClassVar[str]
    table_name: ClassVar[str] = "scores"  # the measured table that it gives rows to
    output: Path
    own_code: tuple[OwnCode, ...] = ()  # which it runs
    own_files: dict[Path, str] = Field(default={})  # which it reads, with their checksums

    @property
    def identifier(self) -> str:
        """The wildcard of its rule that tells it from every other job."""
        return self.output.stem

    @property
    def subject(self) -> tuple[str, str]:
        """The task and the model whose result it has a part of."""
        return "", ""

    @property
    def tables(self) -> list[Path]:
        return []

    @property
    def checkpoints(self) -> list[Path]:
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
        return bool(self.own_code)

    def run_as_planned(self) -> None:
        """The output's name stands for a user's code and files as they were at planning."""
        self.check_unchanged()
        self.run()
        try:
            self.check_unchanged()
        except TabsymError:
            self.output.unlink()
            raise

    def check_unchanged(self) -> None:
        for code in self.own_code:
            code.check_unchanged()
        for path, planned in self.own_files.items():
            if not path.exists() or checksum(path) != planned:
                raise TabsymError(f"{path} has changed since this run began. Run again.")

    @abstractmethod
    def run(self) -> None: ...
