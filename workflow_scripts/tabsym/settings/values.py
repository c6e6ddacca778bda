"""Kinds of value that settings share, as a file or the command line gives them."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
)


def as_list(value: Any) -> Any:
    """On the command line a list is one value, or several with commas between them."""
    if value is None:
        return []
    if isinstance(value, str | int):
        value = [part.strip() for part in str(value).split(",") if part.strip()]
    if isinstance(value, list | tuple):
        return list(dict.fromkeys(str(item) for item in value))
    return value


def as_text(value: Any) -> Any:
    """The command line turns a folder called 2026 into a number."""
    return str(value) if isinstance(value, int | float) else value


def _usable_in_rules(path: Path) -> Path:
    if "{" in str(path) or "}" in str(path):
        raise ValueError("Snakemake reads braces as wildcards; choose a folder without them")
    return path.expanduser()


def _usable_as_file_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", name):
        raise ValueError(
            f"{name!r} becomes part of file names, so it takes only letters, digits, _, . and -, "
            f"as in {file_name(name)!r}. `figures.labels` gives a model any other text."
        )
    return name


def file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", text).strip("_.-") or "table"


Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]
Seeds = Annotated[tuple[NonNegativeInt, ...], BeforeValidator(as_list), Field(min_length=1)]
Counts = Annotated[tuple[PositiveInt, ...], BeforeValidator(as_list), Field(min_length=1)]
Folder = Annotated[Path, BeforeValidator(as_text), AfterValidator(_usable_in_rules)]
Files = Annotated[
    tuple[Annotated[Path, AfterValidator(Path.expanduser)], ...], BeforeValidator(as_list)
]
FileName = Annotated[str, BeforeValidator(as_text), AfterValidator(_usable_as_file_name)]
