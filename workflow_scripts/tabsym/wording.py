"""Numbers and verdicts in words, and pages, for the audit and the studies alike."""

from typing import Any

import pandas as pd

MISSING = "\N{EN DASH}"
# The largest change that is still of each size. `none` is within the audit's tolerance.
SIZES = {"negligible": 0.01, "small": 0.1, "large": float("inf")}
COLOURS = {
    "invariant": "#A6DBA0",
    "within_noise": "#FFF3B0",
    "negligible": "#FCE3D3",
    "sensitive": "#F4A582",
    "error": "#C2A5CF",
    "not_applicable": "#EEEEEE",
    "not_run": "#FFFFFF",
}


def size_of_change(verdict: str, largest: float) -> str:
    if pd.isna(largest):
        return ""
    return "none" if verdict == "invariant" else next(s for s in SIZES if largest <= SIZES[s])


def shade(verdict: str, size: str) -> str:
    """The key of a verdict's colour. `sensitive` is paler where a solver's tolerance may be all."""
    return size if (verdict, size) == ("sensitive", "negligible") else verdict


def shade_label(key: str) -> str:
    return "sensitive, negligibly" if key == "negligible" else key


def decimals(value: float, places: int = 4) -> str:
    return MISSING if pd.isna(value) else f"{value:z.{places}f}"


def plus_minus(value: float, margin: float, places: int, sign: str = "") -> str:
    """Write a value with its margin, as in 0.883±.012."""
    text = MISSING if pd.isna(value) else f"{value:{sign}z.{places}f}"
    return text if pd.isna(margin) else f"{text}±{decimals(margin, places).removeprefix('0')}"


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
