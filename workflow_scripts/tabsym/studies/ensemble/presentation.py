"""What the ensemble study shows: figures, typeset tables and findings. A docstring is a caption."""

from matplotlib.figure import Figure

from tabsym.reporting import plots
from tabsym.reporting.prose import Findings, describe_tests
from tabsym.reporting.seeds import describe_seeds
from tabsym.reporting.style import GREY, label_of
from tabsym.reporting.typeset import in_decimals
from tabsym.tables import Tables
from tabsym.wording import counted

ARMS = {
    "permutation": ("Permutation", "#0072B2", "o"),
    "sign_flips": ("Sign flips", "#D55E00", "^"),
    "preprocessing": ("Preprocessing", "#009E73", "s"),
    "package": ("Permutation and preprocessing", "black", "D"),
}
LABELS = {"rotation_std": "Median rotation_std", "auroc_drop": "Mean AUROC lost"}
HEADINGS = {
    "rotation_std": "Median\nrotation_std",
    "auroc": "Mean\nAUROC",
    "auroc_drop": "Mean AUROC\nlost",
}


def members(tables: Tables) -> Figure:
    """What each part of an ensemble does to rotation_std and to the AUROC lost to rotation, as
    members are added: a median and a mean over tasks. The packages' own ensembles combine
    permutation and preprocessing."""
    models, seeds = tables["over_tasks"].groupby("model", sort=False), tables["seed_summary"]
    if plots.has_room_for(len(models)):  # a column for each model
        figure = plots.new_figure(4.7)
        grid = figure.subplots(2, len(models), squeeze=False).T
    else:
        figure = plots.new_figure(0.4 + 1.7 * len(models))
        grid = figure.subplots(len(models), 2, squeeze=False)
    styles = {label: {"color": c, "marker": m, "ms": 3} for label, c, m in ARMS.values()}
    for pair, (model, own) in zip(grid, models, strict=True):
        pair[0].set_title(label_of(model), loc="left")
        for axes, (value, label) in zip(pair, LABELS.items(), strict=True):
            axes.axhline(own[own.arm == "plain"][value].item(), color=GREY, ls="--", lw=0.8)
            for arm, style in zip(ARMS, styles.values(), strict=True):
                axes.plot("members", value, data=own[own.arm == arm], **style)
                single = seeds[(seeds.model == model) & (seeds.arm == arm)]
                axes.plot("members", value, data=single, **style | plots.SEED_TICK)
            plots.count_axis(axes, own.members, "Members")
            axes.axhline(0, color="black", lw=0.6)
            axes.set_ylabel(label)
    plots.add_legend(figure, [], {"One plain pass": {"ls": "--"}}, styles, plots.seed_legend(seeds))
    return figure


def findings(tables: Tables) -> Findings:
    curves = tables["over_tasks"]
    ends = curves[curves.members == curves.groupby(["model", "arm"]).members.transform("max")]
    names = ends.model.map(label_of) + ", " + ends.arm.str.replace("_", " ")
    sentences = [
        "The rotation paper's conjecture is that TabPFN v2 looks stable because its ensemble "
        "averages over column permutations and sign flips. The packages of TabPFN and TabICL have "
        "permutation and preprocessing, and flip no signs.",
        *describe_tests(
            tables["tests"].query("value == 'rotation_std'"),
            lambda t: f"{label_of(t.model)}: with {ARMS[t.arm][0].lower()}, rotation_std is lower",
        ),
        *describe_tests(
            tables["architectures"].query("metric == 'rotation_std' and model == 'column_pfn'"),
            lambda t: f"With no ensemble, {label_of(t.other)} is steadier than {label_of(t.model)}",
        ),
        *describe_seeds(tables["seeds"], lambda _: "mean decrease"),
    ]
    if curves.model.nunique() > 1:
        sentences.append(
            "These models differ in their priors and sizes, and not in architecture alone."
        )
    if "tabpfn_v2" not in set(curves.model):
        sentences.append("The released TabPFN v2 is not_run here, and none of this judges it.")
    title = (
        f"Ensembles: {counted(ends.members.max(), 'member')} against one plain "
        f"pass, on {counted(ends.tasks.max(), 'task')}"
    )
    return Findings(title, in_decimals(ends, HEADINGS).set_axis(names.tolist()), sentences)
