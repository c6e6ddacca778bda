"""Find out which symmetries a model keeps on a table, or compare several."""

import argparse
import ast
import json
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tabsym.errors import TabsymError, TabsymWarning
from tabsym.progress import say

if TYPE_CHECKING:
    from tabsym.auditing.result import Comparison

STDOUT, STDERR = 1, 2
WORDS = {"true": True, "false": False, "none": None, "null": None}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 1 if --require or a budget is not met, and with 2 on bad input."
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
    add(
        "--test",
        type=Path,
        action="append",
        metavar="FILE",
        help="test rows, read as the file is; once for each file (default: a random 30%%)",
    )
    # These two append to one list, so that each parameter follows its model.
    add(
        "--model",
        dest="models",
        action="append",
        required=True,
        metavar="NAME",
        help="one of tabsym's, package.module:Class or file.py:factory; repeat it to compare",
    )
    add(
        "--param",
        dest="models",
        action="append",
        type=_parameter,
        metavar="KEY=VALUE",
        help="a parameter of the --model before it; the value is a Python literal, or else text",
    )
    add_names = partial(add, action="extend", type=_names, default=[], metavar="SYMMETRY,...")
    default = (
        "rotation, row_order, column_order, sign_flip, label_order, query_batch, category_names"
    )
    more = "column_scale, monotone, query_columns, target_scale"
    add_names(
        "--symmetries",
        help=f"which to try (`default`: {default}). `all` adds, where they apply: {more}",
    )
    add_names("--require", help="fail unless these are invariant")
    add("--allow-noise", action="store_true", help="let --require accept within_noise")
    add(
        "--max-flipped",
        type=float,
        metavar="SHARE",
        help="let --require accept this share of rows in another class, beyond a new seed's",
    )
    add("--max-drop", type=float, metavar="X", help="let --require accept this loss of AUROC or R2")
    add("--remedies", action="store_true", help="test cures for each sensitive symmetry")
    add("--json", action="store_true", help="print a list of summary rows, and nothing else")
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="write audit.html, audit.parquet and any remedies.parquet here",
    )
    add("--draws", type=int, default=10, metavar="N", help="draws of each symmetry (default: 10)")
    add(
        "--seed", type=int, default=0, metavar="N", help="of the split, draws and fits (default: 0)"
    )
    add("--n-jobs", type=int, default=1, metavar="N", help="processes; -1 for all (default: 1)")
    add("--tolerance", type=float, default=1e-4, metavar="X", help="of invariant (default: 1e-4)")
    add("--max-rows", type=int, metavar="N", help="audit a stratified sample of the table")


def execute(arguments: argparse.Namespace) -> int:
    from tabsym.auditing.gate import Gate
    from tabsym.auditing.options import ALL
    from tabsym.auditing.result import Comparison

    gate = Gate(arguments.allow_noise, arguments.max_flipped, arguments.max_drop)
    required = arguments.require
    if not required and (gate.max_flipped, gate.max_drop) != (None, None):
        required = arguments.symmetries or [ALL]
    with _output_to_stderr(), warnings.catch_warnings():
        warnings.simplefilter("ignore", TabsymWarning)  # The notes repeat them.
        results = _compare(arguments).results
    # A model that was audited has at least the note on its split.
    if done := {key: result for key, result in results.items() if result.notes}:
        _report(Comparison(done), arguments)
    if unfit := [
        one.unfit for one in results.values() if one.unfit and (required or not one.notes)
    ]:
        raise TabsymError("\n".join(dict.fromkeys(unfit)))
    unmet = [line for result in done.values() for line in gate.failures(result, required)]
    for line in unmet:
        say(f"Not met: {line}")
    return 1 if unmet else 0


def _compare(arguments: argparse.Namespace) -> "Comparison":
    from tabsym.auditing import compare
    from tabsym.auditing.options import chosen_symmetries, listed
    from tabsym.cli.training_file import TrainingFile

    symmetries = [*listed(arguments.symmetries or None), *arguments.require]
    chosen_symmetries(symmetries)  # a mistyped name is refused before any file is read
    files, targets, tests = arguments.files, arguments.target, arguments.test or []
    if len(tests) not in (0, len(files)):
        raise TabsymError(f"Give --test once for each of the {len(files)} files, or not at all.")
    if len(files) == 1 or len(targets) == 1:
        targets = targets[-1:] * len(files)
    if len(targets) != len(files):
        raise TabsymError(f"Give --target once, or once for each of the {len(files)} files.")
    models = _models(arguments.models)
    read = partial(TrainingFile, encoding=arguments.encoding, header=arguments.header)
    pairs = list(zip(files, targets, strict=True))
    names = [
        _text(f"{file} ({target})" if files.count(file) > 1 else file) for file, target in pairs
    ]
    tables = {name: read(*pair) for name, pair in zip(names, pairs, strict=True)}
    later = {name: tables[name].read_test(path) for name, path in zip(names, tests, strict=False)}
    if arguments.out:
        _make_folder(arguments.out)
    return compare(
        models,
        {name: (table.X, table.y) for name, table in tables.items()},
        symmetries,
        test=later,
        remedies=arguments.remedies,
        draws=arguments.draws,
        seed=arguments.seed,
        n_jobs=arguments.n_jobs,
        tolerance=arguments.tolerance,
        max_rows=arguments.max_rows,
        progress=True,
        task=arguments.task,
    )


def _models(options: Sequence[str | dict[str, Any]]) -> dict[str, Any]:
    """Make each --model with the --param options after it, and name it for both."""
    from tabsym.models.registry import resolve_model

    choices: list[tuple[str, dict[str, Any]]] = []
    for option in options:
        if isinstance(option, str):
            choices.append((option, {}))
        elif choices:
            choices[-1][1].update(option)
        else:
            raise TabsymError("--param must come after the --model that it belongs to.")
    models = {}
    for name, parameters in choices:
        listed = ", ".join(f"{key}={value!r}" for key, value in parameters.items())
        models[_text(f"{name}({listed})" if listed else name)] = resolve_model(name, parameters)
    return models


def _parameter(entry: str) -> dict[str, Any]:
    key, equals, text = entry.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError(f"it takes KEY=VALUE, got {entry!r}")
    try:
        return {key: ast.literal_eval(text)}
    except (ValueError, SyntaxError, TypeError):
        return {key: WORDS.get(text, text)}


def _report(comparison: "Comparison", arguments: argparse.Namespace) -> None:
    from tabsym.auditing.result import save_audits

    dropped = ["table"] if len(arguments.files) == 1 else []
    summary, remedies = (
        one.drop(columns=dropped) for one in (comparison.summary, comparison.remedies)
    )
    files = {"audit.html": summary, "audit.parquet": summary}
    files |= {"remedies.parquet": remedies} if arguments.remedies else {}
    try:
        for name, frame in files.items() if arguments.out else ():
            save_audits(arguments.out / name, comparison.sections(), frame)
            say(f"Wrote {arguments.out / name}")
    finally:  # a full disk must not lose the results either
        print(comparison, file=sys.stderr if arguments.json else sys.stdout)
    if arguments.json:
        rows, keys = _records(summary), summary.columns.intersection(["model", "table", "symmetry"])
        for row in rows if arguments.remedies else ():
            row["remedies"] = [r for r in _records(remedies) if all(r[k] == row[k] for k in keys)]
        print(json.dumps(rows, indent=2))


def _records(frame: Any) -> list[dict[str, Any]]:
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def _text(name: object) -> str:
    """Escape the bytes of a path that are not text, since no report could store them."""
    return str(name).encode(errors="backslashreplace").decode()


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
