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
