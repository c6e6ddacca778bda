# The state-space paper: scores over many splits, row order, and speed.


rule sequence:
    input:
        whole("sequence"),
    localrule: True


use rule evaluate as time_network with:
    output:
        RESULTS / "jobs/timing/{name}.parquet",
    log:
        LOGS / "timing/{name}.log",
    conda:
        ENVIRONMENT
    threads: timing_threads
    message:
        "Time {wildcards.name}"


use rule collect_scores as sequence_scores with:
    input:
        results_of("sequence"),
    output:
        measured("sequence"),
    log:
        LOGS / "sequence/scores.log",
    params:
        plan=plan_of_scores("sequence"),


use rule run_statistics as sequence_means with:
    input:
        reads("sequence", "scores", "timings"),
    output:
        writes("sequence", "summary", "seed_summary", "means", "rcp", "rcp_tasks", "speed"),
    log:
        LOGS / "sequence/means.log",
    localrule: True
    params:
        function=statistic("sequence", "means"),


use rule run_statistics as sequence_wilcoxon with:
    input:
        reads("sequence", "summary"),
    output:
        writes("sequence", "tests", "paired"),
    log:
        LOGS / "sequence/wilcoxon.log",
    localrule: True
    params:
        function=statistic("sequence", "wilcoxon"),


# A control: Hydra's lead over Mamba with the label looked up, and with it fed as a number.
use rule run_statistics as sequence_label_control with:
    input:
        reads("sequence", "summary", "datasets"),
    output:
        writes("sequence", "label_control"),
    log:
        LOGS / "sequence/label_control.log",
    localrule: True
    params:
        function=statistic("sequence", "gaps", "label_control"),


# Each headline again, for each pretraining seed alone.
use rule run_statistics as sequence_seeds with:
    input:
        reads("sequence", "scores", "timings", "tests"),
    output:
        writes("sequence", "seeds"),
    log:
        LOGS / "sequence/seeds.log",
    localrule: True
    params:
        function=statistic("sequence", "seeds"),


FIGURES |= {
    "sequence_timing": shown_by("sequence.figures:timing", "speed"),
    "sequence_differences": shown_by("sequence.figures:differences", "summary", "seed_summary"),
    "sequence_permutations": shown_by("sequence.figures:permutations", "rcp"),
    "sequence_divergence": shown_by("sequence.figures:divergence", "rcp_tasks"),
    "sequence_controls": shown_by("sequence.controls:controls", "summary"),
    "sequence_scaling": shown_by("sequence.controls:scaling", "summary", "recipes"),
    "sequence_ranks": shown_by("sequence.figures:ranks", "summary"),
    "sequence_pretraining": shown_by("sequence.figures:pretraining", "curves"),
}
TYPESET |= {
    "sequence_auroc_table": shown_by("sequence.presentation:auroc_table", "scores"),
    "sequence_accuracy_table": shown_by("sequence.presentation:accuracy_table", "scores"),
    "sequence_means_table": shown_by("sequence.presentation:means_table", "summary"),
    "sequence_datasets_table": shown_by("sequence.presentation:datasets_table", "datasets"),
    "sequence_paired_table": shown_by("sequence.presentation:paired_table", "paired"),
}
