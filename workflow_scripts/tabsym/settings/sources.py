"""Where tables come from."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, PositiveFloat, PositiveInt, model_validator

from tabsym.settings.section import Section
from tabsym.settings.values import as_text


class OpenML(Section):
    server: str | None
    answer_seconds: PositiveFloat
    download_seconds: PositiveFloat


class OwnTable(Section):
    path: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    openml: PositiveInt | None = None
    target: Annotated[str, BeforeValidator(as_text)] | None = None
    encoding: Annotated[str, BeforeValidator(as_text)] | None = None
    header: bool | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.path is None) == (self.openml is None):
            raise ValueError("give a table either a `path` or an `openml` data id")
        if self.path and self.target is None:
            raise ValueError("a file needs `target`, the name of its column of classes")
        return self

    @property
    def reading(self) -> dict[str, Any]:
        """The options of `read_table` that are set."""
        return self.model_dump(include={"encoding", "header"}, exclude_none=True)
