# The audit as a study: which model keeps which symmetry?


rule audit:
    input:
        whole("audit"),
    localrule: True


# One model on a sample of one task, under every symmetry.
use rule evaluate as audit_model with:
    output:
        RESULTS / "jobs/{study}/{task}/{model}/audit-{key}.parquet",
    log:
        LOGS / "{study}/{task}/{model}/audit-{key}.log",


use rule collect_scores as audit_scores with:
    input:
        results_of("audit"),
    output:
        measured("audit"),
    log:
        LOGS / "audit/scores.log",
    params:
        plan=plan_of_scores("audit"),


use rule run_statistics as audit_summary with:
    input:
        reads("audit", "verdicts"),
    output:
        writes("audit", "summary"),
    log:
        LOGS / "audit/summary.log",
    localrule: True
    params:
        function=statistic("audit", "summary"),


FIGURES |= {
    "audit_symmetry_map": shown_by("audit.presentation:symmetry_map", "summary"),
}
