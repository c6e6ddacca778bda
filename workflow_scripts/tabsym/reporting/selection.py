"""Which models the figures, the typeset tables and the leaderboard show."""

from collections.abc import Iterable

import pandas as pd

from tabsym.models.names import SIZES, with_full_attention
from tabsym.reporting.style import figure_settings
from tabsym.tables import Tables

BY_RECIPE = ("curves", "timings", "speed")  # their column `model` names a recipe


def _is_named(models: pd.DataFrame, names: Iterable[str]) -> pd.Series:
    """A model's name stands for all its seeds."""
    return models[["model", "first_seed"]].isin(set(names)).any(axis=1)


def chosen_models(models: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of a `models` table that `figures.models` and `skip_models` leave."""
    figures = figure_settings()
    if figures.models is not None:
        models = models[_is_named(models, figures.models)]
    return models[~_is_named(models, figures.skip_models)]


def shown_models(models: pd.DataFrame) -> pd.DataFrame:
    """Unless the user chose the models, leave out the controls and all but the largest sizes."""
    figures, models = figure_settings(), chosen_models(models)
    if figures.models is not None:
        return models
    is_plain = models.trained & (models.ensemble == 0) & ~models.is_own
    # A size that has no rank is a control.
    ranks = (
        models["size"].replace("main", "").map({s: n for n, s in enumerate(SIZES)}).where(is_plain)
    )
    is_largest = ranks == ranks.groupby(models.base).transform("min")
    wanted = [*figures.more_models, *models.transformer[models.is_own]]
    return models[is_largest | models.is_own | _is_named(models, wanted)]


def narrowed(tables: Tables) -> Tables:
    """Keep the rows of the models that are shown. Each table keeps the largest size that it has,
    because not every size is timed or permuted. A study of controls alone stays whole."""
    if "models" not in tables or shown_models(tables["models"]).empty:
        return tables
    models, kept = tables["models"], dict(tables)
    in_any = set(shown_models(models).model)
    for name, rows in tables.items():
        if name in ("models", "recipes") or "model" not in rows:
            continue
        names = rows.filter(items=["model", "other"])
        present = {model for column in names for model in names[column].unique()}
        if name in BY_RECIPE:
            shown = shown_models(models[models.recipe.isin(present)])
            wanted = {*shown.recipe, *map(with_full_attention, shown.recipe)}
        else:
            shown = shown_models(models[_is_named(models, present)])
            wanted = {*shown.model, *shown.first_seed}
        kept[name] = rows[names.isin(wanted).all(axis=1)]
        in_any.update(shown.model)
    return kept | {"models": models[models.model.isin(in_any)]}
