# Row orders for state-space PFNs: are some better, and can one remove the dependence?
#
# `evaluate` shuffles the context, batches the queries otherwise, and changes the canonical key.


rule ordering_scores:
    """Scores and changes in probability, for every ordering and split."""
    input:
        predictions=scored("ordering"),
        tables=planned("ordering", "download"),
        checkpoints=planned("ordering", "pretrain"),
    output:
        scores=RESULTS / "jobs/ordering/scores.parquet",
        datasets=RESULTS / "tables/ordering_datasets.parquet",
        models=RESULTS / "tables/ordering_models.parquet",
        recipes=RESULTS / "tables/ordering_recipes.parquet",
        curves=RESULTS / "tables/ordering_curves.parquet",
        not_run=RESULTS / "tables/ordering_not_run.parquet",
    log:
        LOGS / "ordering/scores.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_of(),
    params:
        job=collection("ordering"),
        splits=SETTINGS.sequence.splits,
        split=SETTINGS.sequence.split.plain(),
        canonical_keys=SETTINGS.ordering.keys,
    message:
        "Score the ordering study"
    shell:
        "{params.job} --log {log:q}"


rule ordering_summary:
    """Each ordering beside repeated context permutations."""
    input:
        scores=measured("jobs/ordering/scores.parquet"),
        models=measured("tables/ordering_models.parquet"),
    output:
        summary=OUT / "tables/ordering_summary.parquet",
    log:
        LOGS / "ordering/summary.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("ordering", "summary"),
    message:
        "Summarise the orderings"
    shell:
        "{params.job} --log {log:q}"


rule ordering_wilcoxon:
    """Wilcoxon signed-rank tests against a random order, with Holm's correction."""
    input:
        scores=measured("jobs/ordering/scores.parquet"),
        models=measured("tables/ordering_models.parquet"),
    output:
        tests=OUT / "tables/ordering_tests.parquet",
    log:
        LOGS / "ordering/wilcoxon.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("ordering", "wilcoxon"),
    message:
        "Wilcoxon tests of the ordering study"
    shell:
        "{params.job} --log {log:q}"


rule ordering_figures:
    """Figures, typeset tables and findings."""
    input:
        scores=measured("jobs/ordering/scores.parquet"),
        datasets=measured("tables/ordering_datasets.parquet"),
        models=measured("tables/ordering_models.parquet"),
        recipes=measured("tables/ordering_recipes.parquet"),
        curves=measured("tables/ordering_curves.parquet"),
        not_run=measured("tables/ordering_not_run.parquet"),
        summary=OUT / "tables/ordering_summary.parquet",
        tests=OUT / "tables/ordering_tests.parquet",
    output:
        figures("ordering_cost", "ordering_dependence"),
        typeset("ordering_summary_table"),
        OUT / "findings/ordering.txt",
    log:
        LOGS / "ordering/figures.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=drawing("ordering"),
        figures=RUN.figures.plain(),
    message:
        "Draw the ordering study"
    shell:
        "{params.job} --log {log:q}"
