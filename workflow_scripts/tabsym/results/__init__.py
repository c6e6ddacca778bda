"""A results folder, for use in Python. This package reads one; the workflow writes it."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from tabsym.errors import TabsymError, require_known
from tabsym.evaluation.protocols import Cell
from tabsym.provenance import REFERENCE_OF_THE_PACKAGE
from tabsym.results import migrations
from tabsym.results.folder import Folder
from tabsym.results.layout import all_scores, table_of
from tabsym.results.records import tables_of
from tabsym.tables import load_table, table_header

if TYPE_CHECKING:
    import pandas as pd


def load_results(folder: str | PathLike[str] | None = None) -> dict[str, "pd.DataFrame"]:
    """Return every table of a results folder by its name, such as `scores`, `leaderboard` or
    `rotation_summary`. Without `folder`, those of the reference results."""
    import pandas as pd

    results = REFERENCE_OF_THE_PACKAGE if folder is None else Path(folder).expanduser()
    if not (paths := sorted(results.glob("tables/*.parquet"))):
        raise TabsymError(
            f"There are no tables in {results / 'tables'}. Give the folder that a run's `results` "
            "or `out` named."
        )
    stored = Folder(results)
    header = table_header(all_scores(results)) if all_scores(results).exists() else None
    of_scores = {all_scores(results), *(table_of(results, s, "scores") for s in stored.studies)}
    found = {p.stem: migrations.load_migrated(p, header) for p in paths if p not in of_scores}
    if stored.studies:
        found["scores"] = scores = stored.all_scores()
        for study, record in stored.studies.items():
            models = tables_of(record, set(scores.model.unique()))["models"]
            found[f"{study}_models"] = models.assign(preset=record["preset"])
    # It holds measured times, so it is kept apart from the Parquet tables that a run repeats.
    if (path := results / "tables/leaderboard.csv").exists():
        found["leaderboard"] = board = pd.read_csv(path, converters={"model": str})
        if "claims" in found:  # which is written with it, and tells its format
            written = table_header(path.with_name("claims.parquet"))
            found["leaderboard"] = migrations.migrated(board, path, written, header)
    return found


def load_predictions(
    results: str | PathLike[str], study: str, task: str | None = None, model: str | None = None
) -> "pd.DataFrame":
    """Return a row for each cell and number of members, of the run that `scores` shows.

    The cell's columns and `key` are as in `scores`. `rows` has the queries' positions in the table,
    `labels` their classes, and `probabilities` a row for each query and a column for each class.
    Borrowed scores come without predictions, and have no rows here.
    """
    import pandas as pd

    folder = Folder(Path(results).expanduser())
    require_known(f"study of {results}", folder.studies, study)
    scores = folder.scores(study)
    for column, name in {"task": task, "model": model}.items():
        if name is not None:
            require_known(f"{column} of the {study} study's scores", set(scores[column]), name)
            scores = scores[scores[column] == name]
    wanted = set(scores.key)
    parts = [
        _predictions(folder.results / file).assign(key=key.key)
        for key in folder.keys(study)
        if key.key in wanted
        for file in key.files
    ]
    if not parts:
        raise TabsymError(
            f"{results} has no predictions for these scores of the {study} study. It has them for "
            "the cells that this version of tabsym computed there: run the study without "
            "`baselines`."
        )
    cells = scores[["study", "task", "model", *Cell._fields, "members", "key"]]
    return cells.merge(pd.concat(parts, ignore_index=True))


def _predictions(path: Path) -> "pd.DataFrame":
    if not path.exists():
        raise TabsymError(f"{path} is missing. Copy the `jobs` folder too, or run the study anew.")
    cells = load_table(path)[0]
    pairs = zip(cells.probabilities, cells.labels, strict=True)
    return cells.assign(probabilities=[flat.reshape(len(labels), -1) for flat, labels in pairs])
