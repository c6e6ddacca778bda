"""What the prior study computes."""

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

from tabsym.errors import TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.models.kinds import ColumnModel, PerTaskNetwork, Pretrained
from tabsym.repeats import first_seed, seed_of
from tabsym.settings.recipes import MixturePrior, RowNetwork
from tabsym.studies.prior.probes import MeasureFloors, MeasureStumpRisk, RunTheory
from tabsym.studies.prior.settings import PriorSettings
from tabsym.studies.rotation.study import Rotation
from tabsym.workflow.materials import Materials
from tabsym.workflow.probes import Probe
from tabsym.workflow.study import AnyStudy, PlannedTable, Study

if TYPE_CHECKING:
    from tabsym.reporting.analysis import Analysis

ROW_AFFINE_MODELS = ("mlp", "ft_row_affine")


class Prior(Study[PriorSettings]):
    """Its cells follow the rotation study's settings, under the paper's protocol alone."""

    name = "prior"
    takes_seeds = True
    settings_class = PriorSettings
    measured_tables = (*Study.measured_tables, "experiments", "entropies", "stump_losses", "theory")

    @staticmethod
    def analysis() -> "Analysis":
        from tabsym.studies.prior.analysis import ANALYSIS

        return ANALYSIS

    @property
    def protocol_source(self) -> Rotation:
        return Rotation(self.settings)

    @property
    def member_seed(self) -> int:
        return self.protocol_source.section.subcontext_seed

    def cells(self, model: str) -> Iterator[Cell]:
        settings = self.protocol_source.section
        for seed, draw in product(settings.seeds, range(settings.draws + 1)):
            yield Cell(0, "rotation", "coupled", draw, seed)

    def members(self, model: str) -> tuple[int, ...]:
        subcontexts = self.settings.definitions[model].subcontexts
        return (subcontexts.members if subcontexts else 1,)

    def owner(self, model: str) -> AnyStudy:
        is_shared = first_seed(model) in self.protocol_source.section.models and not self.snapshots(
            model
        )
        return self.protocol_source if is_shared else self

    def snapshots(self, model: str) -> tuple[int, ...]:
        definition = self.settings.definitions[model]
        if not isinstance(definition, Pretrained):
            return ()
        if definition.recipe in self.settings.published and not self.settings.retrain_for_snapshots:
            return ()
        trainer = self.settings.recipes[definition.recipe].trainer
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
        settings, definitions = self.section, self.settings.definitions
        priors = {name: self._mixture(recipe) for name, recipe in settings.geometries.items()}
        yield materials.probe(MeasureFloors, priors=priors, floors=settings.floors)
        trained = {
            model: weights
            for model, weights in materials.weights.items()
            if isinstance(definitions[model], ColumnModel) and not seed_of(model)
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
        network = self.settings.recipes["transformer_pfn"].network
        assert isinstance(network, RowNetwork)
        return network
