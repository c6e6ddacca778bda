# Row orders for state-space PFNs: are some better, and can one remove the dependence?


rule ordering:
    input:
        whole("ordering"),
    localrule: True


use rule collect_scores as ordering_scores with:
    input:
        results_of("ordering"),
    output:
        measured("ordering"),
    log:
        LOGS / "ordering/scores.log",
    params:
        plan=plan_of_scores("ordering"),


use rule run_statistics as ordering_summary with:
    input:
        reads("ordering", "scores"),
    output:
        writes("ordering", "summary", "tests"),
    log:
        LOGS / "ordering/summary.log",
    localrule: True
    params:
        function=statistic("ordering", "summary"),


FIGURES |= {
    "ordering_cost": shown_by("ordering.presentation:cost", "summary"),
    "ordering_dependence": shown_by("ordering.presentation:dependence", "summary"),
}
TYPESET |= {
    "ordering_summary_table": shown_by("ordering.presentation:summary_table", "summary"),
}
