"""The rest of the rotation paper: floors, pretraining experiments, theory and Table 1's gaps."""

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

from tabsym.errors import TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.settings.models import ColumnModel, PerTaskNetwork, Pretrained
from tabsym.settings.recipes import MixturePrior, RowNetwork
from tabsym.studies.probes import MeasureFloors, MeasureStumpRisk, Probe, RunTheory
from tabsym.studies.rotation import Rotation
from tabsym.studies.study import Study

if TYPE_CHECKING:
    from tabsym.studies.plan import StudyPlan

ROW_AFFINE_MODELS = ("mlp", "ft_row_affine")


class Prior(Study):
    """Its cells follow the rotation study's settings, under the paper's protocol alone."""

    name = "prior"
    compares_models = False
    measured_tables = (*Study.measured_tables, "experiments", "entropies", "stump_losses", "theory")
    derived_tables = (
        *("summary", "snapshots", "hypotheses"),
        *("floors", "stump_risk", "plateaus", "sweep", "capacity", "gates"),
    )
    typeset_tables = ("floors_table", "sweep_table", "decisions_table", "theory_table")
    figures = ("stump_risk", "pretraining", "capacity", "snapshots")

    @property
    def protocol_section(self) -> str:
        return "rotation"

    @property
    def member_seed(self) -> int:
        return self.settings.rotation.subcontext_seed

    def cells(self, model: str) -> Iterator[Cell]:
        settings = self.settings.rotation
        for seed, draw in product(settings.seeds, range(settings.draws + 1)):
            yield Cell(0, "rotation", "coupled", draw, seed)

    def members(self, model: str) -> tuple[int, ...]:
        subcontexts = self.settings.definitions[model].subcontexts
        return (subcontexts.members if subcontexts else 1,)

    def owner(self, model: str) -> Study:
        is_shared = model in self.settings.rotation.models and not self.snapshots(model)
        return Rotation(self.settings) if is_shared else self

    def snapshots(self, model: str) -> tuple[int, ...]:
        definition = self.settings.definitions[model]
        if not isinstance(definition, Pretrained) or definition.recipe in self.settings.published:
            return ()
        trainer = self.settings.recipes[definition.recipe].trainer
        return tuple(step for step in sorted(set(trainer.snapshots)) if step < trainer.steps)

    def recipes(self) -> list[str]:
        """`models` and `skip_models` narrow the experiments too, by the names of their recipes."""
        wanted, skipped = self.settings.models, self.settings.skip_models
        return [
            recipe
            for _, recipes in self.settings.prior.experiments
            for recipe in recipes
            if recipe not in skipped and (wanted is None or recipe in wanted)
        ]

    def probes(self, plan: "StudyPlan") -> Iterator[Probe]:
        settings, definitions = self.settings.prior, self.settings.definitions
        priors = {name: self._mixture(recipe) for name, recipe in settings.geometries.items()}
        yield plan.probe(MeasureFloors, priors=priors, floors=settings.floors)
        trained = {
            model: weights
            for model, weights in plan.weights.items()
            if isinstance(definitions[model], ColumnModel)
        }
        yield plan.probe(MeasureStumpRisk, trained=trained, stump_risk=settings.stump_risk)
        yield plan.probe(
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
