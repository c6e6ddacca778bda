"""The base class of every group of settings."""

from collections.abc import Mapping
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, model_validator

from tabsym.errors import require_known


class Section(BaseModel):
    """Immutable, and strict about its keys.

    Values live in config.yaml. A field has a default here only if that default means "off", so a
    new field leaves the digests of existing results alone.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, dict):
            require_known("key", cls.model_fields, *values)
        return values

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """A pickle of an earlier release lacks the newer fields, which are then off."""
        fields = type(self).model_fields.items()
        off = {name: field.default for name, field in fields if not field.is_required()}
        super().__setstate__(state | {"__dict__": off | state["__dict__"]})

    def plain(self) -> dict[str, Any]:
        """The settings as JSON values, without those that are off."""
        return self.model_dump(mode="json", exclude_defaults=True)


class Variant(Section):
    """A section whose `kind` chooses among subclasses. Defining a subclass registers its kind."""

    kind: str

    @classmethod
    def kinds(cls) -> dict[str, type[Self]]:
        found = dict.fromkeys(get_args(cls.model_fields["kind"].annotation), cls)
        for subclass in cls.__subclasses__():
            found = subclass.kinds() | found
        return found

    @classmethod
    def of_its_kind(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        kinds = cls.kinds()
        if "kind" not in values:
            raise ValueError(f"`kind` is missing. Choices: {', '.join(kinds)}.")
        require_known("kind", kinds, str(values["kind"]))
        return kinds[values["kind"]].model_validate(values)
