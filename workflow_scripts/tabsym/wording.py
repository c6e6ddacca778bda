"""What the audit's output and the studies' share: numbers as text, and HTML pages."""

from typing import Any

import pandas as pd

MISSING = "\N{EN DASH}"


def decimals(value: float, places: int = 4) -> str:
    return MISSING if pd.isna(value) else f"{value:z.{places}f}"


def change_size(change: float) -> str:
    """A change in probability, which may be far below what four decimals show."""
    return "0" if change == 0 else f"{change:.0e}" if change < 1e-4 else decimals(change)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def render_page(package: str, **values: Any) -> str:
    """The package's report.html, with every value escaped."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader(package, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(**values)
