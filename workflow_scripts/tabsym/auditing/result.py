"""What an audit returns, and its files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tabsym.auditing.display import Section, as_html, as_text
from tabsym.auditing.options import Options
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

    def broken(self, *, allow_noise: bool = False) -> list[str]:
        """The symmetries that were not shown to hold."""
        passing = ["invariant", "within_noise"] if allow_noise else ["invariant"]
        return list(self.summary.symmetry[~self.summary.verdict.isin(passing)])

    def save(self, path: str | Path) -> None:
        """Write a self-contained page or the summary, as `path` ends in .html or .parquet."""
        save_results([self], Path(path).expanduser())

    def __repr__(self) -> str:
        return describe_results([self])

    def _repr_html_(self) -> str:
        return as_html(_sections([self]), self.options, whole_page=False)


def describe_results(results: Sequence[AuditResult]) -> str:
    """Of several models on the same table, with the same options."""
    return as_text(_sections(results), results[0].options)


def joint_summary(results: Sequence[AuditResult]) -> pd.DataFrame:
    """The summaries, one below the other, after a column that names the model."""
    joint = pd.concat([result.summary for result in results], ignore_index=True)
    joint.insert(0, "model", [result.model for result in results for _ in result.summary.index])
    return joint


def save_results(results: Sequence[AuditResult], path: Path) -> None:
    options, suffix = results[0].options, path.suffix.lower()
    if suffix in (".html", ".htm"):
        write_text(path, as_html(_sections(results), options, whole_page=True))
    elif suffix == ".parquet":
        details = {
            "draws": int(options.draws),
            "seed": int(options.seed),
            "tolerance": float(options.tolerance),
            "notes": {result.model: result.notes for result in results},
        }
        save_table(joint_summary(results), path, details)
    else:
        raise TabsymError(f"Cannot tell the format of {path}. End it in .html or .parquet.")


def _sections(results: Sequence[AuditResult]) -> list[Section]:
    return [Section(result.model, result.summary, result.notes) for result in results]
