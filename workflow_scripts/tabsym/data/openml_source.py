"""The papers' tables, from OpenML or from a folder of its Parquet files."""

import logging
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import pandas as pd
import pyarrow as pa

from tabsym.data.catalogue import OpenMLTask
from tabsym.errors import TabsymError
from tabsym.progress import say
from tabsym.settings.sources import OpenML

PAUSES = (1, 3)  # seconds before the second and the third attempt

Result = TypeVar("Result")


def download(task: OpenMLTask, settings: OpenML) -> tuple[pd.DataFrame, pd.Series]:
    frame, _ = fetch(task.name, task.data_id, settings)
    return _features_and_labels(frame, task, f"OpenML's table {task.data_id}")


def fetch(name: str, data_id: int, settings: OpenML) -> tuple[pd.DataFrame, str | None]:
    """Return the table and the name of its default target."""
    import openml

    def table() -> tuple[pd.DataFrame, str | None]:
        dataset = _within(settings.answer_seconds, lambda: openml.datasets.get_dataset(data_id))
        try:
            frame = _within(settings.download_seconds, dataset.get_data)[0]
        except TimeoutError:
            # The client would wait half an hour for a stalled Parquet host before it took ARFF.
            say(f"{name}: no Parquet file within {settings.download_seconds:g} s, trying ARFF.")
            os.environ["OPENML_SKIP_PARQUET"] = "true"  # each download has a process of its own
            frame = _within(settings.download_seconds, dataset.get_data)[0]
        return frame, dataset.default_target_attribute

    remedy = (
        f"put {data_id}.parquet and the other tables in a folder and pass --config data_dir=FOLDER"
    )
    return _retried(table, f"{name} (data id {data_id})", remedy, settings)


def tasks_of_suite(suite: int, settings: OpenML) -> list[dict[str, Any]]:
    """Return the name, data id and target of each classification task."""
    import openml

    def described(task_id: int) -> dict[str, Any] | None:
        task = openml.tasks.get_task(task_id)
        if not isinstance(task, openml.tasks.OpenMLClassificationTask):
            return None
        name = task.get_dataset().name
        return {"name": name, "data_id": task.dataset_id, "target": task.target_name}

    def ask(request: Callable[[], Result], what: str) -> Result:
        timed = partial(_within, settings.answer_seconds, request)
        return _retried(timed, what, "check `suite`", settings)

    ids = ask(lambda: openml.study.get_suite(suite).tasks or [], f"the suite {suite}")
    found = (ask(partial(described, i), f"task {i} of the suite {suite}") for i in ids)
    return list(filter(None, found))


def _retried(request: Callable[[], Result], what: str, remedy: str, settings: OpenML) -> Result:
    import openml

    if settings.server:
        openml.config.server = settings.server
    # The client retries only some faults, and never with an empty cache, so the retries are ours.
    openml.config.set_retry_policy("human", n_retries=1)
    for pause in (*PAUSES, None):
        logging.disable()  # the client logs whole addresses, which may hold a password
        try:
            # Jobs that share the library's cache corrupt it, so each attempt has its own.
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
                openml.config.set_root_cache_directory(cache)
                return request()
        except Exception as error:  # the client passes on the errors of four libraries
            cause = f"{type(error).__name__}: {_without_secrets(error, openml.config.apikey)[:200]}"
            # A request that timed out is still running, and would share the client with the next.
            if pause is None or isinstance(error, TimeoutError):
                host = urlsplit(openml.config.server).hostname
                raise TabsymError(
                    f"Could not get {what} from OpenML at {host}. Try again later, or {remedy}. "
                    f"{cause}"
                ) from None
            say(f"{what}: trying again in {pause} s, after {cause}")
            time.sleep(pause)
        finally:
            logging.disable(logging.NOTSET)
    raise AssertionError


def _without_secrets(error: Exception, key: str) -> str:
    """The client adds the key to each address, and names its cache after the server's address."""
    text = str(error).replace(key, "[hidden]") if key else str(error)
    return " ".join("[hidden]" if "@" in word else word for word in text.split())


def read_copy(task: OpenMLTask, path: Path) -> tuple[pd.DataFrame, pd.Series]:
    try:
        frame = pd.read_parquet(path)
    except (OSError, pa.ArrowException) as error:
        raise TabsymError(
            f"Cannot read {path} as Parquet: {error}. Copy {task.name} into data_dir again."
        ) from error
    return _features_and_labels(frame, task, str(path))


def _features_and_labels(
    frame: pd.DataFrame, task: OpenMLTask, origin: str
) -> tuple[pd.DataFrame, pd.Series]:
    remedy = f"It should be OpenML's data set {task.data_id}, {task.name}: get it again, whole."
    targets = [name for name in frame if name == task.target] or [
        name for name in frame if str(name).strip().lower() == task.target.lower()
    ]
    if len(targets) != 1:
        raise TabsymError(f"{origin} has no target column {task.target!r}. {remedy}")
    labels = frame[targets[0]]
    features = frame.drop(columns=[targets[0], *task.ignored], errors="ignore")
    for what, found, expected in (
        ("rows", len(frame), task.rows),
        ("features", features.shape[1], task.features),
        ("classes", labels.nunique(), task.classes),
    ):
        if found != expected:
            raise TabsymError(f"{origin} has {found:,} {what}, not {expected:,}. {remedy}")
    return features, labels


def _within(seconds: float, request: Callable[[], Result]) -> Result:
    """The client sets no timeouts, so it runs in a thread that we can leave behind."""
    with ThreadPool(1) as pool:  # unlike an executor, it does not wait for its thread
        try:
            return pool.apply_async(request).get(seconds)
        except multiprocessing.TimeoutError:
            raise TimeoutError(f"no answer within {seconds:g} seconds") from None
