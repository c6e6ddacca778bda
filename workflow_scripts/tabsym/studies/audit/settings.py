"""The section `audit` of config.yaml."""

from typing import Annotated

from pydantic import Field, NonNegativeInt

from tabsym.settings.lineup import Lineup
from tabsym.settings.section import Section


class AuditOptions(Section):
    """Arguments of `tabsym.audit`."""

    draws: Annotated[int, Field(ge=6)]  # fewer could never reject among so many symmetries
    seed: NonNegativeInt
    tolerance: Annotated[float, Field(ge=0, lt=1)]
    max_rows: Annotated[int, Field(ge=4)] | None


class AuditSettings(Lineup):
    options: AuditOptions
