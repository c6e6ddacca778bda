# Measurements other than cells: timings, Bayes floors, the stump's Bayes risk, the theory.

PROBE = RESULTS / "jobs/probes/{name}.parquet"


rule probe:
    input:
        inputs_of(PROBE),
    output:
        PROBE,
    log:
        LOGS / "probes/{name}.log",
    conda:
        "../envs/tabsym.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        job=job_command,
    message:
        "Measure {wildcards.name}"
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
