"""A run that computes nothing, and redraws a folder's statistics, figures and report."""

from typing import NoReturn

from tabsym.errors import TabsymError, require_known
from tabsym.workflow.archive import Archive
from tabsym.workflow.run import BaseRun, Registry
from tabsym.workflow.settings import Settings


class CachedRun(BaseRun):
    def __init__(self, settings: Settings, registry: Registry) -> None:
        archive = Archive(settings.results)
        figures = settings.figures.model_copy(
            update={
                "models": settings.figures.models or settings.models,
                "skip_models": settings.figures.skip_models + settings.skip_models,
            }
        )
        super().__init__(settings, registry, archive.studies, figures)
        self.preset = archive.preset
        # A bad folder stops here, before any job and with one message.
        for study in self.studies:
            archive.check(registry[study])
        if figures.models:
            known = {m for study in self.studies for m in archive.models(registry[study])}
            require_known(f"model of {settings.results}", sorted(known), *figures.models)
        if settings.tasks is not None:
            raise TabsymError("A cached redraw covers the folder's own tasks. Leave out `tasks`.")

    def require(self, study: str) -> None:
        if study not in self.studies:
            raise TabsymError(
                f"{self.results} has no {study} study, only {', '.join(self.studies)}. Choose one "
                "of those, or leave out cached=true."
            )

    def plan(self, study: str) -> NoReturn:
        raise TabsymError("A cached redraw downloads and computes nothing. Leave out cached=true.")

    def opening(self) -> str:
        return (
            f"tabsym: redrawing the tables of {self.results} (preset {self.preset}) in {self.out}."
        )
