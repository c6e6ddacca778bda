"""Find out which symmetries a model keeps on a table."""

import argparse
import json
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import tabsym
from tabsym.cli.model_options import add_model_options
from tabsym.errors import TabsymError, TabsymWarning
from tabsym.progress import say

if TYPE_CHECKING:
    from tabsym.auditing import AuditResult

FILES = ("audit.html", "audit.parquet")
STDOUT, STDERR = 1, 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 1 if --require is not met, and with 2 on bad input."
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a CSV, TSV, Parquet, ARFF or xlsx table")
    add("--target", required=True, metavar="COLUMN", help="the column that holds the classes")
    add_model_options(parser)
    names = {"action": "extend", "type": _names, "default": [], "metavar": "SYMMETRY,..."}
    six = "rotation, row_order, column_order, sign_flip, label_order, query_batch"
    add("--symmetries", **names, help=f"which to try (default: {six})")  # type: ignore[arg-type]
    add("--require", **names, help="fail unless these are invariant")  # type: ignore[arg-type]
    add("--allow-noise", action="store_true", help="let --require accept within_noise")
    add("--json", action="store_true", help="print a list of summary rows, and nothing else")
    add("--out", type=Path, metavar="DIR", help=f"write {' and '.join(FILES)} here")
    add("--draws", type=int, default=10, metavar="N", help="draws of each symmetry (default: 10)")
    add(
        "--seed", type=int, default=0, metavar="N", help="of the split, draws and fits (default: 0)"
    )
    add("--n-jobs", type=int, default=1, metavar="N", help="processes; -1 for all (default: 1)")
    add("--tolerance", type=float, default=1e-4, metavar="X", help="of invariant (default: 1e-4)")
    add("--max-rows", type=int, metavar="N", help="audit a stratified sample of the table")


def execute(arguments: argparse.Namespace) -> int:
    from tabsym.auditing.result import describe_results, joint_summary, save_results

    with _output_to_stderr(), warnings.catch_warnings():
        warnings.simplefilter("ignore", TabsymWarning)  # The notes repeat them.
        results, failures = _audit_each(arguments)
    if results:
        print(describe_results(results), file=sys.stderr if arguments.json else sys.stdout)
        if arguments.json:
            summary = joint_summary(results).astype(object)
            print(json.dumps(summary.where(summary.notna(), None).to_dict("records"), indent=2))
        for name in FILES if arguments.out else ():
            save_results(results, arguments.out / name)
            say(f"Wrote {arguments.out / name}")
    if failures:
        raise TabsymError("\n".join(dict.fromkeys(failures)))
    unmet = [
        f"Not met: {result.model} is not invariant to {symmetry}."
        for result in results
        for symmetry in result.broken(allow_noise=arguments.allow_noise)
        if symmetry in arguments.require
    ]
    for line in unmet:
        say(line)
    return 1 if unmet else 0


def _audit_each(arguments: argparse.Namespace) -> tuple[list["AuditResult"], list[str]]:
    """A model that cannot be audited does not cost the others their results."""
    from tabsym.auditing.options import chosen_symmetries
    from tabsym.models.registry import resolve_model

    asked = [*chosen_symmetries(arguments.symmetries or None), *arguments.require]
    symmetries = chosen_symmetries(asked)
    models = {str(one): resolve_model(one.name, one.parameters) for one in arguments.models}
    X, y = tabsym.read_table(arguments.file, arguments.target)
    if arguments.out:
        _make_folder(arguments.out)
    results, failures = [], []
    for name, model in models.items():
        try:
            results.append(
                tabsym.audit(
                    model,
                    X,
                    y,
                    symmetries=symmetries,
                    draws=arguments.draws,
                    seed=arguments.seed,
                    n_jobs=arguments.n_jobs,
                    tolerance=arguments.tolerance,
                    max_rows=arguments.max_rows,
                    name=name,
                    progress=True,
                )
            )
        except TabsymError as error:
            failures.append(str(error))
    return results, failures


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TabsymError(f"Cannot make the folder {folder}: {error}. Change --out.") from error


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """Keeps what a model prints, even from C or in a worker, out of our own output."""
    sys.stdout.flush()
    original = os.dup(STDOUT)
    os.dup2(STDERR, STDOUT)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(original, STDOUT)
        os.close(original)
