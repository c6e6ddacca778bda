"""The files that a rule names, as the tables that a statistic or a figure takes."""

import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from tabsym.models.catalogue import built_in
from tabsym.models.names import Name
from tabsym.provenance import Header
from tabsym.reporting.style import USUAL
from tabsym.results.layout import name_within
from tabsym.settings.figures import Figures
from tabsym.tables import Tables, load_table

NAMES_OF_MODELS = ["model", "first_seed", "snapshot_of", "transformer"]


class Inputs:
    """A study's tables go by their names within it. For the summary they keep the study's too."""

    def __init__(self, study: str, paths: Iterable[Path]) -> None:
        self.preset, self.has_results, self.record = "", True, Header()
        figures, tables = USUAL, dict[str, pd.DataFrame]()
        measured: dict[str, dict[str, pd.DataFrame]] = {}
        for path in paths:
            if path.suffix == ".json":
                settings = json.loads(path.read_bytes())
                self.preset = settings.get("preset", self.preset)
                figures = Figures(**settings["figures"]) if "figures" in settings else figures
            elif path.suffix == ".csv":
                tables[path.stem] = pd.read_csv(path, converters={"model": str})
            else:
                rows, header = load_table(path)
                self.preset, home = header["preset"], header["study"]
                if home == study:
                    self.has_results &= header["has_results"]
                    self.record = header.get("studies", {}).get(study, self.record)
                elif not header["has_results"]:
                    continue
                if "plan" in header:
                    measured.setdefault(home, {})[name_within(home, path)] = rows
                else:
                    tables[name_within(study, path)] = rows
        self.tables = {name: rows.drop(columns="preset") for name, rows in tables.items()}
        for home, own in measured.items():
            prefix = "" if home == study else f"{home}_"
            self.tables |= {prefix + name: rows for name, rows in for_analysis(own).items()}
            figures = figures.renamed(clashing_names(own["models"]))
        self.figures = figures
        models = [rows for rows in self.tables.values() if "first_seed" in rows]
        self.models = pd.concat(models) if models else None


def for_analysis(measured: Tables) -> dict[str, pd.DataFrame]:
    """Drop what says where a study's rows came from, and rename the models that clash."""
    tables, names = {}, clashing_names(measured["models"])
    for name, rows in measured.items():
        origins = ["preset"] if name == "keys" else ["preset", "key", "borrowed"]
        tables[name] = rows.drop(columns=origins, errors="ignore")
        if names:
            tables[name] = tables[name].replace(dict.fromkeys(NAMES_OF_MODELS, names))
    return tables


def clashing_names(models: pd.DataFrame) -> dict[str, str]:
    """Rename a user's `mlp` to `mlp (yours)`, so that it judges no claim about ours."""
    names = {}
    for model in models[models.is_own].itertuples():
        parts = built_in().generated.get(model.first_seed, [None])[0]
        if parts and parts == Name(parts.base, parts.readout, parts.size):
            names[model.model] = f"{model.model} (yours)"
    return names
