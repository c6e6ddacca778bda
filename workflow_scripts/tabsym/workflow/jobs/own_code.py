"""Finding the files and packages behind a user's code, so that a change to any runs it again."""

import ast
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from tabsym.errors import TabsymError
from tabsym.files import checksum, digest
from tabsym.importing import named_file, split_path
from tabsym.models.kinds import Imported
from tabsym.settings.recipes import Source
from tabsym.settings.section import Section


class OwnCode(Section):
    """As planning found it, without running it."""

    source: Source
    files: tuple[Path, ...] = ()
    # Of the file that the path names, the local modules that it imports, the files that its
    # parameters name, and `files`. Comments and layout do not count.
    identity: Any
    # The version of each installed package that it imports. With a digest of the source for the
    # one that the path names, and for any that can be edited in place.
    packages: dict[str, str]
    python: str  # the environment that those packages are in

    @classmethod
    def of(cls, given: Source | Imported, files: tuple[Path, ...] = ()) -> Self:
        home, _ = split_path(given.path)
        file = named_file(home)
        roots = [file.parent, Path.cwd()] if file else [Path.cwd()]
        pending, sources = [file] if file else _module_files(home, roots), dict[Path, str]()
        named = None if pending else home.partition(".")[0]
        imported = {named} if named else set()
        while pending:
            if (source := pending.pop()) not in sources:
                tree = _parsed(source, source.stat().st_mtime_ns)
                sources[source] = digest(ast.unparse(tree))
                for module, homes in _imports(tree, source, roots):
                    pending += (found := _module_files(module, homes))
                    imported |= set() if found else {module.partition(".")[0]}
        data = [*filter(os.path.isfile, _paths_in(given.parameters)), *_files_under(files)]
        parts = [*sources.values(), *map(checksum, data)]
        is_elsewhere = getattr(given, "conda", None)  # in an environment that planning cannot see
        installed = (_installed(name, name == named) for name in sorted(imported))
        return cls(
            source=Source(path=given.path, parameters=given.parameters),
            files=files,
            identity=parts if len(parts) > 1 else next(iter(parts), None),  # as job files are named
            packages={} if is_elsewhere else dict(filter(None, installed)),
            python="" if is_elsewhere else sys.prefix,
        )

    @property
    def sources(self) -> list[object]:
        """Without the mere versions of libraries, for which no network is trained again."""
        return [self.identity, *(found for found in self.packages.values() if " " in found)]

    def check_unchanged(self) -> None:
        now = self.of(self.source, self.files)
        if now.identity != self.identity or (now.python == self.python and now != self):
            raise TabsymError(
                f"{self.source.path}, or a file that it uses, has changed since this run began. "
                "Run again."
            )


def _installed(module: str, is_named: bool) -> tuple[str, str] | None:
    is_ours = module in ("", "tabsym", *sys.stdlib_module_names)
    if is_ours or (spec := find_spec(module)) is None:
        return None
    places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    names = _distributions().get(module, [])
    found = metadata.version(names[0]) if names else "unversioned"
    if is_named or not any(part.endswith("-packages") for p in places for part in p.parts):
        files = (file for place in places for file in (place, *sorted(place.rglob("*.py"))))
        found += f" {digest([checksum(file) for file in files if file.is_file()])}"
    return names[0].removesuffix("-cpu") if names else module, found


_distributions = cache(metadata.packages_distributions)


@cache
def _parsed(file: Path, _modified: int) -> ast.Module:
    try:
        return ast.parse(file.read_bytes())
    except SyntaxError as error:
        raise TabsymError(f"{file} has a syntax error in line {error.lineno}.") from error


def _imports(tree: ast.Module, file: Path, roots: list[Path]) -> Iterator[tuple[str, list[Path]]]:
    """Each module's name, and the folders in which it would be local."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, roots) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            homes = list(file.parents[node.level - 1 : node.level]) if node.level else roots
            for alias in node.names:  # each may be a module too
                yield f"{'.' * node.level}{node.module or ''}.{alias.name}", homes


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
