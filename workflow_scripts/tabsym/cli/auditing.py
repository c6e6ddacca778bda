"""Find out which symmetries a model keeps on a table, or compare several."""

import argparse
import json
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import tabsym
from tabsym.cli.model_options import add_model_options
from tabsym.errors import TabsymError, TabsymWarning
from tabsym.progress import say

if TYPE_CHECKING:
    from tabsym.auditing import AuditResult
    from tabsym.auditing.comparison import Comparison

FILES = ("audit.html", "audit.parquet")
STDOUT, STDERR = 1, 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 1 if --require is not met, and with 2 on bad input."
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="CSV, Parquet, xlsx and others")
    add(
        "--target",
        required=True,
        action="append",
        metavar="COLUMN",
        help="the column to predict; once, or once for each file",
    )
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether a row names the columns. With none, --target is a position, from 1, or -1",
    )
    add("--encoding", metavar="NAME", help="of a text file, as in cp1250 (default: detected)")
    add("--task", choices=("classification", "regression"), help="default: as the model says")
    add_model_options(parser)
    add_names = partial(add, action="extend", type=_names, default=[], metavar="SYMMETRY,...")
    six = "rotation, row_order, column_order, sign_flip, label_order, query_batch"
    more = "column_scale, monotone, category_names, query_columns, target_scale"
    add_names(
        "--symmetries",
        help=f"which to try (default: {six}). `all` adds, where they apply: {more}",
    )
    add_names("--require", help="fail unless these are invariant")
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
    from tabsym.auditing.options import ALL

    with _output_to_stderr(), warnings.catch_warnings():
        warnings.simplefilter("ignore", TabsymWarning)  # The notes repeat them.
        whole = _compare(arguments)
    done = {key: result for key, result in whole.results.items() if key not in whole.failures}
    if done:
        _report(replace(whole, results=done), arguments)
    if whole.failures:
        raise TabsymError("\n".join(dict.fromkeys(whole.failures.values())))
    unmet = [
        f"Not met: {result.model} is not invariant to {symmetry}."
        for result in done.values()
        for symmetry in result.broken(allow_noise=arguments.allow_noise)
        if symmetry in arguments.require
        or (ALL in arguments.require and _was_tried(result, symmetry))
    ]
    for line in unmet:
        say(line)
    return 1 if unmet else 0


def _was_tried(result: "AuditResult", symmetry: str) -> bool:
    return bool(result.summary.set_index("symmetry").verdict[symmetry] != "not_applicable")


def _compare(arguments: argparse.Namespace) -> "Comparison":
    from tabsym.auditing import compare
    from tabsym.auditing.options import chosen_symmetries, listed
    from tabsym.models.registry import resolve_model

    symmetries = [*listed(arguments.symmetries or None), *arguments.require]
    chosen_symmetries(symmetries)  # a mistyped name is refused before any file is read
    files, targets = arguments.files, arguments.target
    if len(files) == 1 or len(targets) == 1:
        targets = targets[-1:] * len(files)
    if len(targets) != len(files):
        raise TabsymError(f"Give --target once, or once for each of the {len(files)} files.")
    models = {str(one): resolve_model(one.name, one.parameters) for one in arguments.models}
    tables = {
        f"{file} ({target})" if files.count(file) > 1 else str(file): tabsym.read_table(
            file, target, encoding=arguments.encoding, header=arguments.header
        )
        for file, target in zip(files, targets, strict=True)
    }
    if arguments.out:
        _make_folder(arguments.out)
    return compare(
        models,
        tables,
        symmetries,
        draws=arguments.draws,
        seed=arguments.seed,
        n_jobs=arguments.n_jobs,
        tolerance=arguments.tolerance,
        max_rows=arguments.max_rows,
        progress=True,
        task=arguments.task,
    )


def _report(comparison: "Comparison", arguments: argparse.Namespace) -> None:
    from tabsym.auditing.result import save_audits

    summary = comparison.summary.drop(columns=["table"] if len(arguments.files) == 1 else [])
    print(comparison, file=sys.stderr if arguments.json else sys.stdout)
    if arguments.json:
        rows = summary.astype(object).where(summary.notna(), None).to_dict("records")
        print(json.dumps(rows, indent=2))
    for name in FILES if arguments.out else ():
        save_audits(arguments.out / name, comparison.sections(), summary, comparison.options)
        say(f"Wrote {arguments.out / name}")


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
