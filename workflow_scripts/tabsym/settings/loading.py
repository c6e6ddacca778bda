"""Reading the settings: the defaults, then the preset, then the user's overrides."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache, reduce
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tabsym.errors import TabsymError, require_known, unknown_name
from tabsym.files import checksum
from tabsym.provenance import PACKAGE
from tabsym.settings.as_typed import nested, refuse_misplaced
from tabsym.settings.recipes import Geometry
from tabsym.settings.section import Section
from tabsym.settings.values import as_list

Config = Mapping[str, Any]
Schema = TypeVar("Schema", bound=Section)

CONFIG_FILE = PACKAGE / "config.yaml"
DEFAULT_FILES = [
    PACKAGE / f"defaults/{name}.yaml" for name in ("definitions", "recipes", "presets")
]
KEYS_OF_A_COPY = {"preset", "draws_per_job", "openml", "slurm", "validation"}


class Layered(NamedTuple):
    config: dict[str, Any]  # all the layers, each laid over the one before
    edits: Config  # the user's


def layered(*layers: Config) -> Layered:
    """Each of `layers` overrides what comes before it."""
    defaults = default_settings()
    edits: dict[str, Any] = {}
    for typed in layers:
        layer = reduce(merge, (nested(str(k), v) for k, v in typed.items()), dict[str, Any]())
        refuse_misplaced(layer, defaults)
        # In a whole copy of config.yaml, what was not edited must not undo the preset.
        is_copy = layer.keys() >= KEYS_OF_A_COPY
        edits = merge(edits, _changed(layer, defaults) if is_copy else layer)
    presets = merge(defaults.pop("presets"), edits.pop("presets", {}))
    name = str(edits.pop("preset", None) or defaults["preset"])
    require_known("preset", presets, name)

    preset = presets[name] or {}
    config = merge(merge(defaults, preset), edits) | {"preset": name}
    if isinstance(config["recipes"], Mapping):
        edited = edits.get("recipes", {})
        ours = _with_recipes({}, defaults["recipes"])
        # A checkpoint from the package has its default recipe, whatever the preset would train.
        shipped = {r: ours[r] for r in as_list(config["published"]) if r in ours.keys() - edited}
        of_preset = _with_recipes(ours, preset.get("recipes", {}))
        config["recipes"] = _with_recipes(of_preset | shipped, edited)
    if config["results"] is None:
        config["results"] = f"results/{name}"
    return Layered(config, edits)


def default_settings() -> dict[str, Any]:
    files = (*DEFAULT_FILES, CONFIG_FILE)
    return reduce(merge, (_read(file, checksum(file)) for file in files), dict[str, Any]())


@cache
def _read(file: Path, _checksum: str) -> Any:
    return yaml.safe_load(file.read_bytes())


def validated(schema: type[Schema], config: Config) -> Schema:
    try:
        return schema.model_validate(config)
    except ValidationError as error:
        raise TabsymError("\n".join(dict.fromkeys(map(_explain, error.errors())))) from None


def typed_parameters(layer: Config, *, inside: bool = False) -> dict[str, Any]:
    """The command line gives every value as text. The schema converts ours, but not a user's."""

    def typed(key: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return typed_parameters(value, inside=inside or key == "parameters")
        if isinstance(value, list):
            return [typed(key, item) for item in value]
        if not (inside and isinstance(value, str)):
            return value
        with suppress(yaml.YAMLError):
            if isinstance(read := yaml.safe_load(value), bool | int | float | None):
                return read
        return value

    return {key: typed(key, value) for key, value in layer.items()}


def _explain(problem: ErrorDetails) -> str:
    place = ".".join(str(part) for part in problem["loc"] if part != "[key]") or "the settings"
    context = problem.get("ctx", {})
    if problem["type"] in ("literal_error", "union_tag_invalid"):
        listed = context.get("expected") or context["expected_tags"]
        given = context.get("tag", problem["input"])
        cause = str(unknown_name("value", given, listed.split("'")[1::2]))
    elif "error" in context:
        cause = str(context["error"])
    elif problem["type"] == "missing":
        cause = "This setting is required."
    else:
        cause = f"{problem['msg']}, got {problem['input']!r}."
    return f"In {place}: {cause}"


def merge(base: Config, overrides: Config) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        below = base.get(key)
        is_nested = isinstance(value, Mapping) and isinstance(below, Mapping)
        if is_nested:
            # Another kind has other fields, so it replaces the section, but for a prior's sizes.
            is_same = value.get("kind", base[key].get("kind")) == base[key].get("kind")
            kept = {k: v for k, v in base[key].items() if is_same or k in Geometry.model_fields}
            value = merge(kept, value)  # noqa: PLW2901
        merged[key] = None if value in ("", "null") else value  # the command line gives text
    return merged


def _with_recipes(below: Config, layer: Config) -> dict[str, Any]:
    """Lay one layer's recipes over the others. One that is `like` another starts from that."""

    def whole(name: str, children: tuple[str, ...] = ()) -> Any:
        recipe = layer.get(name, {})
        if not isinstance(recipe, Mapping):
            return recipe
        if "like" not in recipe:
            return merge(below.get(name, {}), recipe)
        others = [other for other in {**below, **layer} if other not in (name, *children)]
        require_known("recipe", others, recipe["like"])
        changes = {key: value for key, value in recipe.items() if key != "like"}
        return merge(whole(recipe["like"], (name, *children)), changes)

    return {name: whole(name) for name in {**below, **layer}}


def _changed(config: Config, defaults: Config) -> dict[str, Any]:
    changed = {}
    for key, value in config.items():
        default = defaults.get(key)
        is_nested = isinstance(value, Mapping) and isinstance(default, Mapping)
        if is_nested and value.get("kind") == defaults[key].get("kind"):
            if inner := _changed(value, defaults[key]):
                changed[key] = inner
        elif key not in defaults or value != default:
            changed[key] = value
    return changed
