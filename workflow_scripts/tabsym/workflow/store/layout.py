"""Where files lie in a results folder, for the jobs that find them by their names."""

from pathlib import Path

from tabsym.workflow.planning.study import AnyStudy


def merged_scores(results: Path) -> Path:
    return results / "tables" / "scores.parquet"


def collected_scores(results: Path, study: str) -> Path:
    return results / "jobs" / study / "scores.parquet"


def table_of(results: Path, study: type[AnyStudy], name: str) -> Path:
    return results / "tables" / f"{study.file_stem(name)}.parquet"


def findings_of(results: Path, name: str) -> Path:
    return results / "findings" / f"{name}.txt"


def figure_files(results: Path, stem: str) -> list[Path]:
    return [results / "figures" / f"{stem}.{ending}" for ending in ("png", "pdf")]


def typeset_files(results: Path, stem: str) -> list[Path]:
    return [results / "tables" / f"{stem}.{ending}" for ending in ("csv", "tex")]


def caption_file(results: Path, stem: str) -> Path:
    return results / "captions" / f"{stem}.rst"


def list_of_drawn(results: Path, name: str) -> Path:
    return results / "captions" / f"{name}.txt"


def drawn_before(results: Path, name: str) -> list[Path]:
    """The figures and typeset tables that a study's job, or the report's, wrote last time."""
    listed = list_of_drawn(results, name)
    lines = listed.read_text(encoding="utf-8").splitlines() if listed.exists() else []
    return [results / line for line in lines]
