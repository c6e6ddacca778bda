"""Where a study's tables, figures and findings lie in the results folder."""

from dataclasses import dataclass
from pathlib import Path

from tabsym.studies.selection import STUDIES

FIGURE_FORMATS = ("pdf", "png")
TYPESET_FORMATS = ("csv", "tex")


@dataclass(frozen=True)
class Layout:
    results: Path
    study: str

    @property
    def measured(self) -> dict[str, Path]:
        """The tables that are collected beside the scores."""
        return {
            name: self._table(name).with_stem(name) if name == "timings" else self._table(name)
            for name in STUDIES[self.study].measured_tables
        }

    @property
    def derived(self) -> dict[str, Path]:
        return {name: self._table(name) for name in STUDIES[self.study].derived_tables}

    @property
    def drawn(self) -> list[Path]:
        study = STUDIES[self.study]
        figures = [path for n in study.figures + study.typeset_tables for path in self.figure(n)]
        typeset = [path for name in study.typeset_tables for path in self.typeset(name)]
        return [*figures, *typeset, self.findings]

    @property
    def findings(self) -> Path:
        return self.results / "findings" / f"{self.study}.txt"

    def figure(self, name: str) -> list[Path]:
        return [self.results / "figures" / f"{self.study}_{name}.{end}" for end in FIGURE_FORMATS]

    def typeset(self, name: str) -> list[Path]:
        return [self._table(name).with_suffix(f".{end}") for end in TYPESET_FORMATS]

    def _table(self, name: str) -> Path:
        return self.results / "tables" / f"{self.study}_{name}.parquet"


def merged_scores(results: Path) -> Path:
    return results / "tables" / "scores.parquet"


def collected_scores(results: Path, study: str = "*") -> list[Path]:
    """The scores that the last run of each study left."""
    return sorted(results.glob(f"jobs/{study}/scores-*.parquet"))
