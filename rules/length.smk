# Long contexts: do models that were pretrained on short ones get worse on them?
#
# `evaluate` fits each model to ever longer contexts, with the queries held fixed.


rule length_scores:
    """AUROC, time and memory of every pass."""
    input:
        predictions=scored("length"),
        passes=planned("length", "lengths"),
        tables=planned("length", "download"),
        checkpoints=planned("length", "pretrain"),
    output:
        scores=RESULTS / "jobs/length/scores.parquet",
        datasets=RESULTS / "tables/length_datasets.parquet",
        models=RESULTS / "tables/length_models.parquet",
        recipes=RESULTS / "tables/length_recipes.parquet",
        curves=RESULTS / "tables/length_curves.parquet",
        not_run=RESULTS / "tables/length_not_run.parquet",
        passes=RESULTS / "tables/length_passes.parquet",
    log:
        LOGS / "length/scores.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_of(),
    params:
        job=collection("length"),
        options=SETTINGS.length.options.plain(),
    message:
        "Score the length study"
    shell:
        "{params.job} --log {log:q}"


rule length_gains:
    """What the longest context adds to the state-space paper's 1,000 rows."""
    input:
        passes=measured("tables/length_passes.parquet"),
    output:
        summary=OUT / "tables/length_summary.parquet",
        gains=OUT / "tables/length_gains.parquet",
    log:
        LOGS / "length/gains.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("length", "gains"),
    message:
        "Compare long contexts with short ones"
    shell:
        "{params.job} --log {log:q}"


rule length_figures:
    """Figures, typeset tables and findings."""
    input:
        scores=measured("jobs/length/scores.parquet"),
        datasets=measured("tables/length_datasets.parquet"),
        models=measured("tables/length_models.parquet"),
        recipes=measured("tables/length_recipes.parquet"),
        curves=measured("tables/length_curves.parquet"),
        not_run=measured("tables/length_not_run.parquet"),
        passes=measured("tables/length_passes.parquet"),
        summary=OUT / "tables/length_summary.parquet",
        gains=OUT / "tables/length_gains.parquet",
    output:
        figures("length_curves"),
        typeset("length_gains_table"),
        OUT / "findings/length.txt",
    log:
        LOGS / "length/figures.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=drawing("length"),
        figures=RUN.figures.plain(),
    message:
        "Draw the length study"
    shell:
        "{params.job} --log {log:q}"
