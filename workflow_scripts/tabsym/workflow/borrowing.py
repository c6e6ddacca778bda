"""Joining the rows that a study borrows to those that it has computed."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ImportString

from tabsym.errors import TabsymError
from tabsym.files import digest
from tabsym.progress import say
from tabsym.provenance import Header
from tabsym.settings.section import Section
from tabsym.tables import Tables
from tabsym.workflow.archive import Archive

if TYPE_CHECKING:
    import pandas as pd

# Of a table that has no tasks, a computed row replaces the borrowed ones that agree in these.
KEYS = ("model", "recipe", "experiment", "subject", "geometry")
LACKING = "The baselines lack it there. To compute it, name it in `models`."
OTHER_DATA = "The baselines have other data. To compute it, run again with it in `models`."


class Loan(Section):
    """What a study takes from the baselines."""

    folder: Path
    source: str
    study: ImportString[Any]
    identity: str  # of the study's header in the folder
    models: list[str]
    pairs: list[tuple[str, str]]  # of a task and a model
    recipes: list[str]
    has_probes: bool  # those of no one task

    @cached_property
    def covered(self) -> frozenset[tuple[str, str]]:
        return frozenset(self.pairs)

    def joined(self, tables: Tables, header: Header) -> tuple[dict[str, "pd.DataFrame"], Header]:
        """`tables` has the computed scores and other measured tables, but for those of a header."""
        archive = Archive(self.folder)
        theirs = archive.studies[self.study.name]
        if digest(theirs) != self.identity:
            raise TabsymError(f"{self.folder} has changed since this run began. Run again.")
        checksums = header["data_checksums"]
        other_data = [t for t, c in checksums.items() if theirs["data_checksums"].get(t, c) != c]
        if unforeseen := [t for t in other_data if any(t == task for task, _ in self.pairs)]:
            say(
                f"Note: in the {self.study.name} study, nothing is borrowed on "
                f"{', '.join(unforeseen)}: the data differ."
            )
        pairs = {pair for pair in self.pairs if pair[0] not in other_data}
        header = self._header(header, theirs, pairs, other_data)

        joined = dict(tables)
        left_out = {*theirs["models"], *theirs["checkpoints"]} - {*self.models, *self.recipes}
        for name in tables.keys() - {"datasets"}:
            rows = archive.stored(self.study, name).drop(columns="preset")
            if name == "curves":
                rows = rows[rows.model.isin(self.recipes)]
            elif "task" in rows:
                rows = rows.loc[[p in pairs for p in zip(rows.task, _models(rows), strict=True)]]
            elif self.has_probes:
                rows = rows[~rows.filter(items=KEYS).isin(left_out).any(axis=1)]
            else:
                rows = rows[:0]
            joined[name] = _together(tables[name], rows, header)
        return joined, header

    def _header(
        self, ours: Header, theirs: Header, pairs: set[tuple[str, str]], other_data: list[str]
    ) -> Header:
        def borrowed(rows: list[Header]) -> list[Header]:
            return [row for row in rows if (row["task"], row["model"]) in pairs]

        absent = [
            {"task": task, "model": model, "postponed": True}
            | {"reason": OTHER_DATA if task in other_data else LACKING}
            for model in self.models
            for task in ours["data_checksums"]
            if (task, model) not in pairs
            and (model not in ours["computed"] or (task, model) in self.covered)
        ]
        models = [f"model {model}" for model in self.models]
        settings, environments = ours["settings"], theirs["computed_with"] + ours["computed_with"]
        definitions = {m: theirs["settings"]["definitions"][m] for m in self.models}
        recipes = {r: theirs["settings"]["recipes"][r] for r in self.recipes}
        # Weights that were trained twice by one recipe have two digests.
        meanings = [f"model {m}" for m in self.models if "recipe" not in definitions[m]]
        return ours | {
            "settings": settings
            | {"definitions": definitions | settings["definitions"]}
            | {"recipes": recipes | settings["recipes"]},
            "meanings": {key: theirs["meanings"][key] for key in meanings} | ours["meanings"],
            "revisions": {key: theirs.get("revisions", {}).get(key, 1) for key in models}
            | ours["revisions"],
            "checkpoints": {r: theirs["checkpoints"][r] for r in self.recipes}
            | ours["checkpoints"],
            "computed_with": list({digest(one): one for one in environments}.values()),
            "not_run": ours["not_run"] + borrowed(theirs.get("not_run", [])) + absent,
            "seconds": ours["seconds"] + borrowed(theirs.get("seconds", [])),
            "borrowed": {
                "from": self.source,
                "cpu_seconds": {
                    name: seconds
                    for name, seconds in cpu_seconds_of(theirs).items()
                    if name not in theirs["models"] or any(name == model for _, model in pairs)
                },
                "tasks": {
                    m: [t for t, of in self.pairs if of == m and (t, m) in pairs]
                    for m in self.models
                },
            },
        }


def cpu_seconds_of(header: Header) -> Counter[str]:
    """What a study's jobs took, with those of the runs that it borrowed from."""
    borrowed = header.get("borrowed", {})
    return Counter(header.get("cpu_seconds", {})) + Counter(borrowed.get("cpu_seconds", {}))


def _models(rows: "pd.DataFrame") -> "pd.Series":
    """A snapshot, as in `column_pfn@300`, belongs to its model."""
    return rows.model.astype(str).str.replace("@.*", "", regex=True)


def _together(computed: "pd.DataFrame", borrowed: "pd.DataFrame", header: Header) -> "pd.DataFrame":
    """In the order that a run which computed them all would give."""
    import pandas as pd

    if len(computed) and "task" not in borrowed:
        keys = [key for key in KEYS if key in borrowed]
        replaced = pd.MultiIndex.from_frame(borrowed[keys]).isin(
            pd.MultiIndex.from_frame(computed[keys])
        )
        borrowed = borrowed[~replaced]
    parts = [borrowed.assign(borrowed=True), computed.assign(borrowed=False)]
    rows = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    if "task" not in rows:
        return rows
    places = pd.DataFrame(
        {
            "model": pd.Index(header["models"]).get_indexer(_models(rows)),
            "task": pd.Index(list(header["data_checksums"])).get_indexer(rows.task),
        }
    )
    return rows.loc[places.sort_values(["model", "task"]).index].reset_index(drop=True)
