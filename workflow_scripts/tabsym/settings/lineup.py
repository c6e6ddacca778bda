"""What every study's section of the settings has."""

from collections.abc import Iterable

from tabsym.settings.section import Section
from tabsym.settings.values import Names


class Lineup(Section):
    tasks: Names
    models: Names
    on_request: Names

    def models_named(self) -> Iterable[str]:
        """Every model that the section refers to, so that a mistyped one is refused."""
        return self.models + self.on_request

    def recipes_named(self) -> Iterable[str]:
        return ()
