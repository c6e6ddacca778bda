"""Does a tabular model's prediction move when the table changes in a way that should not matter?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tabsym.auditing import assert_invariant, audit, compare
    from tabsym.data.reading import read_table
    from tabsym.errors import TabsymError
    from tabsym.models.orbit import OrbitAverage
    from tabsym.models.registry import make_model
    from tabsym.repair.canonical import Canonical
    from tabsym.results import load_results
    from tabsym.symmetries import Symmetry

__all__ = [
    "Canonical",
    "OrbitAverage",
    "Symmetry",
    "TabsymError",
    "assert_invariant",
    "audit",
    "compare",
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
    "load_results": "tabsym.results",
    "make_model": "tabsym.models.registry",
    "read_table": "tabsym.data.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tabsym' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
