"""The base class of every group of settings."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from tabsym.errors import unknown_name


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
            for key in values:
                if key not in cls.model_fields:
                    raise unknown_name("key", key, cls.model_fields)
        return values

    def plain(self) -> dict[str, Any]:
        """The settings as JSON values, without those that are off."""
        return self.model_dump(mode="json", exclude_defaults=True)
