# The rotation paper: how much does AUROC vary when the features are rotated?


rule rotation:
    input:
        whole("rotation"),
    localrule: True


use rule collect_scores as rotation_scores with:
    input:
        results_of("rotation"),
    output:
        measured("rotation"),
    log:
        LOGS / "rotation/scores.log",
    params:
        plan=plan_of_scores("rotation"),


# rotation_std under the paper's protocol, beside its fixed-subcontext and zero-rotation controls.
use rule run_statistics as rotation_controls with:
    input:
        reads("rotation", "scores"),
    output:
        writes(
            "rotation",
            "summary",
            "seed_summary",
            "medians",
            "variance",
            "separation",
            "invariance",
        ),
    log:
        LOGS / "rotation/controls.log",
    localrule: True
    params:
        function=statistic("rotation", "controls"),


use rule run_statistics as rotation_wilcoxon with:
    input:
        reads("rotation", "summary"),
    output:
        writes("rotation", "tests", "full_length", "paired"),
    log:
        LOGS / "rotation/wilcoxon.log",
    localrule: True
    params:
        function=statistic("rotation", "wilcoxon"),


# Each headline again, for each pretraining seed alone.
use rule run_statistics as rotation_seeds with:
    input:
        reads("rotation", "scores", "summary", "tests", "separation", "variance", "invariance"),
    output:
        writes("rotation", "seeds"),
    log:
        LOGS / "rotation/seeds.log",
    localrule: True
    params:
        function=statistic("rotation", "seeds"),


FIGURES |= {
    "rotation_std": shown_by("rotation.figures:std", "summary", "seed_summary"),
    "rotation_controls": shown_by("rotation.figures:controls", "summary", "seed_summary"),
    "rotation_other_models": shown_by("rotation.figures:other_models", "summary", "seed_summary"),
    "rotation_variance_split": shown_by("rotation.figures:variance_split", "variance"),
    "rotation_sweep": shown_by("rotation.figures:sweep", "summary", "variance"),
    "rotation_drop": shown_by("rotation.figures:drop", "summary"),
    "rotation_invariance": shown_by("rotation.figures:invariance", "invariance"),
    "rotation_pretraining": shown_by("rotation.figures:pretraining", "curves", "recipes"),
}
TYPESET |= {
    "rotation_std_table": shown_by("rotation.presentation:std_table", "summary"),
    "rotation_controls_table": shown_by("rotation.presentation:controls_table", "summary"),
    "rotation_medians_table": shown_by("rotation.presentation:medians_table", "summary"),
    "rotation_paired_table": shown_by("rotation.presentation:paired_table", "paired"),
}
