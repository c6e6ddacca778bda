"""What every study's section of the settings has."""

from collections.abc import Iterable

from pydantic import PositiveInt

from tabsym.settings.section import Section
from tabsym.settings.values import Names


class Lineup(Section):
    tasks: Names
    models: Names
    on_request: Names
    borrow_only: Names | None = None  # the models to take from `baselines`; None takes all
    most_seeds: PositiveInt | None = None  # how many of the `pretraining_seeds` this study runs

    def models_named(self) -> Iterable[str]:
        """Every model that the section refers to, so that a mistyped one is refused."""
        return self.models + self.on_request + (self.borrow_only or ())

    def recipes_named(self) -> Iterable[str]:
        return ()
