# Fit and predict: one job for each task, model, seed and group of draws and splits.

PREDICTIONS = RESULTS / "jobs/{study}/{task}/{model}/{name}.parquet"
# A measurement of no one task, such as a Bayes floor.
PROBE = RESULTS / "jobs/probes/{name}.parquet"
TIMING = RESULTS / "jobs/timing/{name}.parquet"


rule evaluate:
    input:
        inputs_of(PREDICTIONS),
    output:
        PREDICTIONS,
    log:
        LOGS / "{study}/{task}/{model}/{name}.log",
    conda:
        environment_of
    threads: 1
    resources:
        **resources_of(PREDICTIONS),
    params:
        job=planned_job,
    message:
        "Run {wildcards.model} on {wildcards.task} ({wildcards.study})"
    shell:
        "{params.job} --log {log:q}"


rule probe:
    input:
        inputs_of(PROBE),
    output:
        PROBE,
    log:
        LOGS / "probes/{name}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of(PROBE),
    params:
        job=planned_job,
    message:
        "Measure {wildcards.name}"
    shell:
        "{params.job} --log {log:q}"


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
    message:
        "Time {wildcards.name}"
