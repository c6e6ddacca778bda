"""What follows from a study's record: three of its measured tables, and its models' names."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

import yaml

from tabsym.provenance import Header
from tabsym.settings.loading import CONFIG_FILE

if TYPE_CHECKING:
    import pandas as pd

RECIPE_COLUMNS = [
    *("recipe", "model", "encoder", "parameters", "steps", "selected_step"),
    *("batch_size", "learning_rate", "training_seconds", "start"),
]


def not_run_table(record: Header) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(record["not_run"], columns=["task", "model", "reason"])


def models_table(record: Header) -> "pd.DataFrame":
    import pandas as pd

    definitions = record["settings"]["definitions"]
    rows = [definitions[model] | {"model": model} for model in record["descriptions"]]
    columns = ["model", "kind", "recipe", "ordering", "readout"]
    return pd.DataFrame(rows, columns=columns, dtype=object).fillna("").astype(str)


def recipes_table(record: Header) -> "pd.DataFrame":
    """`model` is the first of the study's models that uses the recipe, if any does."""
    import pandas as pd

    models = models_table(record).groupby("recipe").model.first()
    rows = []
    for name, checkpoint in record["checkpoints"].items():
        network, encoder = checkpoint["recipe"]["network"], ""
        if network["kind"] == "column":
            encoder = "scalar" if network.get("scalar_hidden") else "column"
        start = "in_context" if network.get("in_context_start") else "random"
        if checkpoint.get("own_start", bool({"path", "backbone"} & set(network))):
            start = "own"
        names = {"recipe": name, "model": models.get(name, ""), "encoder": encoder, "start": start}
        rows.append(checkpoint | checkpoint["recipe"]["trainer"] | names)
    return pd.DataFrame(rows, columns=RECIPE_COLUMNS)


FROM_RECORD = {"not_run": not_run_table, "models": models_table, "recipes": recipes_table}


def other_data(records: Iterable[Header]) -> str | None:
    if tasks := sorted({task for record in records for task in record.get("other_data", ())}):
        return (
            f"On {', '.join(tasks)} the data differ from those of the baselines, so nothing is "
            "borrowed there. Only the models that ran here are compared on those data."
        )
    return None


def namesakes(record: Header) -> dict[str, str]:
    """A user's model that has the name of one of ours must not stand in for it in the analysis."""
    from tabsym.reporting.style import is_built_in  # which an edit of config.yaml does not reach

    kinds = {model: found["definition"]["kind"] for model, found in record["descriptions"].items()}
    return {
        model: f"{model} (yours)"
        for model, kind in kinds.items()
        if _our_kinds().get(model, kind) != kind or (kind == "imported" and is_built_in(model))
    }


@cache
def _our_kinds() -> dict[str, str]:
    definitions = yaml.safe_load(CONFIG_FILE.read_text(encoding="utf-8"))["definitions"]
    return {name: definition["kind"] for name, definition in definitions.items()}
