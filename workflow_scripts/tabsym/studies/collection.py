"""From the files of single jobs to a study's scores, and from those to the merged table."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from tabsym.data.store import load_dataset
from tabsym.errors import TabsymError
from tabsym.evaluation.metrics import score_predictions
from tabsym.networks.checkpoints import load_header
from tabsym.progress import say, with_progress
from tabsym.provenance import Header
from tabsym.studies.layout import collected_scores
from tabsym.studies.plan import StudyPlan
from tabsym.tables import load_table, save_table


def collect(plan: StudyPlan, output: Path) -> None:
    settings = plan.settings
    scores, environments, not_run = _scores(plan)
    details = {
        "preset": settings.preset,
        "settings": settings.portable(),
        "meanings": plan.meanings(),
        "data_checksums": {task: load_dataset(path).checksum for task, path in plan.tables.items()},
        "checkpoints": {
            recipe: {key: value for key, value in load_header(path).items() if key != "curve"}
            for recipe, path in plan.checkpoints.items()
        },
        "computed_with": environments,
        "not_run": not_run,
    }
    # With the old scores gone, going back to their settings collects and draws again.
    for stale in collected_scores(settings.results, plan.study.name):
        stale.unlink()
    save_table(scores.assign(preset=settings.preset), output, details)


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
    merged = pd.concat([studies[name][0] for name in names], ignore_index=True)
    save_table(merged, output, {"studies": {name: studies[name][1] for name in names}})


def _scores(plan: StudyPlan) -> tuple[pd.DataFrame, list[Header], list[Header]]:
    """The scores; each distinct code, libraries and device behind them; and what did not run."""
    files = defaultdict(list)
    for job in plan.evaluations:
        files[job.task, job.model].append(job.output)
    frames, environments, not_run = [], [], []
    for task, model in with_progress(list(files), f"collect {plan.study.name}"):
        parts, headers = zip(*map(load_table, files[task, model]), strict=True)
        if reasons := [header["not_run"] for header in headers if "not_run" in header]:
            not_run.append({"task": task, "model": model, "reason": reasons[0]})
            continue
        # Only a job with snapshots holds more than one model.
        predictions = pd.concat(
            part if "model" in part else part.assign(model=model) for part in parts
        )
        for variant, cells in predictions.groupby("model", sort=False):
            scores = score_predictions(cells)
            names = {"study": plan.study.name, "task": task, "model": variant}
            frames.append(pd.DataFrame(names, scores.index).join(scores))
        for header in headers:
            environment = {key: header[key] for key in ("code", "versions", "device")}
            if environment not in environments:
                environments.append(environment)
    if not frames:
        raise TabsymError(
            f"No model of the {plan.study.name} study takes its tasks. {not_run[0]['reason']}"
        )
    return pd.concat(frames, ignore_index=True), environments, not_run
