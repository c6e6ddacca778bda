# Long contexts: do models that were pretrained on short ones get worse on them?


rule length:
    input:
        whole("length"),
    localrule: True


# One model on one task, from a short context to the whole training split.
use rule evaluate as measure_lengths with:
    output:
        RESULTS / "jobs/{study}/{task}/{model}/lengths-{key}.parquet",
    log:
        LOGS / "{study}/{task}/{model}/lengths-{key}.log",


use rule collect_scores as length_scores with:
    input:
        results_of("length"),
    output:
        measured("length"),
    log:
        LOGS / "length/scores.log",
    params:
        plan=plan_of_scores("length"),


use rule run_statistics as length_gains with:
    input:
        reads("length", "passes"),
    output:
        writes("length", "summary", "gains"),
    log:
        LOGS / "length/gains.log",
    localrule: True
    params:
        function=statistic("length", "gains"),


FIGURES |= {
    "length_curves": shown_by("length.presentation:curves", "summary"),
}
TYPESET |= {
    "length_gains_table": shown_by("length.presentation:gains_table", "gains"),
}
