# The rotation paper's conjecture: is it the ensemble that keeps rotation_std small?


rule ensemble:
    input:
        whole("ensemble"),
    localrule: True


# One model on one task, with each part of an ensemble in turn.
use rule evaluate as measure_arms with:
    output:
        RESULTS / "jobs/{study}/{task}/{model}/arms-{key}.parquet",
    log:
        LOGS / "{study}/{task}/{model}/arms-{key}.log",


use rule collect_scores as ensemble_scores with:
    input:
        results_of("ensemble"),
    output:
        measured("ensemble"),
    log:
        LOGS / "ensemble/scores.log",
    params:
        plan=plan_of_scores("ensemble"),


use rule run_statistics as ensemble_summary with:
    input:
        reads("ensemble", "arms"),
    output:
        writes("ensemble", "summary", "over_tasks", "seed_summary"),
    log:
        LOGS / "ensemble/summary.log",
    localrule: True
    params:
        function=statistic("ensemble", "summary"),


use rule run_statistics as ensemble_wilcoxon with:
    input:
        reads("ensemble", "summary"),
    output:
        writes("ensemble", "tests", "architectures"),
    log:
        LOGS / "ensemble/wilcoxon.log",
    localrule: True
    params:
        function=statistic("ensemble", "wilcoxon"),


# Each headline again, for each pretraining seed alone.
use rule run_statistics as ensemble_seeds with:
    input:
        reads("ensemble", "arms", "tests"),
    output:
        writes("ensemble", "seeds"),
    log:
        LOGS / "ensemble/seeds.log",
    localrule: True
    params:
        function=statistic("ensemble", "seeds"),


FIGURES |= {
    "ensemble_members": shown_by("ensemble.presentation:members", "over_tasks", "seed_summary"),
}
