# Which model keeps which symmetry?
#
# `evaluate` runs `tabsym.audit` for each model, on a sample of each task.


rule audit_scores:
    """The verdict of each audit on each symmetry."""
    input:
        predictions=scored("audit"),
        audits=planned("audit", "audit"),
        tables=planned("audit", "download"),
        checkpoints=planned("audit", "pretrain"),
    output:
        scores=RESULTS / "jobs/audit/scores.parquet",
        datasets=RESULTS / "tables/audit_datasets.parquet",
        models=RESULTS / "tables/audit_models.parquet",
        recipes=RESULTS / "tables/audit_recipes.parquet",
        curves=RESULTS / "tables/audit_curves.parquet",
        not_run=RESULTS / "tables/audit_not_run.parquet",
        verdicts=RESULTS / "tables/audit_verdicts.parquet",
    log:
        LOGS / "audit/scores.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_of(),
    params:
        job=collection("audit"),
        options=SETTINGS.audit.options.plain(),
    message:
        "Score the audit study"
    shell:
        "{params.job} --log {log:q}"


rule audit_summary:
    """The worst verdict on any task."""
    input:
        verdicts=measured("tables/audit_verdicts.parquet"),
    output:
        summary=OUT / "tables/audit_summary.parquet",
    log:
        LOGS / "audit/summary.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("audit", "summary"),
    message:
        "Gather the audits' verdicts"
    shell:
        "{params.job} --log {log:q}"


rule audit_figures:
    """Figures, typeset tables and findings."""
    input:
        scores=measured("jobs/audit/scores.parquet"),
        datasets=measured("tables/audit_datasets.parquet"),
        models=measured("tables/audit_models.parquet"),
        recipes=measured("tables/audit_recipes.parquet"),
        curves=measured("tables/audit_curves.parquet"),
        not_run=measured("tables/audit_not_run.parquet"),
        verdicts=measured("tables/audit_verdicts.parquet"),
        summary=OUT / "tables/audit_summary.parquet",
    output:
        figures("audit_symmetry_map"),
        OUT / "findings/audit.txt",
    log:
        LOGS / "audit/figures.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=drawing("audit"),
        figures=RUN.figures.plain(),
    message:
        "Draw the audit study"
    shell:
        "{params.job} --log {log:q}"
