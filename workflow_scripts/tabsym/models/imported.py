"""A user's own model, from its import path."""

from collections.abc import Mapping
from typing import Any

from tabsym.errors import TabsymError
from tabsym.importing import import_object


def imported_model(name: str, parameters: Mapping[str, Any]) -> Any:
    """An unfitted estimator. A class or a function is called with `parameters`."""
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
