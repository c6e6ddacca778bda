"""Settings as people type them, where YAML or Snakemake would read something else."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from tabsym.errors import TabsymError

FOLDERS = ("results", "out", "data_dir", "baselines")


def checked_file(path: Path) -> dict[str, str]:
    """Refuse a key that the file gives twice, and return the folder names that YAML misreads,
    such as 2026_12_26."""
    root = None
    with suppress(yaml.YAMLError):  # JSON with tabs, or a fault that Snakemake has reported
        root = yaml.compose(path.read_bytes())
    if not isinstance(root, yaml.MappingNode):
        return {}
    _refuse_repeats(root, path)
    return {
        key.value: value.value
        for key, value in root.value
        if key.value in FOLDERS and value.tag.endswith((":int", ":float", ":timestamp", ":bool"))
    }


def _refuse_repeats(section: yaml.MappingNode, path: Path) -> None:
    lines: dict[str, int] = {}
    for key, value in section.value:
        line = key.start_mark.line + 1
        if str(key.value) in lines and key.value != "<<":
            raise TabsymError(
                f"{path} gives `{key.value}` twice, in lines {lines[str(key.value)]} and {line}, "
                "and the first would be lost. Join them into one."
            )
        lines[str(key.value)] = line
        if isinstance(value, yaml.MappingNode) and value.start_mark.index > key.start_mark.index:
            _refuse_repeats(value, path)  # an alias was checked at its anchor


def for_snakemake(entry: str) -> str:
    """Quote one KEY=VALUE of --config. Snakemake takes no dots, and would read 1.10 as 1.1."""
    key, equals, text = entry.partition("=")
    if not equals or not key.replace(".", "").replace("-", "").isidentifier():
        raise TabsymError(
            f"--config takes KEY=VALUE, with no spaces around =, and got {entry!r}. "
            "Write targets before --config."
        )
    value: Any = text
    if key not in FOLDERS:
        with suppress(yaml.YAMLError):
            value = yaml.load(text, yaml.BaseLoader)
    ((key, value),) = nested(key, value).items()
    return f"{key}= {json.dumps(value, ensure_ascii=False)} "  # Snakemake strips quotes at the ends


def nested(key: str, value: Any) -> Any:
    """`rotation.draws` stands for `draws` in the section `rotation`."""
    return reduce(lambda inner, part: {part: inner}, reversed(key.split(".")), value)


def refuse_misplaced(edits: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
    if not isinstance(presets := edits.get("presets", {}), Mapping):
        raise TabsymError(f"`presets` defines the presets. To choose one, write preset={presets}.")
    sections = {k: v for k, v in defaults.items() if k not in ("presets", "recipes")}
    for key in edits.keys() - defaults.keys():
        if places := [place for place in _places(sections) if place.endswith(f".{key}")]:
            raise TabsymError(
                f"`{key}` belongs in a section: {', '.join(places[:6])}. Write it as in "
                f"{places[0]}={edits[key]} with ./run, or under its section in a file."
            )


def _places(section: Mapping[str, Any]) -> Iterator[str]:
    for key, value in section.items():
        yield key
        if isinstance(value, Mapping):
            yield from (f"{key}.{place}" for place in _places(value))
