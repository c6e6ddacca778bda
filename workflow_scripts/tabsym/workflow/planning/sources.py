"""Where each task's table comes from, and the name that its content gives it."""

from functools import cache
from importlib import metadata
from pathlib import Path

from tabsym.data.catalogue import BundledTask, OpenMLTask, Task, find_task
from tabsym.errors import TabsymError
from tabsym.files import checksum, digest
from tabsym.provenance import PACKAGE, version_of
from tabsym.workflow.jobs.download import Download
from tabsym.workflow.jobs.evaluate import Size
from tabsym.workflow.planning.settings import Settings

# Raise this when stored tables come out differently.
DATA_REVISION = 1
SMALL_TABLE = Size(rows=10_000, features=20)
ROWS_OF_AN_UNKNOWN_TABLE = 500_000


def download_job(task: Task, settings: Settings) -> Download:
    own, file = settings.tables.get(task.name), _file_of(task, settings)
    name = source_name(task, settings)
    if own:  # a stored copy must not outlive a change in how its file is read
        name += f"-{_reader()}"
    return Download(
        output=settings.results / "data" / f"{name}.parquet",
        task=task.name,
        copy_of_table=file,
        openml=settings.openml,
        own=own,
        own_files={file: checksum(file)} if file else {},
    )


def source_name(task: Task, settings: Settings) -> str:
    own, file = settings.tables.get(task.name), _file_of(task, settings)
    identity: object
    if isinstance(task, BundledTask):
        identity = f"{task.library} {metadata.version(task.library)}"
    elif file:
        identity = checksum(file)
    else:
        identity = f"OpenML {_data_id(task, settings)}"  # a data id's content never changes
    if own:
        identity = [identity, own.target, *own.reading.items()]
    return f"{task.name}-{digest(identity, DATA_REVISION)}"


@cache
def _reader() -> str:
    """Identify the code between a user's file and its stored copy."""
    sources = sorted((PACKAGE / "data").rglob("*.py"))
    return digest(list(map(checksum, sources)), version_of("pandas"))[:6]


def size_of(task: Task, settings: Settings) -> Size:
    """Without reading the table. A value takes at least a byte of a user's file."""
    if isinstance(task, OpenMLTask):
        return Size(task.rows, task.features)
    if isinstance(task, BundledTask):
        return SMALL_TABLE
    file = _file_of(task, settings)
    rows = file.stat().st_size // SMALL_TABLE.features if file else ROWS_OF_AN_UNKNOWN_TABLE
    return SMALL_TABLE._replace(rows=rows)


def lacks_copy(name: str, settings: Settings) -> bool:
    task, folder = find_task(name), settings.data_dir
    is_wanted = folder is not None and isinstance(task, OpenMLTask)
    return is_wanted and not Path(folder or "", f"{_data_id(task, settings)}.parquet").is_file()


def _file_of(task: Task, settings: Settings) -> Path | None:
    own = settings.tables.get(task.name)
    if own and own.path:
        if not own.path.is_file():
            raise TabsymError(
                f"There is no file {own.path} for the table {task.name}. Check tables.{task.name}"
                ".path, which starts from the current folder."
            )
        return own.path
    if isinstance(task, BundledTask) or settings.data_dir is None:
        return None
    copy = settings.data_dir / f"{_data_id(task, settings)}.parquet"
    if not copy.is_file():
        raise TabsymError(
            f"data_dir has no {copy} for the task {task.name}. Add the file, or choose other tasks "
            "with --config tasks=..."
        )
    if own and own.target is None:
        raise TabsymError(f"{copy} does not say what its target is. Set tables.{task.name}.target.")
    return copy


def _data_id(task: Task, settings: Settings) -> int | None:
    return task.data_id if isinstance(task, OpenMLTask) else settings.tables[task.name].openml
