"""report.html: one file with everything in it, which works offline."""

import base64
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from tabsym.analysis.ledger.claim import VERDICTS
from tabsym.analysis.statistics import Tables
from tabsym.provenance import Header
from tabsym.reporting.answers import answers
from tabsym.reporting.prose import Findings
from tabsym.reporting.typeset import MISSING, TypesetTable


class Picture(NamedTuple):
    png: Path
    caption: str

    @property
    def source(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png.read_bytes()).decode()


class Chapter(NamedTuple):
    study: str
    findings: Findings
    pictures: Sequence[Picture]
    tables: Sequence[TypesetTable]

    @property
    def overview(self) -> TypesetTable:
        return TypesetTable("", self.findings.table, self.findings.table)


def report_page(
    studies: Mapping[str, Tables],
    chapters: Sequence[Chapter],
    claims: pd.DataFrame,
    taxonomy: TypesetTable,
    headers: Mapping[str, Header],
) -> str:
    templates = Environment(
        loader=PackageLoader("tabsym.reporting", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["number"] = _number
    templates.filters["as_json"] = lambda value: json.dumps(value, indent=1)
    return templates.get_template("report.html").render(
        preset=next(iter(headers.values()))["preset"],
        answers=answers(studies),
        chapters=chapters,
        counts=claims.verdict.value_counts().reindex(VERDICTS, fill_value=0).to_dict(),
        papers={paper: rows.to_dict("records") for paper, rows in claims.groupby("paper")},
        taxonomy=taxonomy,
        headers=headers,
    )


def _number(value: float) -> str:
    if pd.isna(value):
        return MISSING
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.3g}"
