"""How a table is divided into context and queries."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from tabsym.settings.recipes import Share
from tabsym.settings.section import Section
from tabsym.settings.values import Names


class SplitDesign(Section):
    context_share: Share
    stratified: bool
    max_context_rows: PositiveInt
    max_query_rows: PositiveInt
    scaling: Literal["zscore", "quantile", "none"]

    def sizes(self, rows: int) -> tuple[int, int]:
        """The numbers of context rows and of queries that a table of `rows` gives."""
        context = min(int(self.context_share * rows), self.max_context_rows)
        return context, min(rows - context, self.max_query_rows)


class Validation(Section):
    tasks: Annotated[Names, Field(min_length=1)]
    splits: PositiveInt
    split: SplitDesign
