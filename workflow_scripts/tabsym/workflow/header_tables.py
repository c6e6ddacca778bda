"""The measured tables that a study's header holds, so that a folder without their files opens."""

from typing import TYPE_CHECKING

from tabsym.provenance import Header

if TYPE_CHECKING:
    import pandas as pd

NOT_RUN_COLUMNS = ["task", "model", "reason"]
RECIPE_COLUMNS = [
    *("recipe", "model", "encoder", "parameters", "steps", "selected_step"),
    *("batch_size", "learning_rate", "training_seconds"),
]


def not_run_table(header: Header) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(header.get("not_run", []), columns=NOT_RUN_COLUMNS)


def models_table(header: Header) -> "pd.DataFrame":
    import pandas as pd

    definitions = header["settings"]["definitions"]
    rows = [definitions[model] | {"model": model} for model in header.get("models", [])]
    columns = ["model", "kind", "recipe", "ordering", "readout"]
    return pd.DataFrame(rows, columns=columns, dtype=object).fillna("").astype(str)


def recipes_table(header: Header) -> "pd.DataFrame":
    """`model` is the first of the study's models that uses the recipe, if any does."""
    import pandas as pd

    models = models_table(header).groupby("recipe").model.first()
    rows = []
    for name, checkpoint in header["checkpoints"].items():
        network, encoder = checkpoint["recipe"]["network"], ""
        if network["kind"] == "column":
            encoder = "scalar" if network.get("scalar_hidden") else "column"
        names = {"recipe": name, "model": models.get(name, ""), "encoder": encoder}
        rows.append(checkpoint | checkpoint["recipe"]["trainer"] | names)
    return pd.DataFrame(rows, columns=RECIPE_COLUMNS)


FROM_HEADER = {"not_run": not_run_table, "models": models_table, "recipes": recipes_table}
