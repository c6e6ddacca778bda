"""The section `ordering` of config.yaml."""

from typing import Annotated

from pydantic import Field

from tabsym.settings.lineup import Lineup


class OrderingSettings(Lineup):
    keys: Annotated[int, Field(ge=2)]
