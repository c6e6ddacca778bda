# From predictions to scores, statistics, figures and findings.


localrules:
    merge_scores,


rule collect:
    input:
        planned(lambda wildcards: RUN.computed(wildcards.study)),
    output:
        RESULTS / "jobs/{study}/scores-{name}.parquet",
    log:
        LOGS / "{study}/collect-{name}.log",
    conda:
        "../envs/tabsym.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=lambda wildcards: command(RUN.collect(wildcards.study)),
    message:
        "Collect {output}"
    shell:
        "python3 -m tabsym.studies {params.job} 2>&1 | tee {log:q}"


use rule collect as merge_scores with:
    input:
        planned(wanted_scores),
    output:
        RUN.merged_scores,
    log:
        LOGS / "merge_scores.log",
    params:
        job=lambda wildcards: command(RUN.merge_scores),


# Tabulate, analyse and draw. Their outputs differ by study, so each study has rules of its own.
for study, step, outputs in RUN.summary_steps():

    rule:
        name:
            f"{step}_{study}"
        input:
            summary_inputs(study, step),
        output:
            outputs,
        log:
            LOGS / study / f"{step}.log",
        conda:
            "../envs/tabsym.yaml"
        threads: 1
        resources:
            mem_mb=2000,
            runtime=15,
        params:
            job=summary_command(study, step),
        message:
            f"{step.capitalize()} the {study} study"
        shell:
            "python3 -m tabsym.studies {params.job} 2>&1 | tee {log:q}"


use rule collect as ledger with:
    input:
        planned(wanted_statistics),
    output:
        RUN.ledger.outputs,
    log:
        LOGS / "ledger.log",
    params:
        job=lambda wildcards: command(RUN.ledger),
    message:
        "Judge the papers' claims"
