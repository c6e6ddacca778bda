"""The results of an audit and of a comparison, and their files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from tabsym.auditing.display import as_html, as_text, symmetries_in
from tabsym.auditing.options import Options
from tabsym.auditing.outputs import PROBABILITIES, Output
from tabsym.errors import TabsymError
from tabsym.files import write_text
from tabsym.latex import latex_table
from tabsym.tables import save_table
from tabsym.wording import MISSING, change_size

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CAPTION = (
    "The largest change in a prediction under each symmetry. Bold: more than noise. In brackets: "
    "within noise. 0: invariant. A dash: not applicable."
)


@dataclass(frozen=True, eq=False, repr=False)
class AuditResult:
    model: str
    # One row for each symmetry.
    summary: pd.DataFrame
    # What was done to which column and row, and what the reader should know of the model.
    notes: list[str]
    options: Options
    output: Output = PROBABILITIES
    # One row for each candidate that was tried.
    remedies: pd.DataFrame = field(default_factory=pd.DataFrame)
    # The symmetries that apply to the table, and that were not asked for.
    untried: Sequence[str] = ()
    # Why the model cannot fit the table as it came, if it cannot.
    unfit: str = ""
    # The symmetries that had nothing to act on.
    idle: Sequence[str] = ()

    def save(self, path: str | Path) -> None:
        """Write a self-contained page or the summary, as `path` ends in .html or .parquet."""
        save_audits(Path(path), [self], _labelled(self.summary, model=self.model))

    def __repr__(self) -> str:
        return as_text([self])

    def _repr_html_(self) -> str:
        return as_html([self], whole_page=False)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    # By model and table. A pair that could not be audited has `error` rows, with the cause.
    results: dict[tuple[str, str], AuditResult]

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each model, table and symmetry."""
        return self._stacked(result.summary for result in self.sections())

    @property
    def remedies(self) -> pd.DataFrame:
        return self._stacked(result.remedies for result in self.sections())

    def to_latex(self) -> str:
        """A table for a paper, with a column for each symmetry."""
        symmetries = symmetries_in(self.sections())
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
        save_audits(Path(path), self.sections(), self.summary)

    def sections(self) -> list[AuditResult]:
        return list(self.results.values())

    def __repr__(self) -> str:
        return as_text(self.sections())

    def _repr_html_(self) -> str:
        return as_html(self.sections(), whole_page=False)

    def _stacked(self, frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
        pairs = zip(self.results, frames, strict=True)
        parts = (_labelled(frame, model=model, table=table) for (model, table), frame in pairs)
        return pd.concat(parts, ignore_index=True)


def save_audits(path: Path, sections: Sequence[AuditResult], summary: pd.DataFrame) -> None:
    path, suffix, options = path.expanduser(), path.suffix.lower(), sections[0].options
    if suffix in (".html", ".htm"):
        write_text(path, as_html(sections, whole_page=True))
    elif suffix == ".parquet":
        details = {
            "draws": int(options.draws),
            "seed": int(options.seed),
            "tolerance": float(options.tolerance),
            "notes": {section.model: section.notes for section in sections},
            "untried": {section.model: list(section.untried) for section in sections},
        }
        save_table(summary, path, details)
    else:
        raise TabsymError(f"Cannot tell the format of {path}. End it in .html or .parquet.")


def _labelled(frame: pd.DataFrame, **names: str) -> pd.DataFrame:
    return frame.assign(**names)[[*names, *frame]]


def _cell(row: Any) -> tuple[str, str]:
    size = change_size(row.max_change)
    texts = {"invariant": "0", "within_noise": f"({size})", "sensitive": size, "error": "error"}
    return texts.get(row.verdict, MISSING), "best" if row.verdict == "sensitive" else ""
