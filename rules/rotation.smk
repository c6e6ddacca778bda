# The rotation paper: how much does AUROC vary when the features are rotated?
#
# `evaluate` runs each model under three protocols:
#   coupled           the paper's: each rotation comes with new sub-contexts
#   fixed_subcontext  the fixed-subcontext control: rotation alone
#   zero_rotation     the zero-rotation control: new sub-contexts or a new seed alone


rule rotation_scores:
    """AUROC and the change in probability, for every rotation and protocol."""
    input:
        predictions=scored("rotation"),
        tables=planned("rotation", "download"),
        checkpoints=planned("rotation", "pretrain"),
    output:
        scores=RESULTS / "jobs/rotation/scores.parquet",
        datasets=RESULTS / "tables/rotation_datasets.parquet",
        models=RESULTS / "tables/rotation_models.parquet",
        recipes=RESULTS / "tables/rotation_recipes.parquet",
        curves=RESULTS / "tables/rotation_curves.parquet",
        not_run=RESULTS / "tables/rotation_not_run.parquet",
    log:
        LOGS / "rotation/scores.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_of(),
    params:
        job=collection("rotation"),
        draws=SETTINGS.rotation.draws,
        seeds=SETTINGS.rotation.seeds,
        crossed_seeds=SETTINGS.rotation.crossed_seeds,
        subcontext_seed=SETTINGS.rotation.subcontext_seed,
        sweep=SETTINGS.rotation.sweep,
        split=SETTINGS.rotation.split.plain(),
    message:
        "Score the rotation study"
    shell:
        "{params.job} --log {log:q}"


rule rotation_controls:
    """rotation_std under the paper's protocol, and
    under the fixed_subcontext and zero_rotation controls."""
    input:
        scores=measured("jobs/rotation/scores.parquet"),
    output:
        summary=OUT / "tables/rotation_summary.parquet",
        seed_summary=OUT / "tables/rotation_seed_summary.parquet",
        medians=OUT / "tables/rotation_medians.parquet",
        variance=OUT / "tables/rotation_variance.parquet",
        separation=OUT / "tables/rotation_separation.parquet",
        invariance=OUT / "tables/rotation_invariance.parquet",
    log:
        LOGS / "rotation/controls.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("rotation", "controls"),
    message:
        "Set rotation_std against the fixed-subcontext and zero-rotation controls"
    shell:
        "{params.job} --log {log:q}"


rule rotation_wilcoxon:
    """Wilcoxon signed-rank tests across tasks, with Holm's correction."""
    input:
        summary=OUT / "tables/rotation_summary.parquet",
    output:
        tests=OUT / "tables/rotation_tests.parquet",
        full_length=OUT / "tables/rotation_full_length.parquet",
        paired=OUT / "tables/rotation_paired.parquet",
    log:
        LOGS / "rotation/wilcoxon.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("rotation", "wilcoxon"),
    message:
        "Wilcoxon tests of the rotation study"
    shell:
        "{params.job} --log {log:q}"


rule rotation_seeds:
    """Whether each headline finding holds in each pretraining seed alone."""
    input:
        scores=measured("jobs/rotation/scores.parquet"),
        separation=OUT / "tables/rotation_separation.parquet",
        variance=OUT / "tables/rotation_variance.parquet",
        invariance=OUT / "tables/rotation_invariance.parquet",
        tests=OUT / "tables/rotation_tests.parquet",
    output:
        seeds=OUT / "tables/rotation_seeds.parquet",
    log:
        LOGS / "rotation/seeds.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("rotation", "seeds"),
        pretraining_seeds=SETTINGS.pretraining_seeds,
    message:
        "Check the rotation study seed by seed"
    shell:
        "{params.job} --log {log:q}"


rule rotation_figures:
    """Figures, typeset tables and findings."""
    input:
        scores=measured("jobs/rotation/scores.parquet"),
        datasets=measured("tables/rotation_datasets.parquet"),
        models=measured("tables/rotation_models.parquet"),
        recipes=measured("tables/rotation_recipes.parquet"),
        curves=measured("tables/rotation_curves.parquet"),
        not_run=measured("tables/rotation_not_run.parquet"),
        summary=OUT / "tables/rotation_summary.parquet",
        seed_summary=OUT / "tables/rotation_seed_summary.parquet",
        medians=OUT / "tables/rotation_medians.parquet",
        variance=OUT / "tables/rotation_variance.parquet",
        separation=OUT / "tables/rotation_separation.parquet",
        invariance=OUT / "tables/rotation_invariance.parquet",
        tests=OUT / "tables/rotation_tests.parquet",
        full_length=OUT / "tables/rotation_full_length.parquet",
        paired=OUT / "tables/rotation_paired.parquet",
        seeds=OUT / "tables/rotation_seeds.parquet",
    output:
        figures(
            "rotation_std",
            "rotation_controls",
            "rotation_variance_split",
            "rotation_sweep",
            "rotation_drop",
            "rotation_invariance",
            "rotation_pretraining",
        ),
        typeset(
            "rotation_std_table",
            "rotation_controls_table",
            "rotation_medians_table",
            "rotation_paired_table",
        ),
        OUT / "findings/rotation.txt",
    log:
        LOGS / "rotation/figures.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=drawing("rotation"),
        figures=RUN.figures.plain(),
    message:
        "Draw the rotation study"
    shell:
        "{params.job} --log {log:q}"
