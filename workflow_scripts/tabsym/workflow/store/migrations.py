"""Results folders of format 1, which open as if they had this one. Their tables are not rewritten.

In format 1 every table repeats its study's whole header, and no row has a key. `hydra_pfn` and its
like stood for the joint read-out, which is now `hydra_pfn_joint`. Job files named no library.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tabsym.files import digest
from tabsym.provenance import Header
from tabsym.repeats import without_step
from tabsym.tables import load_table, table_header
from tabsym.workflow.jobs.evaluate import ModelJob
from tabsym.workflow.planning.descriptions import described
from tabsym.workflow.store.keys import Key

if TYPE_CHECKING:
    import pandas as pd

JOINT = re.compile(
    r"(hydra|mamba2?)_pfn(?=(_(ensemble|long|random|class_\w+|principal_component|canonical))?"
    r"(\.seed\d+)?$)"
)
PROTOCOL_SOURCES = {"prior": "rotation", "ordering": "sequence"}
LISTS_OF_MODELS = ("models", "on_request", "more_models", "borrow_only", "rcp_models")
NAMED_BY_RECIPE = ("timings", "_speed", "_curves")


def is_old(header: Header) -> bool:
    return bool(header["format_version"] == 1)


def study_record(study: str, header: Header) -> Header:
    if "descriptions" in header:
        return header
    names, old = _new_names([header]), header["settings"]
    meanings, revisions = header.get("meanings", {}), header.get("revisions", {})

    def renamed(models: Iterable[str]) -> list[str]:
        return [names.get(model, model) for model in models]

    settings = old | {"definitions": {names.get(m, m): d for m, d in old["definitions"].items()}}
    parts = dict.fromkeys([PROTOCOL_SOURCES.get(study, study), study])
    for part in parts:
        lists = {key: renamed(old[part][key]) for key in LISTS_OF_MODELS if key in old[part]}
        settings[part] = old[part] | lists
    descriptions = {}
    for model in header.get("models") or old[study]["models"]:
        definition = old["definitions"][model]
        checkpoint = header["checkpoints"].get(definition.get("recipe"), {})
        descriptions[names.get(model, model)] = described(
            definition,
            revisions.get(f"model {model}", 1),
            checkpoint.get("recipe") or old["recipes"].get(definition.get("recipe")),
            checkpoint.get("training_revision", 1),
            lambda model=model: meanings.get(f"model {model}"),  # type: ignore[misc]
        )
    return {
        **{key: header.get(key) for key in ("preset", "plan", "data_checksums", "checkpoints")},
        "settings": settings,
        "protocol": list(parts),
        "descriptions": descriptions,
        "revisions": {k: v for k, v in revisions.items() if not k.startswith("model ")},
        "tables": {task: meanings.get(f"table {task}") for task in header["data_checksums"]},
        "not_run": [
            {"task": row["task"], "model": renamed([row["model"]])[0], "reason": row["reason"]}
            for row in header.get("not_run", ())
        ],
    }


def keys_of(header: Header) -> list[Key]:
    """Format 1 kept the code, the devices and the CPU time for a whole study or model."""
    names, loan = _new_names([header]), header.get("borrowed", {})
    runs = header["computed_with"]

    def either(values: Iterable[Any]) -> str:
        return " or ".join(dict.fromkeys(filter(None, values)))

    libraries = dict.fromkeys(name for run in runs for name in run["versions"])
    origin = {
        field: either(run.get(field) for run in runs) for field in ("commit", "code", "device")
    }
    versions = {name: either(run["versions"].get(name) for run in runs) for name in libraries}
    seconds = {(row["task"], row["model"]): row["seconds"] for row in header.get("seconds", ())}
    postponed = {(r["task"], r["model"]) for r in header.get("not_run", ()) if "postponed" in r}
    keys = [
        Key(
            task,
            names.get(model, model),
            _key(header, task, model),
            table=checksum,
            versions=versions,
            seconds=seconds.get((task, model)),
            borrowed=loan["from"] if task in loan.get("tasks", {}).get(model, ()) else "",
            **origin,  # type: ignore[arg-type]
        )
        for model in header.get("models", ())
        for task, checksum in header["data_checksums"].items()
        if (task, model) not in postponed
    ]
    for times, source in ((header, ""), (loan, loan.get("from", ""))):
        keys += [
            Key("", names.get(name, name), "", cpu_seconds=spent, borrowed=source)
            for name, spent in times.get("cpu_seconds", {}).items()
        ]
    return keys


def load_migrated(path: Path, columns: list[str] | None = None) -> tuple["pd.DataFrame", Header]:
    rows, header = load_table(path, columns)
    if not is_old(header) or rows.empty or path.stem.endswith(NAMED_BY_RECIPE):
        return rows, header
    is_measured = "data_checksums" in header and not path.stem.endswith("_not_run")
    if {"task", "model"} <= set(rows) and (is_measured or path.stem == "scores"):
        units = rows.filter(items=["study", "task", "model"]).drop_duplicates()
        keys = [
            _key(header["studies"][u.study] if "studies" in header else header, u.task, u.model)
            for u in units.itertuples()
        ]
        rows = rows.merge(units.assign(key=keys), how="left")
    return with_new_names(rows, header), header


def with_new_names(rows: "pd.DataFrame", header: Header) -> "pd.DataFrame":
    """Also within text, as in "hydra_pfn vs mamba_pfn". `header` is of any table of format 1."""
    if not (
        names := _new_names(header.get("studies", {"": header.get("measured", header)}).values())
    ):
        return rows
    pattern = re.compile(rf"(?<![\w.])({'|'.join(map(re.escape, names))})(?![\w-])")
    for column in set(rows) - {"recipe", "task"}:
        if rows[column].dtype.kind == "O":
            texts = (text for text in rows[column].unique() if isinstance(text, str))
            new = {text: pattern.sub(lambda found: names[found[0]], text) for text in texts}
            rows[column] = rows[column].replace({a: b for a, b in new.items() if a != b})
    return rows


def old_name(model: str) -> str:
    return model.replace("_pfn_joint", "_pfn")


def old_output(job: ModelJob) -> Path:
    stem = job.output.stem.rpartition("-")[0] if job.packages else job.output.stem
    return job.output.parent.with_name(old_name(job.model)) / f"{stem}.parquet"


def adopt_old_file(job: ModelJob) -> None:
    """Give a finished job's file its new name, if the libraries that made it are still here."""
    old = old_output(job)
    if old == job.output or not old.exists() or job.output.exists():
        return
    versions = {k.removesuffix("-cpu"): v for k, v in table_header(old)["versions"].items()}
    if all(versions.get(name) == found.split()[0] for name, found in job.packages.items()):
        job.output.parent.mkdir(exist_ok=True)
        old.replace(job.output)


def _new_names(headers: Iterable[Header]) -> dict[str, str]:
    return {
        name: JOINT.sub(r"\g<0>_joint", name)
        for header in headers
        for name, definition in header.get("settings", {}).get("definitions", {}).items()
        if definition.get("readout") == "joint" and JOINT.match(name)
    }


def _key(header: Header, task: str, model: str) -> str:
    model = without_step(model)
    return digest(task, model, header["data_checksums"][task], header.get("plan"))
