"""Refusing a run that would drop scores which only the folder's tables hold."""

from collections.abc import Mapping

from tabsym.errors import TabsymError
from tabsym.provenance import Header
from tabsym.workflow.archive import Archive
from tabsym.workflow.layout import collected_scores, merged_scores
from tabsym.workflow.merging import disagreements
from tabsym.workflow.plan import StudyPlan
from tabsym.workflow.settings import Settings
from tabsym.workflow.study import AnyStudy


def refuse_to_lose_scores(
    settings: Settings,
    registry: Mapping[str, type[AnyStudy]],
    plans: Mapping[str, StudyPlan],
    baselines: Archive | None,
) -> None:
    """`plans` has the studies that will run. Scores are safe where job files or baselines have
    them, or where the run makes the very same ones again."""
    results = settings.results
    if not merged_scores(results).exists():
        return
    try:
        stored = Archive(results).studies
    except TabsymError:  # a damaged table has nothing left to lose
        return
    meanings = {
        name: value for plan in plans.values() for name, value in plan.name_digests().items()
    }
    for name, header in stored.items():
        if name not in registry or (baselines and baselines.studies.get(name) == header):
            continue
        if name in plans:
            lost = _without_job_files(registry[name](settings), header)
            lost -= _made_again(plans[name], header)
        elif disagreements(header, meanings) and not collected_scores(results, name).exists():
            lost = _without_job_files(registry[name](settings), header)
        else:
            continue
        if lost:
            models = ", ".join(sorted({model for _, model in lost}))
            raise TabsymError(
                f"{results} has scores of the {name} study ({models}) without the job files that "
                "they came from, and this run would drop them. To set new scores beside them, "
                f"give `results` another folder and add baselines={results}. To redraw them, add "
                "cached=true. To discard them, delete the folder's `tables`."
            )


def _without_job_files(study: AnyStudy, header: Header) -> set[tuple[str, str]]:
    models = header.get("models") or header["settings"][study.name]["models"]
    # Tables that were copied here, as the reference's are, may be all that is left of a loan.
    is_collected_here = collected_scores(study.settings.results, study.name).exists()
    borrowed = header.get("borrowed", {}).get("tasks", {}) if is_collected_here else {}
    not_run = {(row["task"], row["model"]) for row in header.get("not_run", ())}
    folders = [study.settings.results / "jobs" / s.name for s in (study, study.protocol_source)]
    return {
        (task, model)
        for model in models
        for task in header["data_checksums"]
        if task not in borrowed.get(model, ())
        and not any(any(folder.joinpath(task, model).glob("*.parquet")) for folder in folders)
    } - not_run


def _made_again(plan: StudyPlan, header: Header) -> set[tuple[str, str]]:
    changed = disagreements(header, plan.name_digests())
    if any(name.endswith(" protocol") for name in changed):
        return set()
    return {
        (task, model)
        for task in plan.tables
        for model in plan.models
        if not {f"table {task}", f"model {model}"} & set(changed)
        and (task, model) not in plan.left_out
        and (model in plan.weights or (plan.loan and (task, model) in plan.loan.covered))
    }
