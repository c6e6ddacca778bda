"""Refusing a run that would replace scores which nothing could bring back."""

from tabsym.errors import TabsymError
from tabsym.results.folder import Folder
from tabsym.results.records import differences, meanings
from tabsym.workflow.plan import StudyPlan


def refuse_to_lose_scores(folder: Folder, plan: StudyPlan, baselines: Folder | None) -> None:
    """Scores are safe where job files or baselines have them, or where the run makes them again."""
    study, jobs = plan.study.name, folder.results / "jobs"
    record = folder.studies.get(study)
    if record is None or (baselines and baselines.studies.get(study) == record):
        return
    try:
        keys = folder.keys(study)
    except TabsymError:  # the study is not whole, and this run repairs it
        return
    theirs, ours, pairs = meanings(record), meanings(plan.record), plan.pairs
    changed = {name for name in theirs if any(differences(theirs[name], ours.get(name)))}
    protocols = [f"{name} protocol" for name in record["protocol"]]
    not_run = {(row["task"], row["model"]) for row in record["not_run"]}
    lost = set()
    for task, model, borrowed in ((key.task, key.model, key.borrowed) for key in keys if key.task):
        names = f"table {task}", f"model {model}", *protocols
        is_made_again = (task, model) in pairs and changed.isdisjoint(names)
        if is_made_again or (task, model) in not_run or (borrowed and (jobs / study).exists()):
            continue
        stored_as = record["descriptions"][model].get("stored_as", model)
        homes = (jobs / name / task / stored_as for name in record["protocol"])
        if not any(any(home.glob("*.parquet")) for home in homes):
            lost.add(model)
    if lost:
        raise TabsymError(
            f"{folder.results} has scores of the {study} study ({', '.join(sorted(lost))}) without "
            "the job files that they came from, and this run would drop them. To set new scores "
            f"beside them, give `results` another folder and add baselines={folder.results}. To "
            "redraw them, add cached=true. To discard them, delete the folder's `tables`."
        )
