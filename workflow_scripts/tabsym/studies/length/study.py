"""What the length study runs: its section of config.yaml and its jobs."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field, PositiveFloat

from tabsym.errors import BeyondLimitsError
from tabsym.models.catalogue import Model
from tabsym.progress import say
from tabsym.settings.lineup import Lineup
from tabsym.settings.section import Section
from tabsym.settings.splits import SplitDesign
from tabsym.settings.values import Counts
from tabsym.workflow.jobs.evaluate import ModelProbe
from tabsym.workflow.planning.study import Study

if TYPE_CHECKING:
    import pandas as pd


class LengthOptions(Section):
    context_rows: Counts
    splits: Annotated[int, Field(ge=2)]
    max_seconds: PositiveFloat
    split: SplitDesign


class LengthSettings(Lineup):
    options: LengthOptions


class MeasureLengths(ModelProbe):
    step = "lengths"
    table_name = "passes"
    options: LengthOptions

    @property
    def rows_used(self) -> tuple[int, int]:
        return self.options.split.sizes(self.size.rows)

    @property
    def fits(self) -> int:
        return 3 * self.options.splits * (len(self.options.context_rows) + 1)  # some are long

    @property
    def needs_own_process(self) -> bool:
        return True

    def measure(self) -> "pd.DataFrame":
        import pandas as pd

        from tabsym.data.store import load_dataset
        from tabsym.studies.length.passes import LENGTH_COLUMNS, measure_lengths

        dataset, label = load_dataset(self.table).used_rows(), f"{self.model} on {self.task}"
        model = self.estimator(self.weights, dataset.feature_names)
        on_gpu = self.backend().startswith("cuda")
        try:
            passes = measure_lengths(
                model,
                dataset,
                self.task_key,
                self.options,
                label=label,
                on_gpu=on_gpu,
                check_limits=self.definition.check_limits,
            )
        except BeyondLimitsError as error:
            say(f"{label} is not_run. {error}")
            passes = pd.DataFrame([{"rows": 0, "status": "not_run"}], columns=LENGTH_COLUMNS)
        return self.named(passes)


class Length(Study[LengthSettings]):
    """Do models that were pretrained on short contexts get worse on long ones?"""

    name = "length"
    settings_class = LengthSettings
    probe_kinds = (MeasureLengths,)

    def takes(self, model: Model) -> bool:
        return super().takes(model) or model.runs_own_code
