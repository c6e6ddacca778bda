# With cached=true: statistics, figures and the report, from a folder's tables alone.


rule redraw:
    output:
        temp(touch(RUN.marker("{study}"))),
    log:
        LOGS / "redraw_{study}.log",
    wildcard_constraints:
        study="|".join(RUN.studies),
    localrule: True
    conda:
        "../envs/tabsym.yaml"
    params:
        job=lambda wildcards: command(RUN.analyse(wildcards.study)),
    message:
        "Redraw the {wildcards.study} study"
    shell:
        "python3 -m tabsym.studies {params.job} 2>&1 | tee {log:q}"


use rule redraw as write_report with:
    input:
        lambda wildcards: [RUN.marker(study) for study in RUN.studies_of(targets())],
    output:
        temp(touch(RUN.marker("report"))),
    log:
        LOGS / "report.log",
    localrule: True
    params:
        job=lambda wildcards: command(RUN.report),
    message:
        "Judge the papers' claims and write the report"
