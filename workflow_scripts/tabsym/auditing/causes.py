"""Why a model's predictions moved under a symmetry, and what to do about it."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from tabsym.auditing import remedies
from tabsym.auditing.auditor import Auditor
from tabsym.auditing.locating import locate
from tabsym.auditing.solver import passing_settings
from tabsym.symmetries import Symmetry

ENCODER_AT_FAULT = "The encoder in front numbers levels by name. Give the model one of its own."


def explain(
    auditor: Auditor, summary: pd.DataFrame, chosen: Mapping[str, Symmetry], *, tries_remedies: bool
) -> pd.DataFrame:
    """Write each cause into `summary`, and return the remedies that were tried."""
    tried: list[dict[str, Any]] = []
    for row in summary[summary.verdict.isin(["sensitive", "within_noise"])].itertuples():
        symmetry, is_sensitive = chosen[row.symmetry], row.verdict == "sensitive"
        experiment, found = auditor.experiment(symmetry), auditor.evidence[row.symmetry]
        steps = locate(experiment, found) if is_sensitive else []
        said = [row.note]
        if steps:
            each = "Each of the steps " if len(steps) > 1 else ""
            listed = ", ".join(f"`{step}`" for step in steps)
            said.append(f"{each}{listed} breaks it.")
        if settings := passing_settings(experiment, found):
            listed = ", ".join(f"{name}={value!r}" for name, value in settings.items())
            said.append(f"The solver stops too early: with {listed} the model is invariant.")
        elif steps:
            said.append(symmetry.advice)
        elif is_sensitive and auditor.fitter.front == "Encoder" and symmetry.acts_on == "levels":
            said.append(ENCODER_AT_FAULT)
        candidates = remedies.candidates_for(auditor, symmetry, steps, settings)
        if tries_remedies and is_sensitive:
            tried += remedies.tried(auditor, symmetry, candidates, row.mean_change)
        elif steps and not settings:
            said.append(remedies.suggested(auditor, candidates))
        summary.loc[row.Index, "note"] = " ".join(filter(None, said))
        summary.loc[row.Index, "source"] = ", ".join(steps)
    return pd.DataFrame(tried, columns=list(remedies.COLUMNS)).astype(remedies.COLUMNS)
