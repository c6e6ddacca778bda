from tabsym.evaluation.protocols import Cell
from tabsym.settings.lineup import Lineup
from tabsym.settings.splits import SplitDesign
from tabsym.settings.values import Names
from tabsym.workflow.planning.study import Study


class ToySettings(Lineup):
    tasks: Names = ("iris",)
    models: Names = ("logistic",)
    split: SplitDesign = SplitDesign(
        context_share=0.5, stratified=True, max_context_rows=99, max_query_rows=99, scaling="zscore"
    )


class Toy(Study):
    name = "toy"
    settings_class = ToySettings

    def cells(self, model):
        return (Cell(0, "sign_flip", "single_pass", draw, 0) for draw in range(3))
