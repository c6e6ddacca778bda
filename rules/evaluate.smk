# One job for each task, model, seed and fold of draws and splits.

PREDICTIONS = RESULTS / "jobs/{study}/{task}/{model}/{name}.parquet"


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
        job=job_command,
    message:
        "Run {wildcards.model} on {wildcards.task} ({wildcards.study})"
    shell:
        "python3 -m tabsym.studies {params.job} 2>&1 | tee {log:q}"
