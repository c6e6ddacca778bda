"""A study's record is the header of its scores. Three of its tables follow from that."""

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from tabsym.models.catalogue import Model, matching_transformer
from tabsym.models.names import at_step
from tabsym.provenance import Header
from tabsym.settings.lineup import Lineup
from tabsym.settings.recipes import Recipe

if TYPE_CHECKING:
    import pandas as pd

# These say where a model runs or where its files lie, and not what it is.
PLACES = ("weights", "conda", "gpu", "files", "recipe")
# A description has these beside the fields of `Model`.
REVISIONS, CODE = "version in tabsym", "code, files or weights"
MODEL_COLUMNS = [
    *("model", "kind", "recipe", "base", "size", "readout", "tails", "ordering", "ensemble"),
    *("trained", "pretraining_seed", "first_seed", "step", "snapshot_of", "is_own", "parameters"),
    *("steps", "transformer"),
]
RECIPE_COLUMNS = [
    *("recipe", "model", "encoder", "parameters", "steps", "selected_step"),
    *("batch_size", "learning_rate", "training_seconds", "start", "device", "rows_seen"),
]


def models_of(record: Header) -> dict[str, Model]:
    return {
        name: Model.model_validate({k: v for k, v in described.items() if k in Model.model_fields})
        for name, described in record["descriptions"].items()
    }


def tables_of(record: Header, scored: Collection[str]) -> dict[str, "pd.DataFrame"]:
    """`scored` has the names in the study's scores, with those of snapshots."""
    import pandas as pd

    models = pd.DataFrame(_model_rows(record, scored), columns=MODEL_COLUMNS)
    return {
        "not_run": pd.DataFrame(record["not_run"], columns=["task", "model", "reason"]),
        "models": models.astype(dict.fromkeys(["parameters", "step", "steps"], "Int64")),
        "recipes": pd.DataFrame(_recipe_rows(record, models), columns=RECIPE_COLUMNS),
    }


def _model_rows(record: Header, scored: Collection[str]) -> Iterator[dict[str, Any]]:
    models, descriptions = models_of(record), record["descriptions"]
    transformers = {
        name: model.recipe
        for name, model in models.items()
        if model.recipe and model.base == "transformer_pfn" and _is_plain(model)
    }
    largest = max(transformers, key=lambda m: descriptions[m].get("parameters", 0), default="")
    for name, model in models.items():
        definition = model.definition
        transformer = largest
        if model.recipe and definition.kind in ("row_pfn", "pfn"):
            transformer = matching_transformer(model.recipe, transformers) or ""
        row = model.model_dump(include=set(MODEL_COLUMNS) - {"recipe"}) | {
            "model": name,
            "kind": definition.kind,
            "recipe": model.recipe_name,
            "readout": getattr(definition, "readout", ""),
            "tails": getattr(definition, "tail_rows", None) or 0,
            "ordering": definition.ordering or "",
            "ensemble": definition.ensemble or 0,
            "trained": model.is_trained,
            "snapshot_of": "",
            "parameters": descriptions[name].get("parameters"),
            "steps": model.recipe and (model.recipe.trainer.steps if model.is_trained else 0),
            "transformer": transformer,
        }
        yield row
        for step in model.recipe.trainer.snapshots if model.recipe else ():
            if at_step(name, step) in scored:
                names = {
                    "model": at_step(name, step),
                    "first_seed": at_step(model.first_seed, step),
                }
                yield row | names | {"step": step, "snapshot_of": name}


def _is_plain(model: Model) -> bool:
    """Whether it is one of ours, and no variant but for its size."""
    varied = model.definition.plain().keys() - {"kind", "recipe", "readout"}
    return not (varied or model.is_own or model.pretraining_seed)


def _recipe_rows(record: Header, models: "pd.DataFrame") -> Iterator[dict[str, Any]]:
    """`model` is the first of the study's models that uses the recipe, if any does."""
    users = models.groupby("recipe").model.first()
    for name, checkpoint in record["checkpoints"].items():
        network, encoder = checkpoint["recipe"]["network"], ""
        if network["kind"] == "column":
            encoder = "scalar" if network.get("scalar_hidden") else "column"
        start = "in_context" if network.get("in_context_start") else "random"
        if checkpoint.get("own_start", bool({"path", "backbone"} & set(network))):
            start = "own"
        names = {"recipe": name, "model": users.get(name, ""), "encoder": encoder, "start": start}
        seen = {"rows_seen": Recipe.model_validate(checkpoint["recipe"]).rows_seen}
        yield checkpoint | checkpoint["recipe"]["trainer"] | names | seen


def meaning(description: Header) -> Header:
    """Return what a model is. A recipe stands for its weights, be they shipped or trained."""
    definition = {k: v for k, v in description["definition"].items() if k not in PLACES}
    parts = {part: description.get(part) for part in ("recipe", REVISIONS, CODE)}
    return {"definition": definition} | parts | {"imports": description.get("imports")}


def protocol_of(record: Header) -> Header:
    """Return a study's settings without its tasks and models."""
    who_takes_part = (*Lineup.model_fields, "untimed", "rcp_models")
    return {
        name: {k: v for k, v in record["settings"][name].items() if k not in who_takes_part}
        for name in record["protocol"]
    }


def meanings(record: Header) -> Header:
    """Return what each name stands for. Studies that disagree on one must not share a report."""
    return {
        "preset": record["preset"],
        **{f"{name} protocol": settings for name, settings in protocol_of(record).items()},
        **{f"model {name}": meaning(model) for name, model in record["descriptions"].items()},
        **{f"table {task}": file for task, file in record["tables"].items() if file},
    }


def differences(ours: Any, theirs: Any, place: str = "") -> Iterator[str]:
    if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
        for key in {**ours, **theirs}:
            yield from differences(ours.get(key), theirs.get(key), f"{place}.{key}".lstrip("."))
    elif ours != theirs:
        yield f"{place} is {ours} here and {theirs} there"
