# Measurements other than cells: timings, Bayes floors, the stump's Bayes risk, the theory.

PROBE = RESULTS / "jobs/probes/{name}.parquet"
TIMING = RESULTS / "jobs/timing/{name}.parquet"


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
        **resources_of(PROBE),
    params:
        job=job_command,
    message:
        "Measure {wildcards.name}"
    shell:
        "python3 -m tabsym.studies {params.job} 2>&1 | tee {log:q}"


rule time_network:
    output:
        TIMING,
    log:
        LOGS / "timing/{name}.log",
    conda:
        "../envs/tabsym.yaml"
    threads: timing_threads
    resources:
        **resources_of(TIMING),
    params:
        job=job_command,
    message:
        "Time {wildcards.name}"
    shell:
        "python3 -m tabsym.studies {params.job} 2>&1 | tee {log:q}"
