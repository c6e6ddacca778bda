# The rotation study again, on new tables, with hypotheses that were fixed beforehand.


rule confirmatory:
    input:
        whole("confirmatory"),
    localrule: True


use rule collect_scores as confirmatory_scores with:
    input:
        results_of("confirmatory"),
    output:
        measured("confirmatory"),
    log:
        LOGS / "confirmatory/scores.log",
    params:
        plan=plan_of_scores("confirmatory"),


use rule run_statistics as confirmatory_controls with:
    input:
        reads("confirmatory", "scores"),
    output:
        writes("confirmatory", "summary", "ratios"),
    log:
        LOGS / "confirmatory/controls.log",
    localrule: True
    params:
        function=statistic("confirmatory", "controls"),


use rule run_statistics as confirmatory_wilcoxon with:
    input:
        reads("confirmatory", "ratios"),
    output:
        writes("confirmatory", "tests"),
    log:
        LOGS / "confirmatory/wilcoxon.log",
    localrule: True
    params:
        function=statistic("confirmatory", "wilcoxon"),


FIGURES |= {
    "confirmatory_ratios": shown_by("confirmatory.presentation:ratios", "ratios"),
}
TYPESET |= {
    "confirmatory_std_table": shown_by("confirmatory.presentation:std_table", "summary"),
    "confirmatory_controls_table": shown_by("confirmatory.presentation:controls_table", "summary"),
}
