"""Pretraining curves."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from tabsym.reporting.style import look


def draw_curve(axes: Axes, curve: pd.DataFrame, value: str, **style: Any) -> None:
    """One model's curve, in its colour."""
    axes.plot(curve.step, curve[value], color=look(curve.model.iloc[0]).colour, **style)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=True))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlabel("Step")
    axes.grid(visible=True)
