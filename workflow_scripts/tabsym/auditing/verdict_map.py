"""The figure of a comparison."""

from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from tabsym.auditing.display import Results, symmetries_in
from tabsym.wording import COLOURS, shade, shade_label

CELL_INCHES, ROW_INCHES, CHARACTER_INCHES = 0.78, 0.32, 0.065


def verdict_map(sections: Results) -> Figure:
    symmetries = symmetries_in(sections)
    titles, shades = [section.model for section in sections], set()
    width = CELL_INCHES * len(symmetries) + CHARACTER_INCHES * max(map(len, titles))
    figure = Figure((max(width + 0.3, 5.5), 1 + ROW_INCHES * len(sections)), layout="constrained")
    axes = figure.subplots()
    for y, section in enumerate(sections):
        for row in section.summary.to_dict("records"):
            x, key = symmetries.index(row["symmetry"]), shade(row["verdict"], row["size"])
            axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fc=COLOURS[key], ec="white"))
            axes.text(x, y, row["size"], ha="center", va="center", size=7.5)
            shades.add(key)
    headings = [name.replace("_", "\n") for name in symmetries]
    axes.set_xticks(range(len(symmetries)), headings, size=8, parse_math=False)
    axes.set_yticks(range(len(titles)), titles, size=8, parse_math=False)
    axes.set(xlim=(-0.5, len(symmetries) - 0.5), ylim=(len(titles) - 0.5, -0.5))
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    handles = [Patch(fc=COLOURS[key], label=shade_label(key)) for key in COLOURS if key in shades]
    figure.legend(handles=handles, loc="outside lower center", ncols=6, fontsize=7, frameon=False)
    return figure
