"""Putting this run's studies into the folder's one table of scores, without losing any."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ImportString

from tabsym.errors import TabsymError
from tabsym.progress import say
from tabsym.provenance import Header
from tabsym.tables import save_table
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.planning.descriptions import disagreements, named_in
from tabsym.workflow.planning.study import AnyStudy
from tabsym.workflow.store.folder import Folder
from tabsym.workflow.store.layout import collected_scores
from tabsym.workflow.store.migrations import old_name
from tabsym.workflow.store.records import other_data


class MergeScores(Job):
    """`wanted` replace their rows. Another study stays if its names mean the same."""

    step = "merge"
    results: Path
    studies: list[ImportString[Any]]
    wanted: list[str]

    def run(self) -> None:
        import pandas as pd

        names, records, frames = dict[str, Any](), dict[str, Header](), {}
        for study, folder in self._sources():
            record = folder.studies[study.name]
            if study.name not in self.wanted and (
                changed := disagreements(named_in(record), names)
            ):
                say(
                    f"Note: the {study.name} study was run with another {changed[0]}, so it is "
                    f"left out of {self.output.name}. Run it again to bring it back; its jobs "
                    "are kept."
                )
                continue
            names |= named_in(record)
            records[study.name], frames[study.name] = record, folder.stored(study, "scores")
        parts = [frames[name] for name in sorted(frames)]
        merged = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
        if "borrowed" in merged:
            merged["borrowed"] = merged.borrowed.eq(True)
        save_table(merged, self.output, {"studies": dict(sorted(records.items()))})
        if sentence := other_data(records[name] for name in self.wanted):
            say(f"Note: {sentence}")

    def _sources(self) -> list[tuple[type[AnyStudy], Folder]]:
        """This run's studies first, and then those of the last merged table, so that they win."""
        merged, found = Folder(self.results), []
        for study in self.studies:
            collected = Folder(self.results, collected_scores(self.results, study.name))
            if study.name in self.wanted:
                found.append((0, study, collected))
            elif _is_whole(merged, study):
                found.append((1, study, merged))
            elif _is_whole(collected, study):
                found.append((2, study, collected))
        return [(study, folder) for _, study, folder in sorted(found, key=lambda one: one[0])]


def _is_whole(folder: Folder, study: type[AnyStudy]) -> bool:
    try:
        return study.name in folder.studies and bool(folder.files(study))
    except TabsymError:
        return False


def refuse_to_lose_scores(
    studies: Mapping[str, AnyStudy],
    planned: Mapping[str, tuple[Header, set[tuple[str, str]]]],
    baselines: Folder | None,
) -> None:
    """`planned` has the record of each study that will run, and its pairs of a task and a model.
    Scores are safe where job files or baselines have them, or where the run makes them again."""
    names = {k: v for record, _ in planned.values() for k, v in named_in(record).items()}
    folder = Folder(results := next(iter(studies.values())).settings.results)
    for name, study in studies.items():
        if not _is_whole(folder, type(study)):
            continue
        record, is_collected = folder.studies[name], collected_scores(results, name).exists()
        changed = set(disagreements(named_in(record), names))
        stays = name not in planned and (is_collected or not changed)
        if stays or (baselines and baselines.studies.get(name) == record):
            continue
        again = planned[name][1] if name in planned else set()
        not_run = {(row["task"], row["model"]) for row in record["not_run"]}
        lost = {
            key.model
            for key in folder.keys(type(study))
            if key.task and key[:2] not in not_run and not (key.borrowed and is_collected)
            if key[:2] not in again or changed & _names_behind(key.task, key.model, record)
            if not _has_job_files(study, key.task, key.model)
        }
        if lost:
            raise TabsymError(
                f"{results} has scores of the {name} study ({', '.join(sorted(lost))}) without the "
                "job files that they came from, and this run would drop them. To set new scores "
                f"beside them, give `results` another folder and add baselines={results}. To "
                "redraw them, add cached=true. To discard them, delete the folder's `tables`."
            )


def _names_behind(task: str, model: str, record: Header) -> set[str]:
    return {f"table {task}", f"model {model}", *(f"{name} protocol" for name in record["protocol"])}


def _has_job_files(study: AnyStudy, task: str, model: str) -> bool:
    homes = (study.settings.results / "jobs" / part.name for part in (study, study.protocol_source))
    folders = (home / task / name for home in homes for name in (model, old_name(model)))
    return any(any(folder.glob("*.parquet")) for folder in folders)
