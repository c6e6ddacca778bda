"""What the prior study runs: its section of config.yaml and its jobs."""

from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import (
    Field,
    PositiveInt,
)

from tabsym.errors import TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.models.catalogue import Model
from tabsym.models.kinds import ColumnModel, ModelDefinition, PerTaskNetwork
from tabsym.settings.lineup import Lineup
from tabsym.settings.recipes import MixturePrior, RowNetwork
from tabsym.settings.section import Section
from tabsym.settings.values import Counts, Names
from tabsym.studies.rotation.study import Rotation
from tabsym.workflow.jobs.evaluate import Probe
from tabsym.workflow.planning.materials import Materials, Weights
from tabsym.workflow.planning.study import AnyStudy, PlannedTable, Study

if TYPE_CHECKING:
    import pandas as pd


class Floors(Section):
    tasks: PositiveInt
    resamples: PositiveInt


class StumpRisk(Section):
    tasks: Annotated[int, Field(ge=2)]
    features: PositiveInt
    queries: PositiveInt
    context_rows: Counts


class OrbitCheck(Section):
    tasks: Annotated[int, Field(ge=2)]
    members: Counts


class Experiments(Section):
    """The recipes of each pretraining experiment."""

    small: Names
    scaled: Names
    sweep: Names
    capacity: Names


class PriorSettings(Lineup):
    experiments: Experiments
    geometries: Annotated[dict[str, str], Field(min_length=1)]
    floors: Floors
    stump_risk: StumpRisk
    orbit: OrbitCheck

    def recipes_named(self) -> Iterable[str]:
        return *self.geometries.values(), *(name for _, names in self.experiments for name in names)


class MeasureFloors(Probe):
    step = "floors"
    table_name = "entropies"
    priors: dict[str, MixturePrior]
    floors: Floors

    def measure(self) -> "pd.DataFrame":
        import pandas as pd

        from tabsym.studies.prior.floors import oracle_floors

        return pd.concat(
            oracle_floors(prior, self.floors).assign(geometry=geometry)
            for geometry, prior in self.priors.items()
        )


class NetworkProbe(Probe):
    """Looks at trained column networks, by the name of their model."""

    trained: dict[str, Weights]

    @property
    def checkpoints(self) -> list[Path]:
        return [weights.path for weights in self.trained.values()]


class MeasureStumpRisk(NetworkProbe):
    step = "stump_risk"
    table_name = "stump_losses"
    stump_risk: StumpRisk

    def measure(self) -> "pd.DataFrame":
        import torch

        from tabsym.networks.column_pfn import ColumnPFN
        from tabsym.networks.loading import load_network
        from tabsym.studies.prior.floors import stump_losses

        cpu = torch.device("cpu")
        networks = {
            name: load_network(weights.path, ColumnPFN, cpu)
            for name, weights in self.trained.items()
        }
        return stump_losses(networks, self.stump_risk)


class RunTheory(NetworkProbe):
    step = "theory"
    table_name = "theory"
    per_task: dict[str, ModelDefinition]
    transformer: RowNetwork
    orbit: OrbitCheck

    def measure(self) -> "pd.DataFrame":
        import pandas as pd

        from tabsym.studies.prior.theory import theory_checks

        checkpoints = {name: weights.path for name, weights in self.trained.items()}
        return pd.DataFrame(theory_checks(self.per_task, self.transformer, checkpoints, self.orbit))


OF_TABLE_1 = ("tabpfn_v2", "tabicl", "transformer_pfn", "ft_transformer")
ROW_AFFINE_MODELS = ("mlp", "ft_row_affine")


class Prior(Study[PriorSettings]):
    """Its cells follow the rotation study's settings, under the paper's protocol alone."""

    name = "prior"
    takes_seeds = True
    settings_class = PriorSettings
    planned = ("experiments",)
    probe_kinds = (MeasureFloors, MeasureStumpRisk, RunTheory)

    @property
    def protocol_source(self) -> Rotation:
        return Rotation(self.settings)

    def takes(self, model: Model) -> bool:
        """It takes the column models, and the architectures of the paper's Table 1."""
        is_column = isinstance(model.definition, ColumnModel)
        return super().takes(model) and (is_column or model.base in OF_TABLE_1)

    def cells(self, model: Model) -> Iterator[Cell]:
        settings = self.protocol_source.section
        for seed, draw in product(settings.seeds, range(settings.draws + 1)):
            yield Cell(0, "rotation", "coupled", draw, seed)

    def members(self, model: Model) -> tuple[int, ...]:
        subcontexts = model.definition.subcontexts
        return (subcontexts.members if subcontexts else 1,)

    def owner(self, model: Model) -> AnyStudy:
        is_shared = model.is_among(self.protocol_source.section.models) and not self.snapshots(
            model
        )
        return self.protocol_source if is_shared else self

    def snapshots(self, model: Model) -> tuple[int, ...]:
        is_shipped = model.recipe_name in self.settings.published
        if model.recipe is None or (is_shipped and not self.settings.retrain_for_snapshots):
            return ()
        trainer = model.recipe.trainer
        return tuple(step for step in sorted(set(trainer.snapshots)) if step < trainer.steps)

    def recipes(self) -> list[str]:
        """`models` and `skip_models` narrow the experiments too, by the names of their recipes."""
        wanted, skipped = self.settings.models, self.settings.skip_models
        return [
            recipe
            for _, recipes in self.section.experiments
            for recipe in recipes
            if recipe not in skipped and (wanted is None or recipe in wanted)
        ]

    def probes(self, materials: Materials) -> Iterator[Probe]:
        settings = self.section
        definitions = {name: self.settings.model(name).definition for name in ROW_AFFINE_MODELS}
        priors = {name: self._mixture(recipe) for name, recipe in settings.geometries.items()}
        yield materials.probe(MeasureFloors, priors=priors, floors=settings.floors)
        trained = {
            name: materials.weights[name]
            for name, model in materials.models.items()
            if isinstance(model.definition, ColumnModel) and not model.pretraining_seed
            if model.size != "start"
        }
        yield materials.probe(MeasureStumpRisk, trained=trained, stump_risk=settings.stump_risk)
        yield materials.probe(
            RunTheory,
            trained=trained,
            per_task={
                name: definitions[name].model_copy(update={"subcontexts": None})
                for name in ROW_AFFINE_MODELS
                if isinstance(definitions[name], PerTaskNetwork)
            },
            transformer=self._transformer(),
            orbit=settings.orbit,
        )

    def planned_tables(self, materials: Materials) -> dict[str, PlannedTable]:
        recipes = self.settings.recipes
        geometries = {recipes[r].prior: name for name, r in self.section.geometries.items()}
        rows = [
            (experiment, recipe, geometries.get(recipes[recipe].prior, ""))
            for experiment, members in self.section.experiments
            for recipe in members
            if recipe in materials.checkpoints
        ]
        return {"experiments": PlannedTable(["experiment", "recipe", "geometry"], rows)}

    def _mixture(self, recipe: str) -> MixturePrior:
        prior = self.settings.recipes[recipe].prior
        if not isinstance(prior, MixturePrior):
            raise TabsymError(
                f"The floors need the mixture prior, and the recipe {recipe} has another. Name "
                "another recipe in prior.geometries."
            )
        return prior

    def _transformer(self) -> RowNetwork:
        network = self.settings.recipes["transformer_pfn_small"].network
        assert isinstance(network, RowNetwork)
        return network
