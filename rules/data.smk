# Tables and third-party weights. These run first, so that a missing network shows at once.


localrules:
    download_table,
    fetch_weights,


rule download_table:
    output:
        RESULTS / "data/{name}.parquet",
    log:
        LOGS / "download/{name}.log",
    priority: 20
    conda:
        ENVIRONMENT
    threads: 1
    params:
        job=planned_job,
    message:
        "Get {wildcards.name}"
    shell:
        "{params.job} --log {log:q}"


use rule download_table as fetch_weights with:
    output:
        RESULTS / "weights/{name}",
    log:
        LOGS / "download/{name}.log",
    priority: 30
