"""One job's figures and typeset tables. Where there is nothing to show, there is no file."""

from collections.abc import Callable
from inspect import getdoc
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from tabsym.files import write_text
from tabsym.reporting.saving import save_figure
from tabsym.reporting.typeset import TypesetTable
from tabsym.workflow.store.layout import caption_file, figure_files, list_of_drawn, typeset_files


class Sheets:
    def __init__(self, out: Path, preset: str) -> None:
        self.out, self.preset = out, preset
        self.written: list[Path] = []

    def clear(self, *stems: str) -> None:
        """What an earlier run left under these names would pass for this run's."""
        for stem in stems:
            caption = caption_file(self.out, stem)
            for path in (*figure_files(self.out, stem), *typeset_files(self.out, stem), caption):
                path.unlink(missing_ok=True)

    def draw(self, stem: str, draw: Callable[[Any], Figure | None], content: Any) -> None:
        """The function's docstring is the caption."""
        if figure := draw(content):
            files, caption = figure_files(self.out, stem), caption_file(self.out, stem)
            save_figure(figure, files, self.preset)
            write_text(caption, f"{getdoc(draw)}\n")
            self.written += [*files, caption]

    def typeset(self, stem: str, table: TypesetTable | None) -> None:
        if table:
            csv, latex = typeset_files(self.out, stem)
            write_text(csv, table.csv(self.preset))
            write_text(latex, table.latex(self.preset, stem))
            self.written += [csv, latex]

    def close(self, name: str) -> None:
        """Snakemake cannot know these files beforehand, so the job's output is their list."""
        lines = (f"{path.relative_to(self.out)}\n" for path in self.written)
        write_text(list_of_drawn(self.out, name), "".join(lines))
