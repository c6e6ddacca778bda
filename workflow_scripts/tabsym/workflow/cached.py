"""A run that computes nothing, and redraws a folder's statistics, figures and report."""

from typing import NoReturn

from tabsym.data.catalogue import find_task
from tabsym.errors import TabsymError, require_known
from tabsym.workflow.planning.settings import Settings
from tabsym.workflow.run import BaseRun, Registry
from tabsym.workflow.store.folder import Folder


class CachedRun(BaseRun):
    def __init__(self, settings: Settings, registry: Registry) -> None:
        if settings.baselines:
            raise TabsymError(
                "A cached redraw shows the folder as its run left it, with what that borrowed. "
                "Add baselines=null, or leave out cached=true."
            )
        tasks = _tasks_of(Folder(settings.results), settings)
        folder = Folder(settings.results, tasks=tasks)
        figures = settings.figures.model_copy(
            update={
                "models": settings.figures.models or settings.models,
                "skip_models": settings.figures.skip_models + settings.skip_models,
            }
        )
        super().__init__(settings, registry, folder.studies, figures)
        self.preset, self.tasks = folder.preset, tasks
        # A bad folder stops here, before any job and with one message.
        for study in self.studies:
            folder.files(registry[study])
        if figures.models or figures.skip_models:
            known = {m for study in self.studies for m in folder.models(registry[study])}
            require_known(f"model of {settings.results}", sorted(known), *figures.models or ())
            # Leaving out a model that the folder lacks is harmless. A mistyped name is not.
            known |= {*settings.definitions, *settings.recipes}
            require_known("model", sorted(known), *figures.skip_models)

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


def _tasks_of(folder: Folder, settings: Settings) -> list[str] | None:
    """The names of those that `tasks` asks for, which may give data ids."""
    if settings.tasks is None:
        return None
    known = {task for record in folder.studies.values() for task in record["data_checksums"]}
    tasks = [name if name in known else find_task(name).name for name in settings.tasks]
    require_known(f"task of {settings.results}", sorted(known), *tasks)
    return tasks
