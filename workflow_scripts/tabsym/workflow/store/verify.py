"""The job that sets a folder's scores and statistics against recomputed ones."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import ImportString

from tabsym.errors import TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.tables import table_header
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.jobs.evaluate import Evaluate, Predictions
from tabsym.workflow.store.folder import Folder
from tabsym.workflow.store.layout import table_of
from tabsym.workflow.store.migrations import load_migrated

if TYPE_CHECKING:
    import pandas as pd

CELL = [*Cell._fields, "members"]
METRICS = ["auroc", "accuracy", "log_loss", "brier", "mean_change"]
# Another CPU rounds differently. A network that is trained on the task then takes another path.
TOLERANCE, TRAINED_TOLERANCE = 0.005, 0.03
STATISTICS_TOLERANCE = 1e-6  # relative, for values beyond 1
MOST_LISTED = 5
NUDGES = 8
# Of the samples, which must be on the tables that were scored.
LEAST_SHARE_CHECKED = 0.5


class Sample(NamedTuple):
    study: str
    job: Evaluate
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
        folder = Folder(self.output)
        same_data = [sample for sample in self.samples if _has_the_stored_data(sample, folder)]
        scores = [self._of_sample(sample, folder) for sample in same_data]
        statistics = list(self._of_statistics(folder))
        skipped = f"{len(self.samples) - len(scores)} more were skipped, as their tables differ"
        _show(f"Scores: {len(scores)} samples, each of one model on one task; {skipped}.", scores)
        _show(f"Statistics: all {len(statistics)} tables, from the stored scores.", statistics)
        print("Not recomputed:", *self._unchecked(folder, same_data), sep="\n  ", flush=True)
        if beyond := [found for found in scores + statistics if found.size > found.tolerance]:
            raise TabsymError(
                f"{len(beyond)} of these are beyond their tolerance, first {beyond[0].place}. "
                "Check this machine with `tabsym doctor`, and the folder with `git status`."
            )
        if len(scores) < LEAST_SHARE_CHECKED * len(self.samples):
            raise TabsymError(
                f"Only {len(scores)} of {len(self.samples)} samples are on the tables that were "
                "scored, which is too few to tell. Check `data_dir`."
            )
        print("Everything that was recomputed is within its tolerance.")

    def _of_sample(self, sample: Sample, folder: Folder) -> Difference:
        import pandas as pd

        from tabsym.workflow.jobs.scoring import score_files

        job, study = sample.job, next(study for study in self.studies if study.name == sample.study)
        file = Predictions(job.task, job.model, job.output, job.cells)
        found = score_files(sample.study, [file])[0].set_index(CELL)[METRICS]
        stored = folder.stored(study, "scores").query("task == @job.task and model == @job.model")
        gaps = (found - stored.set_index(CELL)[METRICS].reindex(found.index)).abs()
        gaps = gaps.fillna(float("inf")).max().fillna(float("inf"))
        tolerance = pd.Series(sample.tolerance, METRICS)
        if gaps.max() > sample.tolerance:
            tolerance += 2 * _moved_by_rounding(job, found)
        worst = (gaps / tolerance).idxmax()
        place = f"{worst} of {job.model} on {job.task} ({sample.study})"
        return Difference(gaps[worst], tolerance[worst], place)

    def _of_statistics(self, folder: Folder) -> Iterator[Difference]:
        from tabsym.reporting.ledger.judging import judge

        evidence: dict[str, pd.DataFrame] = {}
        papers: list[Any] = []
        for study in self.studies:
            analysis, measured = study.analysis(), folder.measured(study)
            papers += filter(None, [analysis.paper])
            if not analysis.has_results(measured):
                continue
            derived = analysis.derive(measured)
            for name, table in derived.items():
                stored = load_migrated(table_of(self.output, study, name))[0]
                yield _between(table, stored, study.file_stem(name))
            tables = analysis.on_the_papers_tasks({**measured, **derived})
            evidence |= {f"{study.name}_{name}": table for name, table in tables.items()}
        stored = load_migrated(self.output / "tables/claims.parquet")[0]
        if papers:  # a paper's other claims belong to a study that the folder lacks
            found = judge(papers, evidence)
            yield _between(found, stored[stored.claim.isin(found.claim)], "claims")

    def _unchecked(self, folder: Folder, checked: list[Sample]) -> Iterator[str]:
        reasons = {(study, model): reason for study, model, reason in self.reasons}
        for sample in self.samples:
            task, model = sample.job.task, sample.job.model
            other_data = f"this copy of {task} is not the table that was scored"
            reasons[sample.study, model] = "" if sample in checked else other_data
        for study in self.studies:
            scores = folder.stored(study, "scores")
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
        own = (s.file_stem(kind.table_name) for s in self.studies for kind in s.probe_kinds)
        yield f"{', '.join(own)}: these tables are no scores. Running their study remakes them."


def _has_the_stored_data(sample: Sample, folder: Folder) -> bool:
    stored = folder.studies[sample.study]["data_checksums"][sample.job.task]
    header = table_header(sample.job.output)
    return stored in (header["data_checksum"], header["data_content"])


def _moved_by_rounding(job: Evaluate, found: "pd.DataFrame") -> "pd.Series":
    """How far each metric ranges when only the last bits of the table change. For most models that
    is nothing, but TabPFN hashes its rows."""
    import numpy as np
    import pandas as pd

    from tabsym.data.store import load_dataset
    from tabsym.evaluation.metrics import score_predictions

    dataset, tries = load_dataset(job.table).used_rows(), [found]
    for rng in map(np.random.default_rng, range(NUDGES)):
        nudge = 1 + 2.0**-50 * rng.uniform(-1, 1, dataset.features.shape[1])
        predictions, _ = job.predict(replace(dataset, features=dataset.features * nudge))
        tries.append(score_predictions(predictions).set_index(CELL)[METRICS])
    cells = pd.concat(tries).groupby(level=CELL)
    return (cells.max() - cells.min()).max()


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
