"""A model from its name on a command line: ours, `package.module:Class` or `file.py:factory`."""

import runpy
import sys
from collections.abc import Mapping
from functools import cache, reduce
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from tabsym.errors import TabsymError, unknown_name

FORMS = "package.module:Class or file.py:factory"


def resolve_model(name: str, parameters: Mapping[str, Any]) -> Any:
    """An unfitted estimator. A class or a function is called with `parameters`."""
    if ":" not in name:
        if "." in name:
            raise TabsymError(f"The model {name!r} has no colon. Write it as {FORMS}.")
        from tabsym.models.registry import make_model

        return make_model(name, **parameters)
    found = import_object(name)
    try:
        if isinstance(found, type) or not hasattr(found, "fit"):
            return found(**parameters)
        from sklearn.base import clone

        return clone(found).set_params(**parameters) if parameters else found
    except Exception as error:
        raise TabsymError(
            f"Cannot build {name} with the parameters {dict(parameters)}: "
            f"{type(error).__name__}: {error}"
        ) from error


def import_object(path: str) -> Any:
    """What `package.module:name` or `file.py:name` refers to."""
    home, _, name = path.rpartition(":")
    if not home or not name:
        raise TabsymError(f"Cannot import {path!r}. Write it as {FORMS}.")
    file = Path(home).expanduser().resolve() if home.endswith(".py") else None
    if file and not file.is_file():
        raise TabsymError(f"There is no file {home}. Check the path in {path!r}.")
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


@cache
def _run_file(file: Path, _modified: int) -> Any:
    """Its classes belong to no importable module, so joblib sends workers their code."""
    return SimpleNamespace(**runpy.run_path(str(file), run_name="tabsym_user_file"))
