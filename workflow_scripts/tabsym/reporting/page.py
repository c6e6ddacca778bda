"""report.html: one file with everything in it, which works offline."""

import base64
import json
from collections.abc import Mapping, Sequence
from inspect import getdoc
from pathlib import Path
from typing import Any

import pandas as pd

from tabsym.provenance import Header
from tabsym.reporting.analysis import Analysis
from tabsym.reporting.ledger.claim import VERDICTS
from tabsym.reporting.ledger.judging import headline
from tabsym.reporting.typeset import TypesetTable
from tabsym.tables import Tables
from tabsym.wording import MISSING, render_page


def report_page(
    analyses: Mapping[str, Analysis],
    studies: Mapping[str, Tables],
    figures: Path,
    claims: pd.DataFrame,
    effects: TypesetTable | None,
    leaderboards: Sequence[TypesetTable],
    overviews: Sequence[TypesetTable],
    headers: Mapping[str, Header],
    warning: str | None,
    has_papers_tasks: bool,
) -> str:
    """`studies` has the tables of those that have run, and `figures` is their folder."""
    preset = next(iter(headers.values()))["preset"]
    return render_page(
        __package__,
        preset=preset,
        effects=effects,
        effects_picture=effects and _encoded(figures / "effects.png"),
        chapters=[
            _chapter(s, analyses[s], tables, figures, headers[s]) for s, tables in studies.items()
        ],
        headline=headline(claims) if has_papers_tasks else None,
        counts=claims.verdict.value_counts().reindex(VERDICTS, fill_value=0).to_dict(),
        papers={paper: rows.to_dict("records") for paper, rows in claims.groupby("paper")},
        leaderboards=leaderboards,
        leaderboard_picture=leaderboards and _encoded(figures / "leaderboard.png"),
        overviews=overviews,
        warning=warning,
        provenance={s: _provenance(header, studies.get(s)) for s, header in headers.items()},
        number=_number,
        as_json=lambda value: json.dumps(value, indent=1),
    )


def _chapter(
    study: str, analysis: Analysis, tables: Tables, figures: Path, header: Header
) -> dict[str, Any]:
    findings = analysis.findings(tables, header["preset"]).with_origins(tables)
    captions = {figures / f"{study}_{draw.__name__}.png": getdoc(draw) for draw in analysis.figures}
    return {
        "study": study,
        "findings": findings,
        "overview": TypesetTable("", findings.table, findings.table),
        "pictures": [
            {"png": png, "caption": caption, "base64": _encoded(png)}
            for png, caption in captions.items()
            if png.exists()
        ],
        "tables": [table for typeset in analysis.typeset if (table := typeset(tables))],
    }


def _provenance(header: Header, tables: Tables | None) -> Header:
    """Of the settings, only the study's own. Those of its models are in its descriptions."""
    settings = {name: header["settings"][name] for name in header["protocol"]}
    origins = _origins(tables["keys"]) if tables else []
    return header | {"settings": settings, "computed_with": origins}


def _origins(keys: pd.DataFrame) -> list[dict[str, str]]:
    runs = keys.query("task != ''")[["commit", "device", "versions"]].drop_duplicates()
    return list(runs.assign(versions=runs.versions.map(json.loads)).to_dict("records"))


def _encoded(png: Path) -> str:
    return base64.b64encode(png.read_bytes()).decode()


def _number(value: float) -> str:
    if pd.isna(value):
        return MISSING
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.3g}"
