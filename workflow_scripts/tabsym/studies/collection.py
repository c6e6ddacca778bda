"""From the files of single jobs to a study's scores, and from those to the merged table."""

from collections import defaultdict
from itertools import groupby
from pathlib import Path

import pandas as pd

from tabsym.data.store import load_dataset
from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.evaluation.metrics import score_predictions
from tabsym.evaluation.protocols import Cell
from tabsym.files import digest
from tabsym.networks.checkpoints import load_header
from tabsym.progress import say, with_progress
from tabsym.provenance import Header
from tabsym.studies.jobs import Evaluate, ModelJob
from tabsym.studies.layout import collected_scores
from tabsym.studies.plan import StudyPlan
from tabsym.tables import load_table, save_table

SCORE_COLUMNS = [
    *("study", "task", "model", *Cell._fields, "members"),
    *("auroc", "accuracy", "log_loss", "brier", "mean_change", "max_change", "kl"),
]


def collect(plan: StudyPlan, output: Path) -> None:
    settings = plan.settings
    scores, headers, not_run = _scores(plan)
    headers += [load_table(job.output)[1] for job in plan.probes if isinstance(job, ModelJob)]
    environments = ({key: h[key] for key in ("code", "versions", "device")} for h in headers)
    details = {
        "preset": settings.preset,
        "settings": settings.portable(),
        "models": list(plan.weights),
        "meanings": plan.meanings(),
        "data_checksums": {task: load_dataset(path).checksum for task, path in plan.tables.items()},
        "checkpoints": {
            recipe: {key: value for key, value in load_header(path).items() if key != "curve"}
            for recipe, path in plan.checkpoints.items()
        },
        "computed_with": list({digest(one): one for one in environments}.values()),
        "not_run": not_run,
    }
    save_table(scores.assign(preset=settings.preset), output, details)
    # With the old scores gone, going back to their settings collects and draws again.
    for stale in set(collected_scores(settings.results, plan.study.name)) - {output}:
        stale.unlink()


def merge_scores(results: Path, output: Path) -> None:
    """Of two studies in which one name means different things, only the later one is kept."""
    studies: dict[str, tuple[pd.DataFrame, Header]] = {}
    meanings: dict[str, str] = {}
    for path in sorted(collected_scores(results), key=lambda path: -path.stat().st_mtime_ns):
        scores, header = load_table(path)
        own = header.get("meanings", {"preset": header["preset"]})
        if changed := [name for name in own if meanings.get(name, own[name]) != own[name]]:
            say(
                f"Note: the {path.parent.name} study was run with another {changed[0]}, so it is "
                f"left out of {output.name}. Run it again to bring it back; its jobs are kept."
            )
            path.unlink()
        else:
            studies[path.parent.name], meanings = (scores, header), meanings | own
    names = sorted(studies)
    frames = [studies[name][0] for name in names]
    merged = pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)
    save_table(merged, output, {"studies": {name: studies[name][1] for name in names}})


def _scores(plan: StudyPlan) -> tuple[pd.DataFrame, list[Header], list[Header]]:
    """The scores, a header of each group of files behind them, and what did not run."""
    groups = defaultdict(list)
    for job in plan.evaluations:
        groups[job.task, job.model].append(job)
    frames, headers, not_run = [], [], []
    for task, model in with_progress(list(groups), f"collect {plan.study.name}"):
        try:
            scores, of_files = _scores_of(groups[task, model])
        except BeyondLimitsError as reason:
            not_run.append({"task": task, "model": model, "reason": str(reason)})
        else:
            frames.append(scores.assign(study=plan.study.name, task=task)[SCORE_COLUMNS])
            headers += of_files
    scores = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=SCORE_COLUMNS)
    return scores, headers, not_run


def _scores_of(jobs: list[Evaluate]) -> tuple[pd.DataFrame, list[Header]]:
    """Of one model on one task. Only one seed's predictions are in memory at a time."""
    by_variant = defaultdict(list)
    headers: dict[str, Header] = {}
    for _, of_seed in groupby(jobs, key=lambda job: job.cells[0].seed):
        parts, of_files = zip(*map(_predictions, of_seed), strict=True)
        headers |= {digest(h["code"], h["versions"], h["device"]): h for h in of_files}
        for variant, cells in pd.concat(parts).groupby("model", sort=False):
            by_variant[variant].append(score_predictions(cells).assign(model=variant))
    order = [*Cell._fields, "members"]
    scores = pd.concat(pd.concat(parts).sort_values(order) for parts in by_variant.values())
    return scores, list(headers.values())


def _predictions(job: Evaluate) -> tuple[pd.DataFrame, Header]:
    predictions, header = load_table(job.output)
    if "not_run" in header:
        raise BeyondLimitsError(header["not_run"])
    found = predictions.filter(items=Cell._fields).itertuples(index=False, name=None)
    if set(found) != set(job.cells):
        raise TabsymError(f"{job.output} does not hold its job's cells. Delete it and run again.")
    # Only a job with snapshots holds more than one model.
    return predictions if "model" in predictions else predictions.assign(model=job.model), header
