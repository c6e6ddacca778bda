"""How figures and typeset tables look."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from tabsym.repeats import first_seed
from tabsym.settings.section import Section
from tabsym.settings.values import Names, as_text


class Figures(Section):
    width: Annotated[float, Field(ge=2.5, le=20)]
    models: Names | None
    skip_models: Names
    labels: dict[str, Annotated[str, BeforeValidator(as_text)]]

    def shows(self, model: str) -> bool:
        model = first_seed(model)
        return (self.models is None or model in self.models) and model not in self.skip_models
