"""From predictions to scores, statistics, figures and findings."""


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


for study in RUN.selections:

    rule:
        name:
            f"tabulate_{study}"
        input:
            planned(for_study(RUN.scores, study)),
        output:
            *RUN.layout(study).measured.values(),
        log:
            LOGS / study / "tabulate.log",
        conda:
            "../envs/tabsym.yaml"
        threads: 1
        resources:
            mem_mb=2000,
            runtime=15,
        params:
            job=study_command(RUN.tabulate, study),
        shell:
            "python3 -m tabsym.studies {params.job} 2>&1 | tee {log:q}"

    rule:
        name:
            f"analyse_{study}"
        input:
            planned(for_study(RUN.scores, study)),
            *RUN.layout(study).measured.values(),
        output:
            *RUN.layout(study).derived.values(),
        log:
            LOGS / study / "analyse.log",
        conda:
            "../envs/tabsym.yaml"
        threads: 1
        resources:
            mem_mb=2000,
            runtime=15,
        params:
            job=study_command(RUN.analyse, study),
        shell:
            "python3 -m tabsym.studies {params.job} 2>&1 | tee {log:q}"

    rule:
        name:
            f"draw_{study}"
        input:
            *RUN.draw(study).inputs,
        output:
            *RUN.layout(study).drawn,
        log:
            LOGS / study / "draw.log",
        conda:
            "../envs/tabsym.yaml"
        threads: 1
        resources:
            mem_mb=2000,
            runtime=15,
        params:
            job=study_command(RUN.draw, study),
        shell:
            "python3 -m tabsym.studies {params.job} 2>&1 | tee {log:q}"
