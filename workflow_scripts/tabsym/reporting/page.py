"""report.html: one file with everything in it, which works offline."""

import base64
import json
from collections import defaultdict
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
    leaderboard: TypesetTable,
    overviews: Sequence[TypesetTable],
    headers: Mapping[str, Header],
    warning: str | None,
) -> str:
    """`studies` has the tables of those that have run, and `figures` is their folder."""
    preset = next(iter(headers.values()))["preset"]
    return render_page(
        __package__,
        preset=preset,
        answers=_answers(analyses, studies),
        chapters=[
            _chapter(s, analyses[s], tables, figures, headers[s]) for s, tables in studies.items()
        ],
        headline=headline(claims),
        counts=claims.verdict.value_counts().reindex(VERDICTS, fill_value=0).to_dict(),
        papers={paper: rows.to_dict("records") for paper, rows in claims.groupby("paper")},
        leaderboard=leaderboard,
        leaderboard_picture=_encoded(figures / "leaderboard.png"),
        overviews=overviews,
        warning=warning,
        headers=headers,
        origins={study: _origins(tables["keys"]) for study, tables in studies.items()},
        number=_number,
        as_json=lambda value: json.dumps(value, indent=1),
    )


def _answers(
    analyses: Mapping[str, Analysis], studies: Mapping[str, Tables]
) -> dict[str, list[str]]:
    """Studies that ask the same question answer it together."""
    answers, asked_by = defaultdict[str, list[str]](list), defaultdict(list)
    for study, analysis in analyses.items():
        for question, answer in analysis.questions.items():
            asked_by[question].append(study)
            answers[question] += answer(studies[study]) if study in studies else []
    for question, askers in asked_by.items():
        if not answers[question]:
            answers[question] = [
                "not_run: the models that this needs did not run."
                if studies.keys() & set(askers)
                else f"not_run: this folder has no {' or '.join(askers)} study."
            ]
    return answers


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
            if png.exists()  # an earlier version may have drawn the study
        ],
        "tables": [typeset(tables) for typeset in analysis.typeset],
    }


def _origins(keys: pd.DataFrame) -> list[dict[str, str]]:
    runs = keys.query("task != ''")[["commit", "device", "versions"]].drop_duplicates()
    return list(runs.assign(versions=runs.versions.map(json.loads)).to_dict("records"))


def _encoded(png: Path) -> str:
    return base64.b64encode(png.read_bytes()).decode()


def _number(value: float) -> str:
    if pd.isna(value):
        return MISSING
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.3g}"
