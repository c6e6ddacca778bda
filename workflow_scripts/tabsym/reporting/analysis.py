"""What a study makes of its measured tables."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from tabsym.reporting.effects import Effect
from tabsym.reporting.ledger.claim import Paper
from tabsym.reporting.prose import Findings
from tabsym.reporting.typeset import TypesetTable
from tabsym.settings.figures import Figures
from tabsym.tables import Tables

BY_RECIPE = ("curves", "timings", "speed")


class Overview(NamedTuple):
    """A table across studies. It is made from every study's tables, as `<study>_<table>`."""

    name: str
    make: Callable[[Tables], pd.DataFrame]
    typeset: Callable[[pd.DataFrame], TypesetTable | None]


@dataclass(frozen=True)
class Analysis:
    """The functions that a `Study` names."""

    statistics: Sequence[Callable[[Tables], Tables]]
    # These two return None where the run has nothing to show.
    figures: Sequence[Callable[[Tables], Figure | None]]
    typeset: Sequence[Callable[[Tables], TypesetTable | None]]
    findings: Callable[[Tables, str], Findings]
    effects: Callable[[Tables], Iterable[Effect]]  # from every study's tables, as an `Overview` is
    paper: Paper | None
    overviews: Sequence[Overview]
    results: str
    compares_models: bool

    def derive(self, measured: Tables) -> Tables:
        derived: dict[str, pd.DataFrame] = {}
        for step in self.statistics:
            derived |= step({**measured, **derived})
        return derived

    def has_results(self, measured: Tables) -> bool:
        rows = measured[self.results]
        return bool((rows.status == "ok").any()) if "status" in rows else not rows.empty

    @property
    def papers_tasks(self) -> set[str]:
        return set(self.paper.tasks if self.paper else ())

    def has_papers_tasks(self, tables: Tables) -> bool:
        return bool(self.papers_tasks) and self.papers_tasks <= set(tables["datasets"].task)

    def on_the_papers_tasks(self, tables: Tables) -> Tables:
        """The tables again without a user's tasks, if they have those beside all the paper's."""
        tasks = self.papers_tasks
        if not tasks or not tasks < set(tables["datasets"].task):
            return tables
        kept = {name: t[t.task.isin(tasks)] if "task" in t else t for name, t in tables.items()}
        return {**kept, **self.derive(kept)}

    def narrowed(
        self, measured: Tables, derived: Tables, figures: Figures
    ) -> tuple[Tables, Figures]:
        """The tables of the models that are shown. A study with none of them is drawn whole.

        The statistics are worked out again for the figures, so that ranks are among those models.
        The stored statistics, the findings and the ledger always cover every model.
        """

        models = measured["models"]
        recipes = set(models.recipe[models.model.map(figures.shows).astype(bool)])

        def of_shown(tables: Tables) -> dict[str, pd.DataFrame]:
            """Curves and timings go by the names of recipes."""
            kept = dict(tables)
            for name, rows in (item for item in tables.items() if "model" in item[1]):
                is_of_recipe = rows.model.isin(recipes) & (name in BY_RECIPE)
                kept[name] = rows[rows.model.map(figures.shows).astype(bool) | is_of_recipe]
            return kept

        shown = of_shown(measured)
        if not self.compares_models or not self.has_results(shown):
            everything = figures.model_copy(update={"models": None, "skip_models": ()})
            return {**measured, **derived}, everything
        if len(shown[self.results]) < len(measured[self.results]):
            derived = self.derive(shown)
        return shown | of_shown(derived), figures
