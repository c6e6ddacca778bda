"""Where tables, figures and findings lie in a results folder."""

from dataclasses import dataclass
from pathlib import Path

from tabsym.studies.selection import STUDIES

FIGURE_FORMATS = ("pdf", "png")
TYPESET_FORMATS = ("csv", "tex")
LEDGER = "ledger"
# These do not begin with their study's name.
PLAIN_NAMES = ("timings", "claims", "taxonomy", "taxonomy_table")


@dataclass(frozen=True)
class Layout:
    """The files of one study, or of the ledger, which spans them."""

    results: Path
    study: str

    @property
    def measured(self) -> dict[str, Path]:
        """The tables that are collected beside the scores."""
        return {name: self.table(name) for name in STUDIES[self.study].measured_tables}

    @property
    def derived(self) -> dict[str, Path]:
        return {name: self.table(name) for name in STUDIES[self.study].derived_tables}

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
        return [self.results / "figures" / f"{self._stem(name)}.{end}" for end in FIGURE_FORMATS]

    def typeset(self, name: str) -> list[Path]:
        return [self.table(name).with_suffix(f".{end}") for end in TYPESET_FORMATS]

    def table(self, name: str) -> Path:
        return self.results / "tables" / f"{self._stem(name)}.parquet"

    def _stem(self, name: str) -> str:
        return name if name in PLAIN_NAMES else f"{self.study}_{name}"


def merged_scores(results: Path) -> Path:
    return results / "tables" / "scores.parquet"


def collected_scores(results: Path, study: str = "*") -> list[Path]:
    """The scores that the last run of each study left."""
    return sorted(results.glob(f"jobs/{study}/scores-*.parquet"))
