"""The settings that every study's section has."""

from collections.abc import Iterable
from typing import Self

from pydantic import PositiveInt, model_validator

from tabsym.settings.section import Section
from tabsym.settings.values import Names


class Lineup(Section):
    tasks: Names
    models: Names
    more_models: Names = ()  # join `models`, so that those need not be listed again
    borrow_only: Names | None = None  # the models to take from `baselines`; None takes all
    most_seeds: PositiveInt | None = None  # how many of the `pretraining_seeds` this study runs

    @model_validator(mode="after")
    def _join_more_models(self) -> Self:
        # The section is frozen, and a validator may not return another one.
        object.__setattr__(self, "models", tuple(dict.fromkeys(self.models + self.more_models)))
        return self

    def models_named(self) -> Iterable[str]:
        """Every model that the section refers to, so that a mistyped one is refused."""
        return self.models + (self.borrow_only or ())

    def recipes_named(self) -> Iterable[str]:
        return ()
