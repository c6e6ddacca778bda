"""How figures and typeset tables look."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from tabsym.repeats import first_seed
from tabsym.settings.section import Section
from tabsym.settings.values import Names, as_text

# A user's label is text, but for what stands between \( and \).
MATHEMATICS = re.compile(r"\\\((.+?)\\\)")


def _can_be_drawn(label: str) -> str:
    for formula in MATHEMATICS.findall(label):
        from matplotlib.mathtext import MathTextParser

        MathTextParser("path").parse(f"${formula}$")  # its ValueError shows the place
    return label


class Figures(Section):
    width: Annotated[float, Field(ge=2.5, le=20)]
    models: Names | None
    skip_models: Names
    labels: dict[str, Annotated[str, BeforeValidator(as_text), AfterValidator(_can_be_drawn)]]
    stamp: bool = True

    def shows(self, model: str) -> bool:
        model = first_seed(model)
        return (self.models is None or model in self.models) and model not in self.skip_models
