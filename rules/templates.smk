# What the studies' rules have in common. Each of those names its own inputs and outputs, and
# `localrule`, which Snakemake does not inherit.


rule collect_scores:
    log:
        LOGS / "scores.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_of(lambda wildcards: None),
    params:
        tabsym=job_command,
    message:
        "Collect {output[0]}"
    shell:
        "{params.tabsym} collect --output {output:q} --plan {params.plan:q} --log {log:q}"


rule run_statistics:
    log:
        LOGS / "statistics.log",
    conda:
        ENVIRONMENT
    params:
        tabsym=job_command,
    message:
        "Compute {params.function[1]}"
    shell:
        "{params.tabsym} statistics {params.function:q} --input {input:q} --output {output:q} --log {log:q}"
