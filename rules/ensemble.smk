# The rotation paper's conjecture: is it the ensemble that keeps rotation_std small?
#
# `evaluate` rotates each task with one part of the ensemble on at a time: permutation, sign flips
# or preprocessing.


rule ensemble_scores:
    """AUROC for every rotation, arm and number of members."""
    input:
        predictions=scored("ensemble"),
        arms=planned("ensemble", "arms"),
        tables=planned("ensemble", "download"),
        checkpoints=planned("ensemble", "pretrain"),
    output:
        scores=RESULTS / "jobs/ensemble/scores.parquet",
        datasets=RESULTS / "tables/ensemble_datasets.parquet",
        models=RESULTS / "tables/ensemble_models.parquet",
        recipes=RESULTS / "tables/ensemble_recipes.parquet",
        curves=RESULTS / "tables/ensemble_curves.parquet",
        not_run=RESULTS / "tables/ensemble_not_run.parquet",
        arms=RESULTS / "tables/ensemble_arms.parquet",
    log:
        LOGS / "ensemble/scores.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_of(),
    params:
        job=collection("ensemble"),
        options=SETTINGS.ensemble.options.plain(),
    message:
        "Score the ensemble study"
    shell:
        "{params.job} --log {log:q}"


rule ensemble_summary:
    """rotation_std and the AUROC lost to rotation, against the number of members."""
    input:
        arms=measured("tables/ensemble_arms.parquet"),
    output:
        summary=OUT / "tables/ensemble_summary.parquet",
        over_tasks=OUT / "tables/ensemble_over_tasks.parquet",
        seed_summary=OUT / "tables/ensemble_seed_summary.parquet",
    log:
        LOGS / "ensemble/summary.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("ensemble", "summary"),
    message:
        "Summarise the ensembles"
    shell:
        "{params.job} --log {log:q}"


rule ensemble_wilcoxon:
    """Wilcoxon signed-rank tests against one plain pass, with Holm's correction."""
    input:
        summary=OUT / "tables/ensemble_summary.parquet",
    output:
        tests=OUT / "tables/ensemble_tests.parquet",
    log:
        LOGS / "ensemble/wilcoxon.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("ensemble", "wilcoxon"),
    message:
        "Wilcoxon tests of the ensemble study"
    shell:
        "{params.job} --log {log:q}"


rule ensemble_architectures:
    """The models against each other, with one plain pass each."""
    input:
        summary=OUT / "tables/ensemble_summary.parquet",
    output:
        architectures=OUT / "tables/ensemble_architectures.parquet",
    log:
        LOGS / "ensemble/architectures.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("ensemble", "architectures"),
    message:
        "Compare the architectures without their ensembles"
    shell:
        "{params.job} --log {log:q}"


rule ensemble_seeds:
    """Whether the finding holds in each pretraining seed alone."""
    input:
        arms=measured("tables/ensemble_arms.parquet"),
        tests=OUT / "tables/ensemble_tests.parquet",
    output:
        seeds=OUT / "tables/ensemble_seeds.parquet",
    log:
        LOGS / "ensemble/seeds.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("ensemble", "seeds"),
    message:
        "Check the ensemble study seed by seed"
    shell:
        "{params.job} --log {log:q}"


rule ensemble_figures:
    """Figures, typeset tables and findings."""
    input:
        scores=measured("jobs/ensemble/scores.parquet"),
        datasets=measured("tables/ensemble_datasets.parquet"),
        models=measured("tables/ensemble_models.parquet"),
        recipes=measured("tables/ensemble_recipes.parquet"),
        curves=measured("tables/ensemble_curves.parquet"),
        not_run=measured("tables/ensemble_not_run.parquet"),
        arms=measured("tables/ensemble_arms.parquet"),
        summary=OUT / "tables/ensemble_summary.parquet",
        over_tasks=OUT / "tables/ensemble_over_tasks.parquet",
        seed_summary=OUT / "tables/ensemble_seed_summary.parquet",
        tests=OUT / "tables/ensemble_tests.parquet",
        architectures=OUT / "tables/ensemble_architectures.parquet",
        seeds=OUT / "tables/ensemble_seeds.parquet",
    output:
        figures("ensemble_members"),
        OUT / "findings/ensemble.txt",
    log:
        LOGS / "ensemble/figures.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=drawing("ensemble"),
        figures=RUN.figures.plain(),
    message:
        "Draw the ensemble study"
    shell:
        "{params.job} --log {log:q}"
