"""Results folders of formats 1 and 2, which open as if they had this one.

In both, the four row-token networks' plain names meant the small ones, except under the presets
`gpu` and `paper`, and a model's attributes were in its name alone. In format 1, `hydra_pfn` and
its like also had the joint read-out, no row had a key, and a study's header said less.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tabsym.files import digest
from tabsym.models.catalogue import built_in, differ_only_in_seed
from tabsym.models.kinds import Definition
from tabsym.models.names import ALIASES, RESIZED, VARIANTS, Name, with_full_attention, with_seed
from tabsym.provenance import FORMAT_VERSION, Header
from tabsym.results.keys import Key
from tabsym.results.records import CODE, REVISIONS
from tabsym.settings.recipes import Recipe
from tabsym.tables import load_table, table_header

if TYPE_CHECKING:
    import pandas as pd

WORD = re.compile(r"(?<![\w.-])[\w-]+")  # a name without its seed or step
PROTOCOL_SOURCES = {"prior": "rotation", "confirmatory": "rotation", "ordering": "sequence"}
OWN_TABLES = {
    "sequence": ["timings"],
    "prior": ["experiments", "entropies", "stump_losses", "theory"],
    "ensemble": ["arms"],
    "length": ["passes"],
    "audit": ["verdicts"],
}
LISTS_OF_MODELS = ("models", "more_models", "borrow_only", "rcp_models")
NAMED_BY_RECIPE = ("timings", "_speed", "_curves")
VARIED = {key for words in VARIANTS.values() for change in words.values() for key in change}


class Renaming(NamedTuple):
    models: dict[str, str]
    recipes: dict[str, str]

    def model(self, text: str) -> str:
        """Also within text, as in "hydra_pfn.seed1 vs mamba_pfn"."""
        return WORD.sub(lambda word: self.models.get(word[0], word[0]), text)

    def recipe(self, text: str) -> str:
        return WORD.sub(lambda word: self.recipes.get(word[0], word[0]), text)


def renaming(header: Header, preset: str, *, resizes: bool = True) -> Renaming:
    """`header` is that of the folder's scores, or else of the table itself."""
    records = list(header.get("studies", {}).values())
    defined = {k: v for record in records for k, v in record["settings"]["definitions"].items()}
    recipes = {name for record in records for name in record["settings"]["recipes"]}
    scored = {m for record in records for m in record.get("descriptions", record.get("models", ()))}
    size = "small" if resizes and preset not in ("gpu", "paper") else ""
    models = {}
    for old, parts in _released_names(header["format_version"]).items():
        if old not in defined or _is_ours(parts, defined[old]):
            models[old] = str(parts._replace(size=parts.size or size))
    for alias in ALIASES.keys() & models.keys():  # a folder may have a model under two names
        if any(models.get(other) == models[alias] for other in scored - {alias}):
            models[alias] = str(Name(alias, size=size))
    resized = {recipe: str(Name(recipe, size=size)) for recipe in RESIZED}
    resized |= {with_full_attention(old): with_full_attention(new) for old, new in resized.items()}
    # A user's own `hydra_pfn_small` makes way for ours.
    return Renaming(
        {own: f"{own}_yours" for own in defined.keys() & models.values()} | models,
        {own: f"{own}_yours" for own in recipes & set(resized.values())} | resized,
    )


@cache
def _released_names(version: int) -> dict[str, Name]:
    names = {}
    for name, (parts, _) in built_in().generated.items():
        if parts.base in RESIZED and parts.size != "small":
            is_joint = version == 1 and parts.base != "transformer_pfn" and name not in ALIASES
            names[name] = parts._replace(readout="joint") if is_joint else parts
    return names


def _is_ours(parts: Name, stored: Header) -> bool:
    """Whether a stored definition is that variant of our base, and not a user's namesake."""
    ours = built_in().generated[str(parts)][1]
    same = ["kind", *(VARIED - {"readout"})]
    if parts.base != "transformer_pfn":  # for which both read-outs are the same
        same.append("readout")
    has_our_recipe = ours.get("recipe") == stored.get("recipe")
    return has_our_recipe and all(ours.get(key) == stored.get(key) for key in same)


def study_record(study: str, header: Header) -> Header:
    """`header` is that of the file that holds the study's scores."""
    old: Header = header["studies"][study]
    if header["format_version"] == FORMAT_VERSION:
        return old
    names, parts = renaming(header, old["preset"]), [PROTOCOL_SOURCES.get(study, study), study]
    described = old.get("descriptions") or _described_in_format_1(study, old)
    settings = {part: _section(old["settings"][part], names, described) for part in parts}
    tables = {task: old.get("meanings", {}).get(f"table {task}") for task in old["data_checksums"]}
    return {
        **{key: old.get(key) for key in ("preset", "plan", "data_checksums")},
        "settings": settings,
        "protocol": list(settings),
        "measured": OWN_TABLES.get(study, []),
        "descriptions": {one["name"]: one for one in _descriptions(described, old, header, names)},
        "checkpoints": {names.recipe(name): kept for name, kept in old["checkpoints"].items()},
        "revisions": {k: v for k, v in old.get("revisions", {}).items() if " " not in k},
        "tables": old.get("tables", tables),
        "not_run": [
            {"task": row["task"], "model": names.model(row["model"]), "reason": row["reason"]}
            for row in old.get("not_run", ())
        ],
        "notes": [],
    }


def _section(old: Header, names: Renaming, scored: Header) -> Header:
    section = {key: value for key, value in old.items() if key != "on_request"}
    for key in LISTS_OF_MODELS:
        if section.get(key):  # a model that did not run may share its new name with one that did
            section[key] = [names.model(model) for model in section[key] if model in scored]
    return section


def _described_in_format_1(study: str, old: Header) -> Header:
    described = {}
    for model in old.get("models") or old["settings"][study]["models"]:
        definition = old["settings"]["definitions"][model]
        checkpoint = old["checkpoints"].get(definition.get("recipe"), {})
        recipe = checkpoint.get("recipe") or old["settings"]["recipes"].get(
            definition.get("recipe")
        )
        sources = [recipe["network"], recipe["prior"]] if recipe else []
        is_foreign = definition["kind"] in ("imported", "tabpfn_v2", "tabicl")
        is_foreign |= any({"path", "backbone"} & source.keys() for source in sources)
        revision = old.get("revisions", {}).get(f"model {model}", 1)
        described[model] = {
            "recipe": recipe,
            REVISIONS: [revision, checkpoint.get("training_revision", 1)],
            CODE: old.get("meanings", {}).get(f"model {model}") if is_foreign else None,
        }
    return described


def _descriptions(
    described: Header, old: Header, header: Header, names: Renaming
) -> Iterator[Header]:
    """Add each model's attributes, which only its name and its definition had."""
    definitions, released = (
        old["settings"]["definitions"],
        _released_names(header["format_version"]),
    )
    recipes = {m: d["recipe"] and Recipe.model_validate(d["recipe"]) for m, d in described.items()}
    for model, description in described.items():
        first, _, seed = model.partition(".seed")
        first_recipe = old["settings"]["recipes"].get(definitions.get(first, {}).get("recipe"))
        first_recipe = recipes.get(first) or (first_recipe and Recipe.model_validate(first_recipe))
        if not (seed.isdigit() and differ_only_in_seed(recipes[model], first_recipe)):
            first, seed = model, "0"
        parts, entry = built_in().generated.get(first, (None, {}))
        parts = released.get(first, parts)
        if (
            not (parts and _is_ours(parts, definitions[first]))
            or names.model(first) == f"{first}_yours"
        ):
            parts, entry = None, {}
        size = parts.size if parts else ""
        if entry.get("sizes") and not size:
            size = "small" if names.recipe(entry["recipe"]) != entry["recipe"] else "main"
        definition = Definition.of_its_kind(definitions[model]).plain()
        checkpoint = old["checkpoints"].get(definition.get("recipe"), {})
        if "recipe" in definition:
            definition["recipe"] = names.recipe(definition["recipe"])
        found = {
            "name": with_seed(names.model(first), int(seed)),
            "base": parts.base if parts else names.model(first),
            "size": size,
            "pretraining_seed": int(seed),
            "first_seed": names.model(first),
            "is_own": parts is None,
            "definition": definition,
            "recipe": recipes[model] and recipes[model].plain(),
            REVISIONS: description[REVISIONS],
            CODE: description[CODE],
            "stored_as": model,  # the folder of its jobs' files
        }
        if "packages" in description:
            found["imports"] = description["packages"]
        yield found | ({"parameters": checkpoint["parameters"]} if checkpoint else {})


def keys_of(study: str, header: Header) -> list[Key]:
    """Format 1 kept the code, the devices and the CPU time for a whole study or model."""
    old = header["studies"][study]
    names, loan, runs = (
        renaming(header, old["preset"]),
        old.get("borrowed", {}),
        old["computed_with"],
    )

    def either(values: Iterable[Any]) -> str:
        return " or ".join(dict.fromkeys(filter(None, values)))

    libraries = dict.fromkeys(name for run in runs for name in run["versions"])
    origin: dict[str, Any] = {
        field: either(run.get(field) for run in runs) for field in ("commit", "code", "device")
    }
    origin["versions"] = {name: either(r["versions"].get(name) for r in runs) for name in libraries}
    seconds = {(row["task"], row["model"]): row["seconds"] for row in old.get("seconds", ())}
    postponed = {(r["task"], r["model"]) for r in old.get("not_run", ()) if "postponed" in r}
    keys = [
        Key(
            task,
            names.model(model),
            _key(old, task, model),
            table=checksum,
            seconds=seconds.get((task, model)),
            borrowed=loan["from"] if task in loan.get("tasks", {}).get(model, ()) else "",
            **origin,
        )
        for model in old.get("models", ())
        for task, checksum in old["data_checksums"].items()
        if (task, model) not in postponed
    ]
    for times, source in ((old, ""), (loan, loan.get("from", ""))):
        keys += [
            Key("", names.model(name), "", cpu_seconds=spent, borrowed=source)
            for name, spent in times.get("cpu_seconds", {}).items()
        ]
    return keys


def _key(old: Header, task: str, model: str) -> str:
    return digest(task, model.partition("@")[0], old["data_checksums"][task], old.get("plan"))


def renamed_keys(keys: list[Key], path: Path, scores_header: Header) -> list[Key]:
    if table_header(path)["format_version"] == FORMAT_VERSION:
        return keys
    names = renaming(scores_header, next(iter(scores_header["studies"].values()))["preset"])
    # A key without a task has the CPU time of a whole model, or of a recipe's timing.
    either = names._replace(models=names.recipes | names.models)
    return [k._replace(model=(names if k.task else either).model(k.model)) for k in keys]


def load_migrated(path: Path, scores_header: Header | None) -> "pd.DataFrame":
    rows, header = load_table(path)
    return migrated(rows, path, header, scores_header)


def migrated(
    rows: "pd.DataFrame", path: Path, header: Header, scores_header: Header | None
) -> "pd.DataFrame":
    """Give the rows of the table at `path` their present names, and their keys."""
    version = header["format_version"]
    if version == FORMAT_VERSION or rows.empty or path.stem == "prior_theory":
        return rows
    is_by_recipe = path.stem.endswith(NAMED_BY_RECIPE)
    is_measured = "data_checksums" in header and not path.stem.endswith("_not_run")
    if version == 1 and {"task", "model"} <= set(rows) and (is_measured or path.stem == "scores"):
        units = rows.filter(items=["study", "task", "model"]).drop_duplicates()
        keys = [
            _key(header["studies"][u.study] if "studies" in header else header, u.task, u.model)
            for u in units.itertuples()
        ]
        rows = rows.merge(units.assign(key=keys), how="left")
    if not scores_header or scores_header["format_version"] != version:
        scores_header = {"format_version": version}
    # A claim names the paper's model, whatever size it was judged on.
    names = renaming(scores_header, rows.preset.iloc[0], resizes=path.stem != "claims")
    for column in set(rows) - {"task"}:
        if rows[column].dtype.kind == "O":
            rename = names.recipe if is_by_recipe or column == "recipe" else names.model
            new = {text: rename(text) for text in rows[column].unique() if isinstance(text, str)}
            rows[column] = rows[column].replace({old: n for old, n in new.items() if old != n})
    return rows


def earlier_recipes(recipe: Recipe) -> list[Header]:
    """Return the forms in which earlier releases wrote a recipe, for finding its checkpoint."""
    return [recipe.plain() | {"network": recipe.network.plain() | {"fused": True}}]
