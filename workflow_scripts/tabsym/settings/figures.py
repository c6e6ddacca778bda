"""How figures and typeset tables look."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field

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
    more_models: Names = ()
    skip_models: Names
    labels: dict[str, Annotated[str, BeforeValidator(as_text), AfterValidator(_can_be_drawn)]]
    stamp: bool = True

    def renamed(self, names: dict[str, str]) -> Self:
        """Return these settings with each renamed model chosen and labelled by its new name."""

        def both(models: tuple[str, ...]) -> tuple[str, ...]:
            return (*models, *(names[model] for model in models if model in names))

        labels = {names.get(model, model): text for model, text in self.labels.items()}
        chosen = {
            "models": self.models and both(self.models),
            "skip_models": both(self.skip_models),
        }
        return self.model_copy(update=chosen | {"labels": labels})
