"""The job that spans the studies: it judges the papers' claims on whatever has run."""

from pathlib import Path
from typing import TYPE_CHECKING

from tabsym.files import write_text
from tabsym.studies.jobs import Job
from tabsym.studies.layout import FIGURE_FORMATS, TYPESET_FORMATS, Layout, merged_scores

if TYPE_CHECKING:
    import pandas as pd


class Ledger(Job):
    """`output` is the results folder."""

    command = "ledger"

    @property
    def outputs(self) -> list[Path]:
        return [
            *self._tables.values(),
            *self._typeset,
            *self._figure,
            self._claims_csv,
            self.findings,
        ]

    @property
    def findings(self) -> Path:
        return self.output / "findings" / "claims.txt"

    @property
    def _tables(self) -> dict[str, Path]:
        return {name: self.output / "tables" / f"{name}.parquet" for name in ("claims", "taxonomy")}

    @property
    def _claims_csv(self) -> Path:
        return self._tables["claims"].with_suffix(".csv")

    @property
    def _typeset(self) -> list[Path]:
        return [self.output / "tables" / f"taxonomy_table.{end}" for end in TYPESET_FORMATS]

    @property
    def _figure(self) -> list[Path]:
        return [self.output / "figures" / f"taxonomy_table.{end}" for end in FIGURE_FORMATS]

    def run(self) -> None:
        from tabsym.analysis import ledger
        from tabsym.reporting.ledger import findings, taxonomy_table
        from tabsym.reporting.style import paper_style
        from tabsym.tables import load_table, save_table

        _, header = load_table(merged_scores(self.output))
        preset = next(iter(header["studies"].values()))["preset"]
        tables = ledger.analyse(self._evidence(header["studies"]))
        for name, path in self._tables.items():
            save_table(tables[name].assign(preset=preset), path, {"measured": header})
        write_text(self._claims_csv, tables["claims"].assign(preset=preset).to_csv(index=False))
        with paper_style():
            taxonomy_table(tables["taxonomy"]).save(self._typeset, self._figure, preset)
        write_text(self.findings, findings(tables["claims"], preset))

    def _evidence(self, studies: dict[str, object]) -> dict[str, "pd.DataFrame"]:
        """The tables that were made from the merged scores, and no leftover of an earlier run."""
        from tabsym.tables import load_table

        evidence = {}
        for study, scores_header in studies.items():
            layout = Layout(self.output, study)
            for name, path in (layout.measured | layout.derived).items():
                if path.exists():
                    table, header = load_table(path)
                    if header.get("measured", header) == scores_header:
                        evidence[f"{study}_{name}"] = table
        return evidence
