# From predictions to scores, statistics, figures, findings and the report.

SCORES = RESULTS / "jobs/{study}/scores-{name}.parquet"


rule collect:
    input:
        explained(lambda wildcards: RUN.computed(wildcards.study)),
    output:
        SCORES,
    log:
        LOGS / "{study}/collect-{name}.log",
    conda:
        "../envs/tabsym.yaml"
    threads: 1
    resources:
        **resources_of(),
    params:
        job=lambda wildcards: command(RUN.collect(wildcards.study)),
    message:
        "Collect the {wildcards.study} study"
    shell:
        "python3 -m tabsym.studies {params.job} 2>&1 | tee {log:q}"


# The rest take seconds, which is less than a cluster's queue does.
use rule collect as merge_scores with:
    input:
        explained(wanted_scores),
    output:
        RUN.merged_scores,
    log:
        LOGS / "merge_scores.log",
    localrule: True
    params:
        job=lambda wildcards: command(RUN.merge_scores),
    message:
        "Merge the scores"


use rule merge_scores as write_report with:
    input:
        explained(wanted_figures),
    output:
        shown(RUN.report.outputs, "ledger"),
    log:
        LOGS / "report.log",
    localrule: True
    params:
        job=lambda wildcards: command(RUN.report),
    message:
        "Judge the papers' claims and write the report"


use rule merge_scores as reference with:
    input:
        explained(lambda _: RUN.for_reference()),
    output:
        RUN.copy_reference.output,
    log:
        LOGS / "reference.log",
    localrule: True
    params:
        job=lambda wildcards: command(RUN.copy_reference),
    message:
        "Copy the reference results"


# The outputs differ by study, so each study has rules of its own.
for study in RUN.studies:
    for step, job_of, outputs in (
        ("tabulate", RUN.tabulate, RUN.measured(study)),
        ("analyse", RUN.analyse, RUN.analysed(study)),
    ):

        rule:
            name:
                f"{step}_{study}"
            input:
                inputs_of_step(job_of, study),
            output:
                shown(outputs, study),
            log:
                LOGS / study / f"{step}.log",
            localrule: True
            conda:
                "../envs/tabsym.yaml"
            params:
                job=command_of(job_of, study),
            message:
                f"{step.capitalize()} the {study} study"
            shell:
                "python3 -m tabsym.studies {params.job} 2>&1 | tee {log:q}"
