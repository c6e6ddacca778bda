"""What the ensemble study runs: its section of config.yaml and its jobs."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from tabsym.errors import BeyondLimitsError
from tabsym.evaluation.protocols import Cell
from tabsym.models.catalogue import Model
from tabsym.models.kinds import ColumnModel, FoundationModel, SmallFoundationModel
from tabsym.models.registry import build_model
from tabsym.progress import say
from tabsym.settings.lineup import Lineup
from tabsym.settings.section import Section
from tabsym.settings.splits import SplitDesign
from tabsym.settings.values import Counts
from tabsym.workflow.jobs.evaluate import ModelProbe
from tabsym.workflow.planning.study import Study

if TYPE_CHECKING:
    import pandas as pd

# What differs between the members of each arm. Neither package's own ensemble flips signs.
ARMS = {
    "plain": (),
    "permutation": ("permutation",),
    "sign_flips": ("sign_flips",),
    "preprocessing": ("preprocessing",),
    "package": ("permutation", "preprocessing"),
}


class EnsembleOptions(Section):
    members: Counts
    draws: Annotated[int, Field(ge=2)]
    split: SplitDesign


class EnsembleSettings(Lineup):
    options: EnsembleOptions


ARM_COLUMNS = ["arm", "members", "draw", "seed", "auroc", "mean_change", "status"]


class MeasureArms(ModelProbe):
    step = "arms"
    table_name = "arms"
    options: EnsembleOptions

    @property
    def rows_used(self) -> tuple[int, int]:
        return self.options.split.sizes(self.size.rows)

    @property
    def fits(self) -> int:
        return len(ARMS) * (self.options.draws + 1)

    def measure(self) -> "pd.DataFrame":
        import pandas as pd

        from tabsym.data.store import load_dataset
        from tabsym.evaluation.cells import Evaluator
        from tabsym.evaluation.metrics import score_predictions
        from tabsym.studies.ensemble.arms import with_parts

        dataset, options, frames = load_dataset(self.table).used_rows(), self.options, []
        # The members are held, so that only the rotation changes from draw to draw.
        cells = [Cell(0, "rotation", "fixed_subcontext", d, 0) for d in range(options.draws + 1)]
        whole_context = self.definition.model_copy(update={"subcontexts": None})
        try:
            self.check_limits(dataset, options.split)
            for arm, parts in ARMS.items():
                members = options.members if parts else (1,)
                model = with_parts(build_model(whole_context, self.weights), parts, max(members))
                evaluator = Evaluator(
                    model, dataset, self.task_key, options.split, members, is_staged=True
                )
                predictions = evaluator.predict(cells, f"{self.model} on {self.task}, {arm}")
                frames.append(score_predictions(predictions).assign(arm=arm, status="ok"))
        except BeyondLimitsError as error:
            say(f"Note: {self.model} on {self.task} is not_run. {error}")
            frames = [pd.DataFrame([{"members": 0, "draw": 0, "seed": 0, "status": "not_run"}])]
        return self.named(pd.concat(frames, ignore_index=True).reindex(columns=ARM_COLUMNS))


class Ensemble(Study[EnsembleSettings]):
    """The rotation paper's conjecture: is it the ensemble that keeps rotation_std small?"""

    name = "ensemble"
    takes_seeds = True
    settings_class = EnsembleSettings
    probe_kinds = (MeasureArms,)

    def takes(self, model: Model) -> bool:
        kinds = FoundationModel, SmallFoundationModel, ColumnModel
        return super().takes(model) and isinstance(model.definition, kinds)
