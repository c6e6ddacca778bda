# The rotation paper's appendices: its prior, its pretraining experiments and its theory.
#
# `evaluate` rotates the tasks as the rotation study does, also for snapshots of the pretraining.
# `probe` measures the Bayes floors and the stump's Bayes risk, and checks the theory.


rule prior_scores:
    """The scores, the loss curves and what the probes measured."""
    input:
        predictions=scored("prior"),
        probes=planned("prior", "floors", "stump-risk", "theory"),
        tables=planned("prior", "download"),
        checkpoints=planned("prior", "pretrain"),
    output:
        scores=RESULTS / "jobs/prior/scores.parquet",
        datasets=RESULTS / "tables/prior_datasets.parquet",
        models=RESULTS / "tables/prior_models.parquet",
        recipes=RESULTS / "tables/prior_recipes.parquet",
        curves=RESULTS / "tables/prior_curves.parquet",
        not_run=RESULTS / "tables/prior_not_run.parquet",
        experiments=RESULTS / "tables/prior_experiments.parquet",
        entropies=RESULTS / "tables/prior_entropies.parquet",
        stump_losses=RESULTS / "tables/prior_stump_losses.parquet",
        theory=RESULTS / "tables/prior_theory.parquet",
    log:
        LOGS / "prior/scores.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_of(),
    params:
        job=collection("prior"),
        draws=SETTINGS.rotation.draws,
        seeds=SETTINGS.rotation.seeds,
        experiments=SETTINGS.prior.experiments.plain(),
        geometries=SETTINGS.prior.geometries,
        floors=SETTINGS.prior.floors.plain(),
        stump_risk=SETTINGS.prior.stump_risk.plain(),
        orbit=SETTINGS.prior.orbit.plain(),
    message:
        "Score the prior study"
    shell:
        "{params.job} --log {log:q}"


rule prior_statistics:
    """Floors, plateaus, the sweep of learning rates, and rotation_std along pretraining."""
    input:
        scores=measured("jobs/prior/scores.parquet"),
        recipes=measured("tables/prior_recipes.parquet"),
        curves=measured("tables/prior_curves.parquet"),
        experiments=measured("tables/prior_experiments.parquet"),
        entropies=measured("tables/prior_entropies.parquet"),
        stump_losses=measured("tables/prior_stump_losses.parquet"),
    output:
        summary=OUT / "tables/prior_summary.parquet",
        snapshots=OUT / "tables/prior_snapshots.parquet",
        floors=OUT / "tables/prior_floors.parquet",
        stump_risk=OUT / "tables/prior_stump_risk.parquet",
        plateaus=OUT / "tables/prior_plateaus.parquet",
        full_length=OUT / "tables/prior_full_length.parquet",
        sweep=OUT / "tables/prior_sweep.parquet",
        capacity=OUT / "tables/prior_capacity.parquet",
    log:
        LOGS / "prior/statistics.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("prior", "statistics"),
    message:
        "Summarise the pretraining experiments"
    shell:
        "{params.job} --log {log:q}"


rule prior_decisions:
    """The paper's pre-registered gates P1 to P3 and hypotheses H1 to H3."""
    input:
        summary=OUT / "tables/prior_summary.parquet",
        plateaus=OUT / "tables/prior_plateaus.parquet",
        full_length=OUT / "tables/prior_full_length.parquet",
    output:
        gates=OUT / "tables/prior_gates.parquet",
        full_length_gates=OUT / "tables/prior_full_length_gates.parquet",
        hypotheses=OUT / "tables/prior_hypotheses.parquet",
    log:
        LOGS / "prior/decisions.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("prior", "decisions"),
    message:
        "Decide the pre-registered gates and hypotheses"
    shell:
        "{params.job} --log {log:q}"


rule prior_seeds:
    """Whether each headline finding holds in each pretraining seed alone."""
    input:
        scores=measured("jobs/prior/scores.parquet"),
        recipes=measured("tables/prior_recipes.parquet"),
        curves=measured("tables/prior_curves.parquet"),
        experiments=measured("tables/prior_experiments.parquet"),
        entropies=measured("tables/prior_entropies.parquet"),
        stump_losses=measured("tables/prior_stump_losses.parquet"),
        hypotheses=OUT / "tables/prior_hypotheses.parquet",
    output:
        seeds=OUT / "tables/prior_seeds.parquet",
    log:
        LOGS / "prior/seeds.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=statistics("prior", "seeds"),
        pretraining_seeds=SETTINGS.pretraining_seeds,
    message:
        "Check the prior study seed by seed"
    shell:
        "{params.job} --log {log:q}"


rule prior_figures:
    """Figures, typeset tables and findings."""
    input:
        scores=measured("jobs/prior/scores.parquet"),
        datasets=measured("tables/prior_datasets.parquet"),
        models=measured("tables/prior_models.parquet"),
        recipes=measured("tables/prior_recipes.parquet"),
        curves=measured("tables/prior_curves.parquet"),
        not_run=measured("tables/prior_not_run.parquet"),
        experiments=measured("tables/prior_experiments.parquet"),
        entropies=measured("tables/prior_entropies.parquet"),
        stump_losses=measured("tables/prior_stump_losses.parquet"),
        theory=measured("tables/prior_theory.parquet"),
        summary=OUT / "tables/prior_summary.parquet",
        snapshots=OUT / "tables/prior_snapshots.parquet",
        floors=OUT / "tables/prior_floors.parquet",
        stump_risk=OUT / "tables/prior_stump_risk.parquet",
        plateaus=OUT / "tables/prior_plateaus.parquet",
        full_length=OUT / "tables/prior_full_length.parquet",
        sweep=OUT / "tables/prior_sweep.parquet",
        capacity=OUT / "tables/prior_capacity.parquet",
        gates=OUT / "tables/prior_gates.parquet",
        full_length_gates=OUT / "tables/prior_full_length_gates.parquet",
        hypotheses=OUT / "tables/prior_hypotheses.parquet",
        seeds=OUT / "tables/prior_seeds.parquet",
    output:
        figures("prior_stump_risk", "prior_pretraining", "prior_capacity", "prior_snapshots"),
        typeset(
            "prior_floors_table",
            "prior_sweep_table",
            "prior_decisions_table",
            "prior_theory_table",
        ),
        OUT / "findings/prior.txt",
    log:
        LOGS / "prior/figures.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=drawing("prior"),
        figures=RUN.figures.plain(),
    message:
        "Draw the prior study"
    shell:
        "{params.job} --log {log:q}"
