"""Reading config.yaml: defaults, then the preset, then the user's overrides."""

from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tabsym.errors import TabsymError, require_known, unknown_name
from tabsym.provenance import PACKAGE
from tabsym.settings.as_typed import nested, refuse_misplaced
from tabsym.settings.recipes import Geometry
from tabsym.settings.section import Section

Config = Mapping[str, Any]
Schema = TypeVar("Schema", bound=Section)

CONFIG_FILE = PACKAGE / "config.yaml"
KEYS_OF_A_COPY = {"preset", "presets", "draws_per_job", "openml", "definitions", "recipes"}


class Layered(NamedTuple):
    config: dict[str, Any]  # the three below, each laid over the one before
    defaults: Config
    preset: Config
    edits: Config


def layered(*layers: Config, config_file: Path = CONFIG_FILE) -> Layered:
    """Each of `layers` overrides what comes before it."""
    defaults = yaml.safe_load(config_file.read_text(encoding="utf-8"))
    edits: dict[str, Any] = {}
    for typed in layers:
        layer = reduce(_merge, (nested(str(k), v) for k, v in typed.items()), dict[str, Any]())
        refuse_misplaced(layer, defaults)
        # In a whole copy of config.yaml, what was not edited must not undo the preset.
        is_copy = layer.keys() >= KEYS_OF_A_COPY
        edits = _merge(edits, _changed(layer, defaults) if is_copy else layer)
    presets = _merge(defaults.pop("presets"), edits.pop("presets", {}))
    name = str(edits.pop("preset", None) or defaults["preset"])
    require_known("preset", presets, name)

    preset = presets[name] or {}
    config = _merge(_merge(defaults, preset), edits) | {"preset": name}
    if isinstance(recipes := config["recipes"], Mapping):
        config["recipes"] = {recipe: _whole(recipe, recipes) for recipe in recipes}
    if config["results"] is None:
        config["results"] = f"results/{name}"
    return Layered(config, defaults, preset, edits)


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


def _merge(base: Config, overrides: Config) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        below = base.get(key)
        is_nested = isinstance(value, Mapping) and isinstance(below, Mapping)
        if is_nested:
            # Another kind has other fields, so it replaces the section, but for a prior's sizes.
            is_same = value.get("kind", base[key].get("kind")) == base[key].get("kind")
            kept = {k: v for k, v in base[key].items() if is_same or k in Geometry.model_fields}
            value = _merge(kept, value)  # noqa: PLW2901
        merged[key] = None if value in ("", "null") else value  # the command line gives text
    return merged


def _whole(name: str, recipes: Config) -> Any:
    """A recipe that is `like` another lists only what it changes."""
    recipe = recipes[name]
    if not isinstance(recipe, Mapping) or "like" not in recipe:
        return recipe
    others = {other: value for other, value in recipes.items() if other != name}
    require_known("recipe", others, recipe["like"])
    changes = {key: value for key, value in recipe.items() if key != "like"}
    return _merge(_whole(recipe["like"], others), changes)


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
