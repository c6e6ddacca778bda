"""What the names of a study stand for, as plain data that a results folder stores and compares."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tabsym.files import digest
from tabsym.models.kinds import Pretrained, kind_of
from tabsym.provenance import Header
from tabsym.settings.lineup import Lineup
from tabsym.workflow.planning.materials import Materials
from tabsym.workflow.planning.settings import Settings

# These say where a model runs or where its files lie, and not what it is.
PLACES = ("weights", "conda", "gpu", "files", "recipe")
# These say which tasks and networks a study has, and not how it measures them.
WHO_TAKES_PART = (*Lineup.model_fields, "untimed")
OTHERS_CODE = ("imported", "tabpfn_v2", "tabicl")


def describe(model: str, settings: Settings) -> Header:
    """A recipe stands for its weights, be they shipped or trained again."""
    definition = settings.definitions[model]
    recipe = settings.recipes[definition.recipe] if isinstance(definition, Pretrained) else None

    def code() -> str:
        return digest(Materials(settings, [], [model], []).model_identity(model))

    description = described(
        definition.plain(),
        definition.revisions(),
        recipe.plain() if recipe else None,
        kind_of(recipe.network).training_revision if recipe else 1,
        code,
    )
    if definition.kind == "imported":
        description["packages"] = Materials(settings, [], [model], []).packages(model)
    return description


def described(
    definition: Header,
    revision: object,
    recipe: Header | None,
    training_revision: int,
    code: Callable[[], str | None],
) -> Header:
    found = {"definition": {k: v for k, v in definition.items() if k not in PLACES}}
    parts = [recipe["network"], recipe["prior"]] if recipe else []
    is_foreign = definition["kind"] in OTHERS_CODE or any(
        {"path", "backbone"} & set(p) for p in parts
    )
    return found | {
        "recipe": recipe,
        "version in tabsym": [revision, training_revision],
        "code, files or weights": code() if is_foreign else None,
    }


def protocol_of(record: Header) -> Header:
    """The settings of a stored study, without its tasks and models."""
    sections = {name: record["settings"][name] for name in record["protocol"]}
    return {
        name: {key: value for key, value in section.items() if key not in WHO_TAKES_PART}
        for name, section in sections.items()
    }


def named_in(record: Header) -> Header:
    """What each name stands for. Studies that disagree on one must not share a table."""
    return {
        "preset": record["preset"],
        **{f"{name} protocol": settings for name, settings in protocol_of(record).items()},
        **{f"model {model}": description for model, description in record["descriptions"].items()},
        **{f"table {task}": file for task, file in record["tables"].items()},
    }


def disagreements(ours: Header, theirs: Header) -> list[str]:
    """The names that two results of `named_in` give different meanings."""
    return [name for name in ours if name in theirs and any(differences(ours[name], theirs[name]))]


def differences(ours: Any, theirs: Any, place: str = "") -> Iterator[str]:
    if not (isinstance(ours, Mapping) and isinstance(theirs, Mapping)):
        if ours != theirs:
            yield f"{place} is {ours} here and {theirs} there"
        return
    for key in {**ours, **theirs}:
        if key != "packages" or (key in ours and key in theirs):  # format 1 recorded none
            yield from differences(ours.get(key), theirs.get(key), f"{place}.{key}".lstrip("."))
