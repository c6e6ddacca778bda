"""Reading a results folder's tables, without its jobs, data or checkpoints."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from tabsym.errors import TabsymError
from tabsym.provenance import Header
from tabsym.studies.layout import Layout, merged_scores
from tabsym.studies.selection import STUDIES
from tabsym.tables import load_table

NOT_RUN_COLUMNS = ["task", "model", "reason"]
RECIPE_COLUMNS = [
    *("recipe", "model", "encoder", "parameters", "steps", "selected_step"),
    *("batch_size", "learning_rate", "training_seconds"),
]


@dataclass(frozen=True)
class Archive:
    """Measured tables come from `results`, and those derived from them from `out`."""

    results: Path
    out: Path
    collected: Path | None = None  # one study's scores, to read instead of the merged ones

    @property
    def studies(self) -> dict[str, Header]:
        """The header of each study's scores."""
        headers = self._merged[1]["studies"]
        return {name: headers[name] for name in STUDIES if name in headers}

    @property
    def preset(self) -> str:
        return str(next(iter(self.studies.values()))["preset"])

    def measured(self, study: str) -> dict[str, pd.DataFrame]:
        scores, header = self._merged[0], self.studies[study]
        tables = {"scores": scores[scores.study == study].reset_index(drop=True)}
        for name, path in Layout(self.results, study).measured.items():
            if name in FROM_HEADER:
                tables[name] = FROM_HEADER[name](header)
                continue
            if not path.exists():
                raise TabsymError(
                    f"{path} is missing, and the {study} study needs it. Copy the whole `tables` "
                    "folder, or run the study again."
                )
            tables[name], own = load_table(path)
            if own != header:
                raise TabsymError(
                    f"{path} comes from another run than scores.parquet. Run the {study} study "
                    "again."
                )
        return tables

    def analysed(self, study: str) -> dict[str, pd.DataFrame] | None:
        """The measured and the derived tables, unless those are missing or an earlier run's."""
        derived = {}
        for name, path in Layout(self.out, study).derived.items():
            if not path.exists():
                return None
            derived[name], header = load_table(path)
            if header["measured"] != self.studies[study]:
                return None
        return self.measured(study) | derived

    @cached_property
    def _merged(self) -> tuple[pd.DataFrame, Header]:
        if self.collected:
            scores, header = load_table(self.collected)
            return scores, {"studies": {self.collected.parent.name: header}}
        path = merged_scores(self.results)
        if not path.exists():
            raise TabsymError(
                f"There is no {path}. Set `results` to a folder that a run has finished in, or "
                "leave out cached=true."
            )
        return load_table(path)


def not_run_table(header: Header) -> pd.DataFrame:
    return pd.DataFrame(header.get("not_run", []), columns=NOT_RUN_COLUMNS)


def models_table(header: Header) -> pd.DataFrame:
    definitions = header["settings"]["definitions"]
    rows = [definitions[model] | {"model": model} for model in header.get("models", [])]
    columns = ["model", "kind", "recipe", "ordering", "readout"]
    return pd.DataFrame(rows, columns=columns, dtype=object).fillna("").astype(str)


def recipes_table(header: Header) -> pd.DataFrame:
    """`model` is the first of the study's models that uses the recipe, if any does."""
    models = models_table(header).groupby("recipe").model.first()
    rows = []
    for name, checkpoint in header["checkpoints"].items():
        network, encoder = checkpoint["recipe"]["network"], ""
        if network["kind"] == "column":
            encoder = "scalar" if network.get("scalar_hidden") else "column"
        names = {"recipe": name, "model": models.get(name, ""), "encoder": encoder}
        rows.append(checkpoint | checkpoint["recipe"]["trainer"] | names)
    return pd.DataFrame(rows, columns=RECIPE_COLUMNS)


# The header has all of these, so a folder from before they were tables opens too.
FROM_HEADER = {"not_run": not_run_table, "models": models_table, "recipes": recipes_table}
