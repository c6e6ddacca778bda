"""Does a tabular model's prediction move when the table changes in a way that should not matter?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tabsym.auditing import assert_invariant, audit, compare
    from tabsym.data.reading import read_table
    from tabsym.errors import TabsymError
    from tabsym.models.orbit import OrbitAverage
    from tabsym.models.registry import list_models, make_model
    from tabsym.repair.canonical import Canonical
    from tabsym.results import load_predictions, load_results
    from tabsym.symmetries import Symmetry

__version__ = "0.2.0"

__all__ = [
    "Canonical",
    "OrbitAverage",
    "Symmetry",
    "TabsymError",
    "assert_invariant",
    "audit",
    "compare",
    "list_models",
    "load_predictions",
    "load_results",
    "make_model",
    "read_table",
]

# Imported on first use, so that planning a workflow does not wait for scikit-learn.
_HOMES = {
    "Canonical": "tabsym.repair.canonical",
    "OrbitAverage": "tabsym.models.orbit",
    "Symmetry": "tabsym.symmetries",
    "TabsymError": "tabsym.errors",
    "compare": "tabsym.auditing",
    "assert_invariant": "tabsym.auditing",
    "audit": "tabsym.auditing",
    "list_models": "tabsym.models.registry",
    "load_predictions": "tabsym.results",
    "load_results": "tabsym.results",
    "make_model": "tabsym.models.registry",
    "read_table": "tabsym.data.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tabsym' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
