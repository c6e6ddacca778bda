"""The rows that a study borrows from the baselines, and joining them to its own."""

from pathlib import Path
from typing import TYPE_CHECKING

from tabsym.models.names import with_full_attention
from tabsym.provenance import Header
from tabsym.results.keys import Key
from tabsym.settings.section import Section

if TYPE_CHECKING:
    import pandas as pd

# In a table that has no tasks, a computed row replaces the borrowed ones that agree in these.
SUBJECTS = ("model", "recipe", "experiment", "subject", "geometry")


class Loan(Section):
    folder: Path
    study: str
    plan: str | None  # of the study in that folder
    models: list[str]
    pairs: list[tuple[str, str]]  # of a task and a model; no job computes these
    lacking: list[tuple[str, str, str]]  # nor these, for the reason given
    other_data: list[str]  # the tasks whose tables differ from ours
    recipes: list[str]
    has_probes: bool  # those of no one task
    notes: list[str]
    is_marked: bool

    def keys(self, stored: list[Key], contents: dict[str, str], probes: list[str]) -> list[Key]:
        """Return the borrowed keys, with those that record their CPU time."""
        pairs = set(self.pairs)
        timed = {*self.models, *self.recipes, *(probes if self.has_probes else ())}
        mark = self.folder.name if self.is_marked else ""
        return [
            key._replace(borrowed=mark, table=contents.get(key.task, ""), files=[])
            for key in stored
            if key[:2] in pairs or (not key.task and key.model in timed)
        ]

    def joined(
        self,
        name: str,
        ours: "pd.DataFrame",
        theirs: "pd.DataFrame",
        keys: list[Key],
        record: Header,
    ) -> "pd.DataFrame":
        import pandas as pd

        if name == "curves":
            theirs = theirs[theirs.model.isin(self.recipes)]
        elif "key" in theirs:
            theirs = theirs[theirs.key.isin([key.key for key in keys])]
        else:
            left_out = {*record["descriptions"], *record["checkpoints"]}
            left_out -= {*self.models, *self.recipes}
            left_out |= set(map(with_full_attention, left_out))
            is_left_out = theirs.filter(items=SUBJECTS).isin(left_out).any(axis=1)
            theirs = theirs[self.has_probes & ~is_left_out]
        if len(ours) and "task" not in ours:
            here, there = (
                pd.MultiIndex.from_frame(t.filter(items=SUBJECTS)) for t in (ours, theirs)
            )
            theirs = theirs[~there.isin(here)]
        parts = [theirs.assign(borrowed=self.is_marked), ours.assign(borrowed=False)]
        return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
