"""The header that every stored table and checkpoint carries."""

import json
import os
import platform
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path
from shutil import which
from typing import Any

from tabsym.errors import TabsymError
from tabsym.files import checksum, digest

FORMAT_VERSION = 3
HEADER_KEY = "tabsym"
PACKAGE = Path(__file__).parent
# In a checkout this is a link to results/reference. A wheel holds a copy of its tables.
REFERENCE_OF_THE_PACKAGE = PACKAGE / "reference"
LIBRARIES = (
    "tabsym",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "statsmodels",
    "torch",
    "numba",
    "xgboost",
    "xgboost-cpu",
    "openml",
    "tabpfn",
    "tabicl",
    "mamba-ssm",
)

Header = dict[str, Any]
_cpu_seconds = [0.0]


def encode_header(details: Header) -> str:
    """`details` with the format version and the versions of the code that is running."""
    running = {"code": code_digest(), "commit": commit(), "versions": versions()}
    return json.dumps({"format_version": FORMAT_VERSION} | running | details)


def decode_header(text: str | bytes | None, path: Path) -> Header:
    if text is None:
        raise TabsymError(f"{path} was not written by tabsym: it has no {HEADER_KEY!r} header.")
    try:
        header: Header = json.loads(text)
        version = header["format_version"]
    except (ValueError, KeyError) as error:
        raise TabsymError(f"The header of {path} is damaged. Delete it and run again.") from error
    if version > FORMAT_VERSION:
        raise TabsymError(
            f"{path} has format version {version}, and this tabsym reads up to {FORMAT_VERSION}. "
            "Upgrade tabsym."
        )
    return header


@cache
def code_digest() -> str:
    """Identifies the package's source, with or without a git checkout around it."""
    sources = sorted([*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.csv"), *PACKAGE.rglob("*.html")])
    return digest([checksum(s) for s in sources if not s.is_relative_to(REFERENCE_OF_THE_PACKAGE)])


@cache
def commit() -> str | None:
    """Return the commit, if the package runs from a checkout. Edits show in `code_digest` alone."""
    checkout = PACKAGE.parents[1]
    if not (checkout / ".git").exists() or not which("git"):
        return None
    asked = ["git", "rev-parse", "--short=12", "HEAD"]
    answer = subprocess.run(asked, cwd=checkout, capture_output=True, text=True, check=False)
    return answer.stdout.strip() or None


def cpu_time() -> Header:
    """Return what this process and its children have used since the last call. A process may run
    several jobs."""
    _cpu_seconds.append(sum(os.times()[:4]))
    return {"cpu_seconds": round(_cpu_seconds[-1] - _cpu_seconds[-2], 2)}


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for library in LIBRARIES:
        try:
            found[library] = metadata.version(library)
        except metadata.PackageNotFoundError:
            continue
    return found


def version_of(library: str) -> str | None:
    """`xgboost-cpu` is another build of `xgboost`."""
    return versions().get(library) or versions().get(f"{library}-cpu")
