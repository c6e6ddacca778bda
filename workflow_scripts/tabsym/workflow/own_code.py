"""What a user's model is made of, so that a change to any of it runs the model again."""

import ast
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from tabsym.errors import TabsymError
from tabsym.files import checksum, digest
from tabsym.importing import named_file, split_path


def source_identity(path: str, parameters: object, files: Iterable[Path] = ()) -> object:
    """What a user's code consists of, found without running it: the file that `path` names, the
    local modules that it imports, the files that its parameters name, and `files`.

    A module counts only if it lies in the current folder or beside the file: an installed one may
    exist in the model's own environment alone. Comments and layout do not count.
    """
    home, _ = split_path(path)
    file = named_file(home)
    roots = [file.parent, Path.cwd()] if file else [Path.cwd()]
    pending, sources = [file] if file else _module_files(home, roots), dict[Path, str]()
    while pending:
        if (source := pending.pop()) not in sources:
            tree = _parsed(source, source.stat().st_mtime_ns)
            sources[source] = digest(ast.unparse(tree))
            pending += _imported_files(tree, source, roots)
    data = [*filter(os.path.isfile, _paths_in(parameters)), *_files_under(files)]
    parts = [*sources.values(), *map(checksum, data)]
    return parts if len(parts) > 1 else next(iter(parts), None)  # released digests have one part


@cache
def _parsed(file: Path, _modified: int) -> ast.Module:
    try:
        return ast.parse(file.read_bytes())
    except SyntaxError as error:
        raise TabsymError(f"{file} has a syntax error in line {error.lineno}.") from error


def _imported_files(tree: ast.Module, file: Path, roots: list[Path]) -> Iterator[Path]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(alias.name, roots)
        elif isinstance(node, ast.ImportFrom):
            homes = list(file.parents[node.level - 1 : node.level]) if node.level else roots
            for alias in node.names:  # each may be a module too
                yield from _module_files(f"{node.module or ''}.{alias.name}", homes)


def _module_files(name: str, roots: list[Path]) -> list[Path]:
    """The module's file, after those of the packages around it."""
    parts = name.strip(".").split(".")
    stems = (root.joinpath(*parts[: n + 1]) for root in roots for n in range(len(parts)))
    files = (file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py")))
    return list(filter(Path.is_file, files))


def _paths_in(value: object) -> Iterator[Path]:
    if isinstance(value, str):
        yield Path(os.path.expanduser(value))  # noqa: PTH111 (Path's raises for "~nobody")
    elif isinstance(value, dict | list):
        for item in [value[key] for key in sorted(value)] if isinstance(value, dict) else value:
            yield from _paths_in(item)


def _files_under(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            raise TabsymError(f"`files` lists {path}, which is not there. Check its path.")
        inside = (file for file in sorted(path.rglob("*")) if "__pycache__" not in file.parts)
        yield from filter(Path.is_file, [path, *inside])
