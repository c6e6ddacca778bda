from tabsym.reporting.plots import panels
from tabsym.reporting.prose import Findings


def changes(tables):
    """The largest change of each model."""
    figure, (axes,) = panels(1, 2)
    axes.bar(tables["summary"].model, tables["summary"].max_change)
    return figure


def findings(tables):
    summary = tables["summary"].set_index("model")
    verb = "ignores" if summary.max_change["logistic"] < 1e-4 else "follows"
    return Findings("Signs", summary.astype(str), [f"Logistic regression {verb} signs."])
