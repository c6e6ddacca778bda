"""The job that pretrains a recipe."""

from pathlib import Path

from tabsym.errors import TabsymError
from tabsym.importing import import_object
from tabsym.models.kinds import build_network, kind_of
from tabsym.progress import say
from tabsym.settings.recipes import Recipe
from tabsym.settings.splits import Validation
from tabsym.workflow.jobs.base import Job, Needs, of_pretraining


def no_cuda(cause: str = "") -> TabsymError:
    return TabsymError(
        f"This run would pretrain under require_cuda, and torch cannot use CUDA{cause}. "
        "`tabsym doctor` on the machine with the GPU says why. Without a GPU, use --config "
        "preset=standard, or require_cuda=false to pretrain on the CPU all the same."
    )


class Pretrain(Job):
    step = "pretrain"
    recipe_name: str
    recipe: Recipe
    require_cuda: bool
    workers: int
    validation: Validation | None
    validation_tables: dict[str, Path]

    @property
    def wants_gpu(self) -> bool:
        return True

    @property
    def inputs(self) -> list[Path]:
        return list(self.validation_tables.values())

    @property
    def needs_own_process(self) -> bool:
        return bool(self.own_code or self.workers)

    @property
    def needs(self) -> Needs:
        return of_pretraining(self.recipe, on_gpu=self.require_cuda, workers=self.workers)

    def run_as_planned(self) -> None:
        """The code is loaded once, so an edit during the hours that follow does no harm."""
        for code in self.own_code:
            import_object(code.source.path)
        self.check_unchanged()
        self.run()

    def run(self) -> None:
        from tabsym.networks.loading import best_device, describe_backend
        from tabsym.training.pretraining import pretrain
        from tabsym.workflow.jobs.validation import ValidationTables

        device = best_device()
        if self.require_cuda and device.type != "cuda":
            raise no_cuda()
        say(f"pretrain {self.recipe_name}: on {describe_backend(self.recipe.network, device)}")
        tables = self.validation and ValidationTables(self.validation, self.validation_tables)
        revision = kind_of(self.recipe.network).training_revision
        network = build_network(self.recipe.network, self.recipe.seed)
        details: dict[str, object] = {"training_revision": revision}
        if own := self.recipe.network.own_code:
            takes_it = any(getattr(part, "takes_the_start", False) for part in network.modules())
            details["own_start"] = not takes_it
            if not takes_it and getattr(self.recipe.network, "in_context_start", True):
                say(
                    f"Note: {own.path} begins from its own initialisation. The built-in mixers "
                    "have `in_context_start`, so a comparison with them is unequal."
                )
        pretrain(
            network,
            self.recipe,
            self.output,
            device=device,
            workers=self.workers,
            label=f"pretrain {self.recipe_name}",
            validate=tables.score if tables else None,
            details=details | ({"validation_checksums": tables.checksums} if tables else {}),
        )
