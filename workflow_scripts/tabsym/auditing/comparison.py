"""Several models on several tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from tabsym.auditing.display import Section, as_html, as_text
from tabsym.auditing.options import Options, Symmetries, chosen_symmetries, listed
from tabsym.auditing.outputs import PROBABILITIES, Task
from tabsym.auditing.procedure import audit
from tabsym.auditing.result import AuditResult, labelled, save_audits
from tabsym.auditing.verdicts import summarise
from tabsym.errors import TabsymError
from tabsym.latex import latex_table
from tabsym.symmetries import TOLERANCE
from tabsym.wording import MISSING, change_size

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CAPTION = (
    "The largest change in a prediction under each symmetry. Bold: more than noise. In brackets: "
    "within noise. 0: invariant. A dash: not applicable."
)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    # By model and table. A pair that could not be audited has `error` rows, with the cause.
    results: dict[tuple[str, str], AuditResult]
    failures: dict[tuple[str, str], str]
    options: Options

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each model, table and symmetry."""
        parts = (
            labelled(result.summary, {"model": model, "table": table})
            for (model, table), result in self.results.items()
        )
        return pd.concat(parts, ignore_index=True)

    def to_latex(self) -> str:
        """A table for a paper, with a column for each symmetry."""
        summary = self.summary
        symmetries = list(summary.symmetry.unique())
        header = ["Model", "Table", *(name.replace("_", " ") for name in symmetries)]
        cells = [[(name, "") for name in header]]
        for (model, table), result in self.results.items():
            found = {row.symmetry: _cell(row) for row in result.summary.itertuples()}
            cells += [
                [(model, ""), (table, ""), *(found.get(s, (MISSING, "")) for s in symmetries)]
            ]
        return latex_table(cells, CAPTION, align="l", label="audit")

    def plot(self) -> "Figure":
        """A map of the verdicts and their sizes."""
        from tabsym.auditing.verdict_map import verdict_map

        return verdict_map(self.sections())

    def save(self, path: str | Path) -> None:
        """Write a self-contained page or the summary, as `path` ends in .html or .parquet."""
        save_audits(Path(path), self.sections(), self.summary, self.options)

    def sections(self) -> list[Section]:
        return [result.section for result in self.results.values()]

    def __repr__(self) -> str:
        return as_text(self.sections(), self.options)

    def _repr_html_(self) -> str:
        return as_html(self.sections(), self.options, whole_page=False)


def compare(
    models: Mapping[str, Any],
    tables: Mapping[str, tuple[Any, Any]],
    symmetries: Symmetries = None,
    *,
    draws: int = 10,
    seed: int = 0,
    n_jobs: int = 1,
    tolerance: float = TOLERANCE,
    max_rows: int | None = None,
    progress: bool = False,
    task: Task | None = None,
) -> Comparison:
    """Audit each of `models` on each of `tables`, which are pairs (X, y), as `audit` does.

    A model that fails on a table does not stop the others.
    """
    for what, given in {"models": models, "tables": tables}.items():
        if not isinstance(given, Mapping) or not given:
            raise TabsymError(f"{what} must be a dict by name, with at least one entry.")
    for name, pair in tables.items():
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TabsymError(f"The table {name!r} must be a pair (X, y).")
    asked = listed(symmetries)
    certain = tuple(chosen_symmetries(asked, lambda _: False))
    comparison = Comparison({}, {}, Options(certain, draws, seed, n_jobs, tolerance, max_rows))
    for (model, estimator), (table, (X, y)) in product(models.items(), tables.items()):
        key = str(model), str(table)
        title = " on ".join(key) if len(tables) > 1 else key[0]
        try:
            comparison.results[key] = audit(
                *(estimator, X, y),
                symmetries=asked,
                draws=draws,
                seed=seed,
                n_jobs=n_jobs,
                tolerance=tolerance,
                max_rows=max_rows,
                name=title,
                progress=progress,
                task=task,
            )
        except TabsymError as error:
            comparison.failures[key] = str(error)
            rows = ({"symmetry": s, "verdict": "error", "note": str(error)} for s in certain)
            summary = summarise(rows, PROBABILITIES)
            comparison.results[key] = AuditResult(title, summary, [], comparison.options)
    return comparison


def _cell(row: Any) -> tuple[str, str]:
    size = change_size(row.max_change)
    texts = {"invariant": "0", "within_noise": f"({size})", "sensitive": size, "error": "error"}
    return texts.get(row.verdict, MISSING), "best" if row.verdict == "sensitive" else ""
