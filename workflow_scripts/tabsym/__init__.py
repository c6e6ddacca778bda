"""Does a tabular model's prediction move when the table changes in a way that should not matter?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tabsym.models.orbit import OrbitAverage
    from tabsym.models.registry import make_model

__all__ = ["OrbitAverage", "make_model"]

# Imported on first use, so that planning a workflow does not wait for scikit-learn.
_HOMES = {"OrbitAverage": "tabsym.models.orbit", "make_model": "tabsym.models.registry"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tabsym' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
