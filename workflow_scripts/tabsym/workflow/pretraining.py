"""The job that pretrains a recipe."""

from pathlib import Path

from tabsym.errors import TabsymError
from tabsym.memory import MEGABYTE
from tabsym.models.kinds import build_network, kind_of
from tabsym.progress import say
from tabsym.settings.recipes import Recipe
from tabsym.settings.splits import Validation
from tabsym.workflow.jobs import Job, Needs

BYTES_PER_PARAMETER = 40  # weights, gradients, two moments, and the copies that are saved
CPU_FLOPS, GPU_FLOPS = 1e10, 1e13


class Pretrain(Job):
    step = "pretrain"
    recipe_name: str
    recipe: Recipe
    require_cuda: bool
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
        return getattr(self.recipe.network, "backbone", None) is not None

    @property
    def needs(self) -> Needs:
        network, prior, trainer = self.recipe.network, self.recipe.prior, self.recipe.trainer
        per_task = 6 * network.multiplications(max(prior.rows.sizes), prior.max_features)
        flops = GPU_FLOPS if self.require_cuda else CPU_FLOPS
        seconds = per_task * trainer.batch_size * trainer.steps / flops
        state = network.parameter_count() * BYTES_PER_PARAMETER
        return Needs(4000 + state / MEGABYTE, 15 + seconds / 60)

    def run(self) -> None:
        from tabsym.networks.loading import best_device, describe_backend
        from tabsym.training.pretraining import pretrain
        from tabsym.workflow.validation import ValidationTables

        device = best_device()
        if self.require_cuda and device.type != "cuda":
            raise TabsymError(
                f"This preset pretrains {self.recipe_name} at the paper's size, which needs CUDA, "
                "and torch finds no GPU. Use --config preset=standard, or require_cuda=false."
            )
        say(f"pretrain {self.recipe_name}: on {describe_backend(self.recipe.network, device)}")
        tables = self.validation and ValidationTables(self.validation, self.validation_tables)
        revision = kind_of(self.recipe.network).training_revision
        pretrain(
            build_network(self.recipe.network, self.recipe.seed),
            self.recipe,
            self.output,
            device=device,
            label=f"pretrain {self.recipe_name}",
            validate=tables.score if tables else None,
            details={"training_revision": revision}
            | ({"validation_checksums": tables.checksums} if tables else {}),
        )
