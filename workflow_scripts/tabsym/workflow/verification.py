"""The job that sets a folder's scores and statistics against recomputed ones."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import ImportString

from tabsym.errors import TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.tables import load_table, table_header
from tabsym.workflow.archive import Archive
from tabsym.workflow.jobs import Job
from tabsym.workflow.layout import table_of
from tabsym.workflow.model_jobs import Predictions
from tabsym.workflow.study import Study

if TYPE_CHECKING:
    import pandas as pd

METRICS = ["auroc", "accuracy", "log_loss", "brier", "mean_change"]
# Another CPU rounds differently. A network that is trained on the task then takes another path.
TOLERANCE, TRAINED_TOLERANCE = 0.005, 0.03
STATISTICS_TOLERANCE = 1e-6  # relative, for values beyond 1
MOST_LISTED = 5


class Sample(NamedTuple):
    study: str
    predictions: Predictions
    tolerance: float


class Difference(NamedTuple):
    size: float
    tolerance: float
    place: str


class Verify(Job):
    """`output` is the folder that it checks. It writes nothing there."""

    step = "verify"
    studies: list[ImportString[Any]]
    samples: list[Sample]
    reasons: list[tuple[str, str, str]]  # a study, a model, and why none of its rows is recomputed

    @property
    def name(self) -> str:
        return self.step

    @property
    def needs_own_process(self) -> bool:
        return True  # its output is the rule's, and not the job server's

    def run(self) -> None:
        archive = Archive(self.output)
        same_data = [sample for sample in self.samples if _has_the_stored_data(sample, archive)]
        scores = [self._of_sample(sample, archive) for sample in same_data]
        statistics = list(self._of_statistics(archive))
        _show(f"Scores: {len(scores)} samples, each of one model on one task.", scores)
        _show(f"Statistics: all {len(statistics)} tables, from the stored scores.", statistics)
        print("Not recomputed:", *self._unchecked(archive, same_data), sep="\n  ", flush=True)
        if beyond := [found for found in scores + statistics if found.size > found.tolerance]:
            raise TabsymError(
                f"{len(beyond)} of these are beyond their tolerance, first {beyond[0].place}. "
                "Check this machine with `tabsym doctor`, and the folder with `git status`."
            )
        if self.samples and not scores:
            raise TabsymError("No table is the one that was scored. Check `data_dir`.")
        print("Everything that was recomputed is within its tolerance.")

    def _of_sample(self, sample: Sample, archive: Archive) -> Difference:
        from tabsym.workflow.scoring import score_files

        keys = ["task", "model", *Cell._fields, "members"]
        found = score_files(sample.study, [sample.predictions])[0].set_index(keys)[METRICS]
        study = next(study for study in self.studies if study.name == sample.study)
        stored = archive.stored(study, "scores").set_index(keys)[METRICS].reindex(found.index)
        gaps = (found - stored).abs().fillna(float("inf")).max().fillna(float("inf"))
        task, model = sample.predictions[:2]
        place = f"{gaps.idxmax()} of {model} on {task} ({sample.study})"
        return Difference(gaps.max(), sample.tolerance, place)

    def _of_statistics(self, archive: Archive) -> Iterator[Difference]:
        from tabsym.reporting.ledger.judging import judge

        evidence: dict[str, pd.DataFrame] = {}
        papers: list[Any] = []
        for study in self.studies:
            analysis, measured = study.analysis(), archive.measured(study)
            papers += filter(None, [analysis.paper])
            if not analysis.has_results(measured):
                continue
            derived = analysis.derive(measured)
            for name, table in derived.items():
                stored = load_table(table_of(self.output, study, name))[0]
                yield _between(table, stored, study.file_stem(name))
            tables = analysis.on_the_papers_tasks({**measured, **derived})
            evidence |= {f"{study.name}_{name}": table for name, table in tables.items()}
        stored = load_table(self.output / "tables/claims.parquet")[0]
        stored = stored[stored.paper.isin([paper.name for paper in papers])]
        if papers:
            yield _between(judge(papers, evidence), stored, "claims")

    def _unchecked(self, archive: Archive, checked: list[Sample]) -> Iterator[str]:
        reasons = {(study, model): reason for study, model, reason in self.reasons}
        for sample in self.samples:
            task, model = sample.predictions[:2]
            other_data = f"this copy of {task} is not the table that was scored"
            reasons[sample.study, model] = "" if sample in checked else other_data
        for study in self.studies:
            scores = archive.stored(study, "scores")
            why = [
                "the package does not ship snapshots"
                if "@" in model
                else reasons.get((study.name, model), "their tables are a user's")
                for model in scores.model
            ]
            for reason, models in scores.model.groupby(why, sort=False) if why else ():
                if reason:
                    names = ", ".join(models.unique())
                    yield f"{len(models):,} scores of {names} ({study.name}): {reason}."
        own = (
            s.file_stem(t)
            for s in self.studies
            for t in s.measured_tables
            if t not in Study.measured_tables
        )
        yield f"{', '.join(own)}: these tables are no scores. Running their study remakes them."


def _has_the_stored_data(sample: Sample, archive: Archive) -> bool:
    stored = archive.studies[sample.study]["data_checksums"][sample.predictions.task]
    return bool(table_header(sample.predictions.path)["data_checksum"] == stored)


def _between(found: "pd.DataFrame", stored: "pd.DataFrame", name: str) -> Difference:
    """A word, a gap or a shape that differs counts as an infinite difference."""
    import numpy as np
    import pandas as pd

    largest = Difference(0.0, STATISTICS_TOLERANCE, name)
    if len(found) != len(stored) or not set(found) <= set(stored):
        return largest._replace(size=np.inf)
    for column in found:
        ours, theirs = (table[column].reset_index(drop=True) for table in (found, stored))
        differs = ~(ours.eq(theirs) | (ours.isna() & theirs.isna()))
        ours, theirs = (
            pd.to_numeric(v[differs], errors="coerce").astype(float) for v in (ours, theirs)
        )
        gaps = ((ours - theirs).abs() / theirs.abs().clip(lower=1)).fillna(np.inf)
        if gaps.max() > largest.size:
            largest = largest._replace(size=gaps.max(), place=f"{column} in {name}")
    return largest


def _show(title: str, differences: list[Difference]) -> None:
    print(f"\n{title} The largest differences:")
    for found in sorted(differences, key=lambda d: -d.size / d.tolerance)[:MOST_LISTED]:
        print(f"  {found.size:8.2g}  (tolerance {found.tolerance:g})  {found.place}")
    print()
