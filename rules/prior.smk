# The rest of the rotation paper: its prior's floors, its pretraining experiments and its theory.


rule prior:
    input:
        whole("prior"),
    localrule: True


# The oracle floors, the risk on stumps and the checks of the theory. None of them has a task.
use rule evaluate as probe with:
    output:
        RESULTS / "jobs/probes/{name}.parquet",
    log:
        LOGS / "probes/{name}.log",
    conda:
        ENVIRONMENT
    message:
        "Measure {wildcards.name}"


use rule collect_scores as prior_scores with:
    input:
        results_of("prior"),
    output:
        measured("prior"),
    log:
        LOGS / "prior/scores.log",
    params:
        plan=plan_of_scores("prior"),


use rule run_statistics as prior_statistics with:
    input:
        reads("prior", "scores", "entropies", "stump_losses", "experiments", "recipes", "curves"),
    output:
        writes(
            "prior",
            "summary",
            "snapshots",
            "at_published_loss",
            "floors",
            "stump_risk",
            "plateaus",
            "full_length",
            "sweep",
            "capacity",
        ),
    log:
        LOGS / "prior/statistics.log",
    localrule: True
    params:
        function=statistic("prior", "statistics"),


# The paper's pre-registered gates and hypotheses.
use rule run_statistics as prior_decisions with:
    input:
        reads("prior", "plateaus", "full_length", "summary"),
    output:
        writes("prior", "gates", "full_length_gates", "hypotheses"),
    log:
        LOGS / "prior/decisions.log",
    localrule: True
    params:
        function=statistic("prior", "decisions"),


# Each hypothesis again, for each pretraining seed alone.
use rule run_statistics as prior_seeds with:
    input:
        reads(
            "prior",
            "scores",
            "entropies",
            "stump_losses",
            "experiments",
            "recipes",
            "curves",
            "hypotheses",
        ),
    output:
        writes("prior", "seeds"),
    log:
        LOGS / "prior/seeds.log",
    localrule: True
    params:
        function=statistic("prior", "seeds"),


FIGURES |= {
    "prior_stump_risk": shown_by("prior.presentation:stump_risk", "stump_risk"),
    "prior_pretraining": shown_by(
        "prior.presentation:pretraining", "plateaus", "full_length", "curves", "floors"
    ),
    "prior_capacity": shown_by("prior.presentation:capacity", "capacity", "curves", "floors"),
    "prior_snapshots": shown_by("prior.presentation:snapshots", "snapshots"),
}
TYPESET |= {
    "prior_floors_table": shown_by("prior.presentation:floors_table", "floors"),
    "prior_sweep_table": shown_by("prior.presentation:sweep_table", "sweep"),
    "prior_decisions_table": shown_by("prior.presentation:decisions_table", "gates", "hypotheses"),
    "prior_theory_table": shown_by("prior.presentation:theory_table", "theory"),
}
