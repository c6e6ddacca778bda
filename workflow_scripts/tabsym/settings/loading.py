"""Reading the settings: the defaults, then the preset, then the user's overrides."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache, reduce
from typing import Any, NamedTuple, TypeVar

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tabsym.errors import TabsymError, require_known, unknown_name
from tabsym.provenance import PACKAGE
from tabsym.settings.as_typed import nested, refuse_misplaced
from tabsym.settings.recipes import Geometry
from tabsym.settings.section import Section
from tabsym.settings.values import as_list

Config = Mapping[str, Any]
Schema = TypeVar("Schema", bound=Section)

DEFAULT_FILES = ("defaults/definitions", "defaults/recipes", "defaults/presets", "config")
KEYS_OF_A_COPY = {"preset", "draws_per_job", "openml", "slurm", "validation"}


class Layered(NamedTuple):
    config: dict[str, Any]  # all the layers, each laid over the one before
    edits: Config  # the user's


def layered(*layers: Config) -> Layered:
    """Each of `layers` overrides what comes before it."""
    defaults = dict(_defaults())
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


@cache
def _defaults() -> Config:
    files = (yaml.safe_load((PACKAGE / f"{name}.yaml").read_bytes()) for name in DEFAULT_FILES)
    return reduce(merge, files, dict[str, Any]())


def validated(schema: type[Schema], config: Config) -> Schema:
    try:
        return schema.model_validate(config)
    except ValidationError as error:
        raise TabsymError("\n".join(dict.fromkeys(map(_explain, error.errors())))) from None


def typed_parameters(value: Any, *, inside: bool = False) -> Any:
    """The command line gives every value as text. The schema converts ours, but not a user's."""
    if isinstance(value, Mapping):
        return {
            key: typed_parameters(item, inside=inside or key == "parameters")
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [typed_parameters(item, inside=inside) for item in value]
    if inside and isinstance(value, str):
        with suppress(yaml.YAMLError):
            if isinstance(read := yaml.safe_load(value), bool | int | float | None):
                return read
    return value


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
        if isinstance(value, Mapping) and isinstance(below, Mapping):
            # Another kind has other fields, so it replaces the section, but for a prior's sizes.
            if "kind" in value and value["kind"] != below.get("kind"):
                below = {k: v for k, v in below.items() if k in Geometry.model_fields}
            merged[key] = merge(below, value)
        else:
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
    """Return the settings that differ from their defaults."""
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
