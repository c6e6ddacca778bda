"""The estimators inside a model, however deeply they are nested, and their settings."""

from collections.abc import Iterator, Mapping
from typing import Any


def parts_of(model: Any) -> list[Any]:
    """The estimators and cross-validation splitters in `model`, outermost first."""
    return list(_parts(model, set()))


def settings_of(part: Any) -> Mapping[str, Any]:
    if hasattr(part, "get_params"):
        return dict(part.get_params(deep=False))
    return getattr(part, "__dict__", {})


def _parts(value: Any, seen: set[int]) -> Iterator[Any]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _parts(item, seen)
    elif _is_part(value) and id(value) not in seen:
        seen.add(id(value))
        yield value
        yield from _parts(settings_of(value), seen)


def _is_part(value: Any) -> bool:
    methods = ("fit", "get_params", "get_n_splits")
    return not isinstance(value, type) and any(hasattr(value, method) for method in methods)
