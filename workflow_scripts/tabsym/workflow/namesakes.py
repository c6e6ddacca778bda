"""A user's model that has the name of one of ours must not stand in for it."""

from functools import cache

import yaml

from tabsym.provenance import PACKAGE, Header
from tabsym.settings.figures import Figures

# The papers' models are in the released settings, which an edit of config.yaml does not reach.
DEFINED_IN = (PACKAGE / "config.yaml", PACKAGE / "settings/released/version_1.yaml")


def namesakes(header: Header) -> dict[str, str]:
    """The names that statistics, figures and claims use for a study's models of another kind."""
    kinds = {
        model: header["settings"]["definitions"][model]["kind"]
        for model in header.get("models", ())
    }
    return {
        model: f"{model} (yours)"
        for model, kind in kinds.items()
        if _our_kinds().get(model, kind) != kind
    }


def with_names(figures: Figures, names: dict[str, str]) -> Figures:
    """The user's choice of models and labels, under those names."""

    def renamed(models: tuple[str, ...]) -> tuple[str, ...]:
        return (*models, *(names[model] for model in models if model in names))

    return figures.model_copy(
        update={
            "models": figures.models and renamed(figures.models),
            "skip_models": renamed(figures.skip_models),
            "labels": {names.get(model, model): text for model, text in figures.labels.items()},
        }
    )


@cache
def _our_kinds() -> dict[str, str]:
    configs = (yaml.safe_load(file.read_text(encoding="utf-8")) for file in DEFINED_IN)
    return {
        name: model["kind"] for config in configs for name, model in config["definitions"].items()
    }
