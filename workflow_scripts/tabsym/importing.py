"""Users' own code, named as `package.module:name` or `file.py:name`."""

import runpy
import sys
from functools import cache, reduce
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from tabsym.errors import TabsymError, unknown_name

FORMS = "package.module:Class or file.py:factory"


def import_object(path: str) -> Any:
    home, name = split_path(path)
    file = named_file(home)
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


def split_path(path: str) -> tuple[str, str]:
    home, _, name = path.rpartition(":")
    if not home.strip(".") or not name:
        raise TabsymError(f"Cannot import {path!r}. Write it as {FORMS}.")
    return home, name


def named_file(home: str) -> Path | None:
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
