# The state-space paper: Transformer, Mamba and Hydra PFNs over many splits of each task.
#
# `evaluate` runs each model in a single pass, and some with repeated context permutations (RCP).

TIMING = RESULTS / "jobs/timing/{name}.parquet"


use rule probe as time_network with:
    input:
        [],
    output:
        TIMING,
    log:
        LOGS / "timing/{name}.log",
    threads: every_core_or(SETTINGS.sequence.timing.threads)
    resources:
        **resources_of(TIMING),
    params:
        job=planned_job,
        timing=SETTINGS.sequence.timing.plain(),
    message:
        "Time {wildcards.name}"


rule sequence_scores:
    """AUC, accuracy and the divergence between two shuffles, for every split."""
    input:
        predictions=scored("sequence"),
        timings=planned("sequence", "time"),
        tables=planned("sequence", "download"),
        checkpoints=planned("sequence", "pretrain"),
    output:
        scores=RESULTS / "jobs/sequence/scores.parquet",
        datasets=RESULTS / "tables/sequence_datasets.parquet",
        models=RESULTS / "tables/sequence_models.parquet",
        recipes=RESULTS / "tables/sequence_recipes.parquet",
        curves=RESULTS / "tables/sequence_curves.parquet",
        not_run=RESULTS / "tables/sequence_not_run.parquet",
        timings=RESULTS / "tables/timings.parquet",
    log:
        LOGS / "sequence/scores.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_of(),
    params:
        job=collection("sequence"),
        splits=SETTINGS.sequence.splits,
        split=SETTINGS.sequence.split.plain(),
        rcp_models=SETTINGS.sequence.rcp_models,
        rcp_members=SETTINGS.sequence.rcp_members,
    message:
        "Score the sequence study"
    shell:
        "{params.job} --log {log:q}"


rule sequence_means:
    """Means and ranks over splits and tasks, the curves of RCP, and speed."""
    input:
        scores=measured("jobs/sequence/scores.parquet"),
        timings=measured("tables/timings.parquet"),
    output:
        summary=OUT / "tables/sequence_summary.parquet",
        seed_summary=OUT / "tables/sequence_seed_summary.parquet",
        means=OUT / "tables/sequence_means.parquet",
        rcp=OUT / "tables/sequence_rcp.parquet",
        rcp_tasks=OUT / "tables/sequence_rcp_tasks.parquet",
        speed=OUT / "tables/sequence_speed.parquet",
    log:
        LOGS / "sequence/means.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("sequence", "means"),
    message:
        "Average the sequence study over splits and tasks"
    shell:
        "{params.job} --log {log:q}"


rule sequence_wilcoxon:
    """Wilcoxon signed-rank tests across tasks, with Holm's correction."""
    input:
        summary=OUT / "tables/sequence_summary.parquet",
    output:
        tests=OUT / "tables/sequence_tests.parquet",
        paired=OUT / "tables/sequence_paired.parquet",
    log:
        LOGS / "sequence/wilcoxon.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("sequence", "wilcoxon"),
    message:
        "Wilcoxon tests of the sequence study"
    shell:
        "{params.job} --log {log:q}"


rule sequence_seeds:
    """Whether each headline finding holds in each pretraining seed alone."""
    input:
        scores=measured("jobs/sequence/scores.parquet"),
        timings=measured("tables/timings.parquet"),
        tests=OUT / "tables/sequence_tests.parquet",
    output:
        seeds=OUT / "tables/sequence_seeds.parquet",
    log:
        LOGS / "sequence/seeds.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("sequence", "seeds"),
        pretraining_seeds=SETTINGS.pretraining_seeds,
    message:
        "Check the sequence study seed by seed"
    shell:
        "{params.job} --log {log:q}"


rule sequence_figures:
    """Figures, typeset tables and findings."""
    input:
        scores=measured("jobs/sequence/scores.parquet"),
        datasets=measured("tables/sequence_datasets.parquet"),
        models=measured("tables/sequence_models.parquet"),
        recipes=measured("tables/sequence_recipes.parquet"),
        curves=measured("tables/sequence_curves.parquet"),
        not_run=measured("tables/sequence_not_run.parquet"),
        timings=measured("tables/timings.parquet"),
        summary=OUT / "tables/sequence_summary.parquet",
        seed_summary=OUT / "tables/sequence_seed_summary.parquet",
        means=OUT / "tables/sequence_means.parquet",
        rcp=OUT / "tables/sequence_rcp.parquet",
        rcp_tasks=OUT / "tables/sequence_rcp_tasks.parquet",
        speed=OUT / "tables/sequence_speed.parquet",
        tests=OUT / "tables/sequence_tests.parquet",
        paired=OUT / "tables/sequence_paired.parquet",
        seeds=OUT / "tables/sequence_seeds.parquet",
    output:
        figures(
            "sequence_timing",
            "sequence_differences",
            "sequence_permutations",
            "sequence_divergence",
            "sequence_ranks",
            "sequence_pretraining",
        ),
        typeset(
            "sequence_auroc_table",
            "sequence_accuracy_table",
            "sequence_means_table",
            "sequence_datasets_table",
            "sequence_paired_table",
        ),
        OUT / "findings/sequence.txt",
    log:
        LOGS / "sequence/figures.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=drawing("sequence"),
        figures=RUN.figures.plain(),
    message:
        "Draw the sequence study"
    shell:
        "{params.job} --log {log:q}"
