"""The jobs that write a recipe's checkpoint: after pretraining, or before."""

from pathlib import Path
from typing import TYPE_CHECKING

from tabsym.errors import TabsymError
from tabsym.importing import import_object
from tabsym.memory import MEGABYTE
from tabsym.models.kinds import build_network, kind_of
from tabsym.networks.checkpoints import save_checkpoint
from tabsym.progress import say
from tabsym.settings.recipes import Recipe, RowNetwork
from tabsym.settings.splits import Validation
from tabsym.workflow.jobs.base import BYTES_PER_ACTIVATION, CUDA_CONTEXT, TORCH_PROCESS, Job, Needs

if TYPE_CHECKING:
    from torch.nn import Module

# One core pretrains our three sizes at about this rate, within a factor of three.
OPERATIONS_PER_CPU_HOUR = 2.5e14
MOST_CPU_HOURS = 8
CPU_FLOPS, GPU_FLOPS = 1e10, 1e13  # low, for the scheduler's time limit
PRIOR_WORKER = 400  # MB
# The weights, the chosen weights and two moments: in use, as arrays, and twice as a file's bytes.
BYTES_PER_TRAINED_PARAMETER = 4 * 16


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
    rival: tuple[str, Recipe] | None  # the built-in Transformer that it is compared with
    require_cuda: bool | None
    workers: int
    validation: Validation | None
    validation_tables: dict[str, Path]

    @property
    def wants_gpu(self) -> bool:
        return True

    @property
    def tables(self) -> list[Path]:
        return list(self.validation_tables.values())

    @property
    def needs_own_process(self) -> bool:
        return bool(self.own_code or self.workers)

    @property
    def needs(self) -> Needs:
        """A job that may get a GPU or not is given the memory for either."""
        recipe, network = self.recipe, self.recipe.network
        rows, features = max(recipe.prior.rows.sizes), recipe.prior.max_features or 100
        size = network.parameter_count() * BYTES_PER_TRAINED_PARAMETER
        if not self.needs_cuda:
            tokens = network.tokens(rows, features) * recipe.tasks_at_once(rows)
            layers = 2 if getattr(network, "recompute", False) else getattr(network, "layers", 1)
            size += tokens * network.width * layers * BYTES_PER_ACTIVATION
        processes = TORCH_PROCESS + CUDA_CONTEXT + self.workers * PRIOR_WORKER
        seconds = _operations(recipe, rows) / (GPU_FLOPS if self.needs_cuda else CPU_FLOPS)
        return Needs(processes + size / MEGABYTE, 15 + seconds / 60)

    @property
    def cpu_hours(self) -> float:
        rows = self.recipe.prior.rows
        chances = zip(rows.sizes, rows.probabilities, strict=True)
        return sum(p * _operations(self.recipe, n) for n, p in chances) / OPERATIONS_PER_CPU_HOUR

    @property
    def needs_cuda(self) -> bool:
        return self.cpu_hours > MOST_CPU_HOURS if self.require_cuda is None else self.require_cuda

    def too_slow(self) -> TabsymError:
        return TabsymError(
            f"Pretraining {self.recipe_name} would take a CPU about {self.cpu_hours:,.0f} hours, "
            "and there is no GPU. Use a smaller recipe, such as `like: transformer_pfn_small`, or "
            "list an unchanged one of ours in `published`. To train it all the same, set "
            "require_cuda=false."
        )

    def run_as_planned(self) -> None:
        """The code is loaded once, so an edit during the hours that follow does no harm."""
        for code in self.own_code:
            import_object(code.source.path)
        self.check_unchanged()
        self.run()

    def run(self) -> None:
        from tabsym.evaluation.validation import ValidationTables
        from tabsym.networks.loading import best_device, describe_backend
        from tabsym.training.pretraining import pretrain

        device = best_device()
        if self.needs_cuda and device.type != "cuda":
            raise no_cuda() if self.require_cuda else self.too_slow()
        say(f"pretrain {self.recipe_name}: on {describe_backend(self.recipe.network, device)}")
        tables = self.validation and ValidationTables(self.validation, self.validation_tables)
        revision = kind_of(self.recipe.network).training_revision
        network = build_network(self.recipe.network, self.recipe.seed)
        sizes = _sizes(self.recipe_name, self.recipe, network)
        if self.rival:
            rival = build_network(self.rival[1].network, seed=0)
            sizes += f" For comparison, {_sizes(*self.rival, rival)}"
        say(f"Note: pretraining begins. {sizes}")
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


def _operations(recipe: Recipe, rows: int) -> int:
    """Count the operations of a whole pretraining whose tasks all have this length."""
    tasks = recipe.tasks_at_once(rows) * recipe.trainer.micro_batches * recipe.trainer.steps
    return 6 * recipe.network.multiplications(rows, recipe.prior.max_features or 100) * tasks


def _sizes(name: str, recipe: Recipe, network: "Module") -> str:
    sizes = f"{name} has {_parameters(network):,} parameters and {recipe.trainer.steps:,} steps"
    if isinstance(recipe.network, RowNetwork) and recipe.network.backbone:
        return (
            f"{sizes}, with a copy of the backbone in each of its {recipe.network.layers} blocks."
        )
    return f"{sizes}."


def _parameters(network: "Module") -> int:
    return sum(parameter.numel() for parameter in network.parameters())


class Initialise(Job):
    """Write the weights of step 0, for the untrained control."""

    step = "initialise"
    recipe: Recipe

    def run(self) -> None:
        from tabsym.networks.loading import to_arrays

        network = build_network(self.recipe.network, self.recipe.seed)
        header = {"recipe": self.recipe.plain(), "parameters": _parameters(network)}
        save_checkpoint(to_arrays(network.state_dict()), self.output, header)
