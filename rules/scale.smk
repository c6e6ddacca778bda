# A third control for the rotation paper: raw columns, and z-scores times a factor.


rule scale:
    input:
        whole("scale"),
    localrule: True


use rule collect_scores as scale_scores with:
    input:
        results_of("scale"),
    output:
        measured("scale"),
    log:
        LOGS / "scale/scores.log",
    params:
        plan=plan_of_scores("scale"),


use rule run_statistics as rotation_scale_control with:
    input:
        reads("scale", "scores"),
    output:
        writes("scale", "summary", "medians", "separation"),
    log:
        LOGS / "scale/control.log",
    localrule: True
    params:
        function=statistic("scale", "control"),


use rule run_statistics as scale_wilcoxon with:
    input:
        reads("scale", "summary"),
    output:
        writes("scale", "tests"),
    log:
        LOGS / "scale/wilcoxon.log",
    localrule: True
    params:
        function=statistic("scale", "wilcoxon"),


TYPESET |= {
    "scale_medians_table": shown_by("scale.presentation:medians_table", "medians"),
}
