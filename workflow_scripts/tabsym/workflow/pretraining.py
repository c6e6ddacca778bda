"""The job that pretrains a recipe."""

from pathlib import Path

from tabsym.models.kinds import build_network, kind_of
from tabsym.progress import say
from tabsym.settings.recipes import Recipe
from tabsym.settings.splits import Validation
from tabsym.workflow.cuda_check import no_cuda
from tabsym.workflow.jobs import Job
from tabsym.workflow.needs import Needs, of_pretraining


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
        return bool(self.recipe.own_code or self.workers)

    @property
    def needs(self) -> Needs:
        return of_pretraining(self.recipe, on_gpu=self.require_cuda, workers=self.workers)

    def run(self) -> None:
        from tabsym.networks.loading import best_device, describe_backend
        from tabsym.training.pretraining import pretrain
        from tabsym.workflow.validation import ValidationTables

        device = best_device()
        if self.require_cuda and device.type != "cuda":
            raise no_cuda()
        say(f"pretrain {self.recipe_name}: on {describe_backend(self.recipe.network, device)}")
        tables = self.validation and ValidationTables(self.validation, self.validation_tables)
        revision = kind_of(self.recipe.network).training_revision
        pretrain(
            build_network(self.recipe.network, self.recipe.seed),
            self.recipe,
            self.output,
            device=device,
            workers=self.workers,
            label=f"pretrain {self.recipe_name}",
            validate=tables.score if tables else None,
            details={"training_revision": revision}
            | ({"validation_checksums": tables.checksums} if tables else {}),
        )
