"""What an audit returns, and its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tabsym.auditing.display import Section, as_html, as_text
from tabsym.auditing.options import Options
from tabsym.auditing.outputs import PROBABILITIES, Output
from tabsym.errors import TabsymError
from tabsym.files import write_text
from tabsym.tables import save_table


@dataclass(frozen=True, eq=False, repr=False)
class AuditResult:
    model: str
    # One row for each symmetry.
    summary: pd.DataFrame
    # What was done to which column and row, and what the reader should know of the model.
    notes: list[str]
    options: Options
    output: Output = PROBABILITIES

    def broken(self, *, allow_noise: bool = False) -> list[str]:
        """The symmetries that were not shown to hold."""
        passing = ["invariant", "within_noise"] if allow_noise else ["invariant"]
        return list(self.summary.symmetry[~self.summary.verdict.isin(passing)])

    def save(self, path: str | Path) -> None:
        """Write a self-contained page or the summary, as `path` ends in .html or .parquet."""
        summary = labelled(self.summary, {"model": self.model})
        save_audits(Path(path), [self.section], summary, self.options)

    @property
    def section(self) -> Section:
        return Section(self.model, self.summary, self.notes, self.output)

    def __repr__(self) -> str:
        return as_text([self.section], self.options)

    def _repr_html_(self) -> str:
        return as_html([self.section], self.options, whole_page=False)


def labelled(summary: pd.DataFrame, names: Mapping[str, object]) -> pd.DataFrame:
    """`summary` after columns that say whose it is."""
    return summary.assign(**{key: [name] * len(summary) for key, name in names.items()})[
        [*names, *summary]
    ]


def save_audits(
    path: Path, sections: Sequence[Section], summary: pd.DataFrame, options: Options
) -> None:
    path, suffix = path.expanduser(), path.suffix.lower()
    if suffix in (".html", ".htm"):
        write_text(path, as_html(sections, options, whole_page=True))
    elif suffix == ".parquet":
        details = {
            "draws": int(options.draws),
            "seed": int(options.seed),
            "tolerance": float(options.tolerance),
            "notes": {section.title: list(section.notes) for section in sections},
        }
        save_table(summary, path, details)
    else:
        raise TabsymError(f"Cannot tell the format of {path}. End it in .html or .parquet.")
