"""report.html: one file with everything in it, which works offline."""

import base64
import json
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from tabsym.provenance import Header
from tabsym.reporting import SUMMARY
from tabsym.reporting.ledger.claim import VERDICTS
from tabsym.reporting.ledger.judging import headlines
from tabsym.wording import MISSING, render_page


def report_page(
    chapters: list[Header],
    claims: pd.DataFrame,
    conclusions: pd.DataFrame,
    files: Mapping[str, Path],
    preset: str,
) -> str:
    """`chapters` are those of the studies and of the summary. `files` has their pictures."""
    by_study = {chapter["study"]: chapter for chapter in chapters}
    summary = by_study.pop(SUMMARY)
    return render_page(
        __package__,
        preset=preset,
        summary=summary,
        chapters=list(by_study.values()),
        notes=list(dict.fromkeys(note for chapter in chapters for note in chapter["notes"])),
        conclusions=conclusions.groupby("kind").sentence.agg(list).to_dict(),
        headlines=list(headlines(claims)),
        counts=claims.verdict.value_counts().reindex(VERDICTS, fill_value=0).to_dict(),
        papers={key: rows.to_dict("records") for key, rows in claims.groupby(["paper", "subject"])},
        encoded=lambda name: base64.b64encode(files[f"{name}.png"].read_bytes()).decode(),
        number=_number,
        as_json=lambda value: json.dumps(value, indent=1),
    )


def provenance(record: Header, keys: pd.DataFrame) -> Header:
    runs = keys.query("task != ''")[["commit", "device", "versions"]].drop_duplicates()
    origins = runs.assign(versions=runs.versions.map(json.loads)).to_dict("records")
    return record | {"computed_with": origins}


def _number(value: float) -> str:
    if pd.isna(value):
        return MISSING
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.3g}"
