"""The job that sets a folder's scores and statistics against recomputed ones."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from tabsym.errors import TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.provenance import FORMAT_VERSION
from tabsym.results import load_results
from tabsym.results.folder import Folder
from tabsym.results.layout import all_scores, table_of
from tabsym.tables import table_header
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.jobs.evaluate import Evaluate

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
    statistics: dict[str, list[str]]  # the functions of each study's rules, in order
    samples: list[Sample]
    reasons: list[tuple[str, str, str]]  # a study, a model, and why none of its rows is recomputed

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

        from tabsym.evaluation.scoring import score_files

        job = sample.job
        found = score_files([job.output]).set_index(CELL)[METRICS]
        stored = folder.scores(sample.study).query("task == @job.task and model == @job.model")
        gaps = (found - stored.set_index(CELL)[METRICS].reindex(found.index)).abs()
        gaps = gaps.fillna(float("inf")).max().fillna(float("inf"))
        tolerance = pd.Series(sample.tolerance, METRICS)
        if gaps.max() > sample.tolerance:
            tolerance += 2 * _moved_by_rounding(job, found)
        worst = (gaps / tolerance).idxmax()
        place = f"{worst} of {job.model} on {job.task} ({sample.study})"
        return Difference(gaps[worst], tolerance[worst], place)

    def _of_statistics(self, folder: Folder) -> Iterator[Difference]:
        from tabsym.reporting.inputs import for_analysis
        from tabsym.reporting.steps import function_named

        stored, evidence = load_results(folder.results), dict[str, "pd.DataFrame"]()
        # An earlier release had other words, fewer tables and another ledger.
        is_current = table_header(all_scores(folder.results))["format_version"] == FORMAT_VERSION
        for study in filter(folder.studies.__contains__, self.statistics):
            tables = for_analysis(folder.measured(study))
            if "status" in stored[f"{study}_summary"] and "model" not in stored[f"{study}_summary"]:
                continue  # no model took any task
            for function in self.statistics[study]:
                derived = function_named(function)(tables)
                tables |= derived
                for name, table in derived.items():
                    stem = table_of(folder.results, study, name).stem
                    if is_current:
                        yield _between(table, stored[stem], stem)
                    elif stem in stored:
                        numbers = table.select_dtypes(["number", "bool"])
                        yield _between(numbers.filter(items=stored[stem]), stored[stem], stem)
            evidence |= {f"{study}_{name}": table for name, table in tables.items()}
        if is_current:
            claims = function_named("summary:claims")(evidence)["claims"]
            yield _between(claims, stored["claims"], "claims")

    def _unchecked(self, folder: Folder, checked: list[Sample]) -> Iterator[str]:
        reasons = {(study, model): reason for study, model, reason in self.reasons}
        for sample in self.samples:
            task, model = sample.job.task, sample.job.model
            other_data = f"this copy of {task} is not the table that was scored"
            reasons[sample.study, model] = "" if sample in checked else other_data
        for study, record in folder.studies.items():
            scores, otherwise = folder.scores(study), "their tables are a user's"
            why = [
                reasons.get((study, model), otherwise)
                if model in record["descriptions"]
                else "the package does not ship snapshots"
                for model in scores.model
            ]
            for reason, models in scores.model.groupby(why, sort=False) if why else ():
                if reason:
                    names = ", ".join(models.unique())
                    yield f"{len(models):,} scores of {names} ({study}): {reason}."
        measured = (
            (s, name) for s, record in folder.studies.items() for name in record["measured"]
        )
        own = (table_of(folder.results, *names).stem for names in measured)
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
