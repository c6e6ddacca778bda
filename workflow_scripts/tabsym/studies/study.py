"""What the workflow needs to know about a study."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from tabsym.evaluation.protocols import Cell
from tabsym.settings import schema


class Study(ABC):
    """Its tables come from `tabsym.analysis.<name>`, and its figures from `tabsym.reporting`."""

    name: ClassVar[str]
    # Each figure is the function of that name in `tabsym.reporting.<name>_figures`.
    figures: ClassVar[tuple[str, ...]]
    # Each is a function in `tabsym.reporting.<name>_tables`, saved as CSV, LaTeX and a figure.
    typeset_tables: ClassVar[tuple[str, ...]]
    derived_tables: ClassVar[tuple[str, ...]]
    has_timings: ClassVar[bool] = False

    def __init__(self, settings: schema.Settings) -> None:
        self.settings = settings

    @property
    def section(self) -> schema.Study:
        section: schema.Study = getattr(self.settings, self.name)
        return section

    @property
    def member_seed(self) -> int:
        return 0

    @abstractmethod
    def cells(self, model: str) -> Iterator[Cell]:
        """The cells of `model` on any one task."""

    @abstractmethod
    def members(self, model: str) -> tuple[int, ...]:
        """The numbers of members at which the model's averages are recorded."""
