# Tables and third-party weights. These run first, so that a missing network shows at once.


rule download:
    input:
        written_by("download", "fetch_weights", closing=f"Tables: {RESULTS / 'data'}"),
    localrule: True


rule download_table:
    output:
        RESULTS / "data/{name}.parquet",
    log:
        LOGS / "download/{name}.log",
    priority: 20
    localrule: True
    conda:
        ENVIRONMENT
    params:
        tabsym=job_command,
        plan=plan_file,
    message:
        "Get {wildcards.name}"
    shell:
        "{params.tabsym} download --output {output:q} --plan {params.plan:q} --log {log:q}"


use rule download_table as fetch_weights with:
    output:
        RESULTS / "weights/{name}",
    log:
        LOGS / "download/{name}.log",
    priority: 30
    localrule: True


checkpoint compare_tables:
    """Only the downloaded tables tell which scores can be borrowed from `baselines`."""
    input:
        lambda wildcards: list(RUN.plan(wildcards.study).tables.values()),
    output:
        touch(stamps.comparison("{study}")),
    localrule: True
    message:
        "Compare the tables of the {wildcards.study} study with the baselines'"
