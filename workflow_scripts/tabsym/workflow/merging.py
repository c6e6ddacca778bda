"""The job that puts every study's scores into one table."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tabsym.progress import say
from tabsym.provenance import Header
from tabsym.tables import load_table, save_table, table_header
from tabsym.workflow.jobs import Job

if TYPE_CHECKING:
    import pandas as pd

Scores = tuple["pd.DataFrame", Header]


class EarlierStudy(NamedTuple):
    """The files that a study outside this run has, if it was ever run in the folder."""

    scores: Path
    table: Path  # any measured table: its header tells which scores belong with the tables


class MergeScores(Job):
    """This run's studies, and the earlier ones in which no name stands for something else."""

    step = "merge"
    scores: dict[str, Path]
    earlier: dict[str, EarlierStudy]

    def run(self) -> None:
        import pandas as pd

        studies = {name: load_table(path) for name, path in self.scores.items()}
        for name, (scores, header) in self._earlier_scores().items():
            taken = {k: v for _, other in studies.values() for k, v in _name_digests(other).items()}
            if changed := disagreements(header, taken):
                say(
                    f"Note: the {name} study was run with another {changed[0]}, so it is left out "
                    f"of {self.output.name}. Run it again to bring it back; its jobs are kept."
                )
            else:
                studies[name] = scores, header
        names = sorted(studies)
        frames = [studies[name][0] for name in names]
        merged = pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)
        if "borrowed" in merged:
            merged["borrowed"] = merged.borrowed.eq(True)
        save_table(merged, self.output, {"studies": {name: studies[name][1] for name in names}})

    def _earlier_scores(self) -> dict[str, Scores]:
        """Those of the last merged table come first, so that they win over any left out of it."""
        merged, headers = None, {}
        if self.earlier and self.output.exists():
            merged, header = load_table(self.output)
            headers = header["studies"]
        found: dict[str, Scores] = {}
        for name in sorted(self.earlier, key=lambda name: name not in headers):
            scores, table = self.earlier[name]
            if not table.exists():
                continue
            header = table_header(table)
            if merged is not None and header == headers.get(name):
                found[name] = merged[merged.study == name], header
            elif scores.exists() and header == table_header(scores):
                found[name] = load_table(scores)
        return found


def disagreements(header: Header, meanings: dict[str, str]) -> list[str]:
    """The names that stand for something else in the study's header."""
    return [name for name, own in _name_digests(header).items() if meanings.get(name, own) != own]


def _name_digests(header: Header) -> dict[str, str]:
    return dict(header.get("meanings", {"preset": header["preset"]}))
