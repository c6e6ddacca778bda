"""The conda environment of a user's model."""

import re
from functools import cache
from pathlib import Path

import yaml

from tabsym.files import digest, write_text
from tabsym.provenance import PACKAGE
from tabsym.workflow.run_lock import STATE


@cache
def with_job_packages(file: Path) -> Path:
    """`file`, or a copy with the packages that envs/model.yaml has gained since it was written."""
    text = file.read_text(encoding="utf-8")
    template = yaml.safe_load((PACKAGE / "envs/model.yaml").read_text(encoding="utf-8"))
    named = set(re.findall(r"[\w-]+", text.lower().replace("_", "-")))
    missing = [name for name in template["dependencies"][-1]["pip"] if name not in named]
    if not missing:
        return file.resolve()
    environment = yaml.safe_load(text)
    dependencies = environment.setdefault("dependencies", [])
    if not any(isinstance(entry, dict) for entry in dependencies):
        dependencies += ["pip", {"pip": []}]
    next(entry for entry in dependencies if isinstance(entry, dict))["pip"] += missing
    copy = STATE.resolve() / "tabsym" / f"{digest(environment)}.yaml"
    write_text(copy, yaml.safe_dump(environment, sort_keys=False))
    return copy
