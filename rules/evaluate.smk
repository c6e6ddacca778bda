# One job for each task, model, seed and fold of draws and splits; one for each timed network.

PREDICTIONS = RESULTS / "jobs/{study}/{task}/{model}/{name}.parquet"


rule evaluate:
    input:
        inputs_of(PREDICTIONS),
    output:
        PREDICTIONS,
    log:
        LOGS / "{study}/{task}/{model}/{name}.log",
    conda:
        "../envs/tabsym.yaml"
    threads: 1
    resources:
        gpu=lambda wildcards: int(wildcards.model in RUN.settings.gpu_models),
        mem_mb=4000,
        runtime=120,
    params:
        job=job_command,
    message:
        "Evaluate {wildcards.model} on {wildcards.task}"
    shell:
        "python3 -m tabsym.studies {params.job} 2>&1 | tee {log:q}"


rule time_network:
    output:
        RESULTS / "jobs/timing/{name}.parquet",
    log:
        LOGS / "timing/{name}.log",
    conda:
        "../envs/tabsym.yaml"
    # Claims every core, so that no other job disturbs the clock.
    threads: workflow.cores
    resources:
        gpu=1,
        mem_mb=RUN.settings.sequence.timing.max_memory_mb + 1000,
        runtime=60,
    params:
        job=job_command,
    message:
        "Time {wildcards.name}"
    shell:
        "python3 -m tabsym.studies {params.job} 2>&1 | tee {log:q}"
