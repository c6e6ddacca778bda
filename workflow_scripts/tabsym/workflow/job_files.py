"""The files that describe jobs in full, so that a job's command only has to name it.

They lie in `.snakemake`, are named after their content, and are written by a dry run too.
"""

import json
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tabsym.errors import TabsymError
from tabsym.files import digest, write_text
from tabsym.workflow.jobs import Job
from tabsym.workflow.run_lock import STATE


def save_jobs(jobs: Iterable[Job]) -> Path:
    described = {
        job.name: [f"{type(job).__module__}:{type(job).__name__}", job.model_dump_json()]
        for job in jobs
    }
    path = STATE / "tabsym" / f"{digest(described)}.json"
    if not path.exists():
        write_text(path, json.dumps(described))
    return path


def load_job(plan: str, name: str) -> Job:
    if not Path(plan).exists() or name not in _described(plan):
        raise TabsymError(
            f"{plan} describes no job {name!r}. Run this in the folder of the run that printed it, "
            "or print it again with `./run -n -p`."
        )
    job_class, fields = _described(plan)[name]
    job: Job = resolve_name(job_class).model_validate_json(fields)
    return job


@lru_cache(maxsize=16)
def _described(plan: str) -> Any:
    return json.loads(Path(plan).read_bytes())
