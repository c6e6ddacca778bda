"""A run that computes nothing, and redraws a folder's statistics, figures and report."""

from pathlib import Path

from tabsym.errors import TabsymError, unknown_name
from tabsym.settings.schema import Settings
from tabsym.studies.archive import Archive
from tabsym.studies.run import BaseRun


class CachedRun(BaseRun):
    """Its jobs always run and name only a marker as their output, so file times play no part and
    Snakemake has nothing to delete."""

    def __init__(self, settings: Settings) -> None:
        archive = Archive(settings.results, settings.out or settings.results)
        # Reading every table now stops a bad folder before any job, with one message.
        tables = [table for study in archive.studies for table in archive.measured(study).values()]
        known = {model for table in tables if "model" in table for model in table.model} - {""}
        figures = settings.figures.model_copy(
            update={
                "models": settings.figures.models or settings.models,
                "skip_models": settings.figures.skip_models + settings.skip_models,
            }
        )
        for model in figures.models or ():
            if model not in known:
                raise unknown_name(f"model of {settings.results}", model, sorted(known))
        if settings.tasks is not None:
            raise TabsymError("A cached redraw covers the folder's own tasks. Leave out `tasks`.")
        super().__init__(settings, archive.studies, figures)
        self.preset = archive.preset
        # Snakemake keeps a temporary file that a target asked for, and would then do nothing.
        for name in (*self.studies, "report"):
            self.marker(name).unlink(missing_ok=True)

    def marker(self, name: str) -> Path:
        return self.out / "logs" / f"redraw_{name}.done"

    def finished(self, study: str) -> list[Path]:
        if study not in self.studies:
            raise TabsymError(
                f"{self.results} has no {study} study, only {', '.join(self.studies)}. Choose one "
                "of those, or leave out cached=true."
            )
        return [self.marker("report")]

    def downloads(self) -> list[Path]:
        raise TabsymError("A cached redraw downloads nothing. Leave out cached=true.")

    def checkpoints(self) -> list[Path]:
        raise TabsymError("A cached redraw trains nothing. Leave out cached=true.")

    def opening(self) -> str:
        return (
            f"tabsym: redrawing the tables of {self.results} (preset {self.preset}) in {self.out}."
        )
