"""Users' own code, named as `package.module:name` or `file.py:name`."""

import ast
import runpy
import sys
from functools import cache, reduce
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from tabsym.errors import TabsymError, unknown_name
from tabsym.files import digest

FORMS = "package.module:Class or file.py:factory"


def import_object(path: str) -> Any:
    home, name = _parts(path)
    file = _named_file(home)
    # Last on the path, so that a user's file cannot hide a library.
    folder = str(file.parent if file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        module = _run_file(file, file.stat().st_mtime_ns) if file else import_module(home)
    except (Exception, SystemExit) as error:
        raise TabsymError(
            f"Cannot import {home}: {type(error).__name__}: {error}. "
            "Check that it imports in this environment."
        ) from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        public = [known for known in dir(module) if not known.startswith("_")]
        raise unknown_name(f"name in {home}", name, public) from None


def source_digest(path: str) -> str | None:
    """Identifies the file that `path` names, comments and layout aside, without running it.

    A module counts only if it lies in the current folder: an installed one may exist in the
    model's own environment alone.
    """
    home, _ = _parts(path)
    module = Path(*home.split("."))
    candidates = [_named_file(home) or module.with_suffix(".py"), module / "__init__.py"]
    for file in filter(Path.is_file, candidates):
        try:
            return digest(ast.unparse(ast.parse(file.read_bytes())))
        except SyntaxError as error:
            raise TabsymError(f"{file} has a syntax error in line {error.lineno}.") from error
    return None


def _parts(path: str) -> tuple[str, str]:
    home, _, name = path.rpartition(":")
    if not home.strip(".") or not name:
        raise TabsymError(f"Cannot import {path!r}. Write it as {FORMS}.")
    return home, name


def _named_file(home: str) -> Path | None:
    if not home.endswith(".py"):
        return None
    file = Path(home).expanduser().resolve()
    if not file.is_file():
        raise TabsymError(f"There is no file {home}. Check its path, from the current folder.")
    return file


@cache
def _run_file(file: Path, _modified: int) -> Any:
    """Its classes belong to no importable module, so joblib sends workers their code."""
    return SimpleNamespace(**runpy.run_path(str(file), run_name="tabsym_user_file"))
