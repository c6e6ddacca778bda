# The figures and typeset tables that the other rule files list, the findings, and the report.


rule figures:
    input:
        whole(*RUN.studies),
    localrule: True


use rule figures as report


rule record_settings:
    """Rules depend on a setting through this file, which is written again when it changes."""
    input:
        if_settings_changed,
    output:
        OUT / "settings/{part,statistics|figures|report}.json",
    log:
        LOGS / "settings/{part}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        text=settings_text,
    message:
        "Record the settings of the {wildcards.part}"
    shell:
        "printf %s {params.text:q} >{output:q} 2>{log:q}"


rule draw_figure:
    input:
        inputs_of(FIGURES),
    output:
        OUT / "figures/{name}.pdf",
        report(OUT / "figures/{name}.png", caption="figure.rst", labels={"figure": "{name}"}),
    log:
        LOGS / "figures/{name}.log",
    wildcard_constraints:
        name=one_of(FIGURES),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        tabsym=job_command,
        function=words_of(FIGURES),
        caption=caption,
    message:
        "Draw {wildcards.name}"
    shell:
        "{params.tabsym} figure {params.function:q} --input {input:q} --output {output:q} --log {log:q}"


rule typeset_table:
    input:
        inputs_of(TYPESET),
    output:
        OUT / "tables/{name}.tex",
        OUT / "tables/{name}.csv",
    log:
        LOGS / "tables/{name}.log",
    wildcard_constraints:
        name=one_of(name for name in TYPESET if name != "leaderboard"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        tabsym=job_command,
        function=words_of(TYPESET),
    message:
        "Typeset {wildcards.name}"
    shell:
        "{params.tabsym} typeset {params.function:q} --input {input:q} --output {output:q} --log {log:q}"


# Its CSV is the leaderboard itself.
use rule typeset_table as typeset_leaderboard with:
    output:
        OUT / "tables/{name}.tex",
    wildcard_constraints:
        name="leaderboard",
    localrule: True


checkpoint findings:
    """A study's chapter of the report lists its figures and tables that have something to show."""
    input:
        inputs_of_findings,
        OUT / "settings/figures.json",
    output:
        text=OUT / "findings/{study}.txt",
        chapter=OUT / "chapters/{study}.json",
    log:
        LOGS / "{study}/findings.log",
    wildcard_constraints:
        study=one_of([*STUDIES, SUMMARY]),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        tabsym=job_command,
        functions=words_of_findings,
    message:
        "Write the findings ({wildcards.study})"
    shell:
        "{params.tabsym} findings {params.functions:q} --input {input:q} --output {output:q} --log {log:q}"


rule write_report:
    input:
        [chapter_of(study) for study in (*STUDIES, SUMMARY)],
        OUT / "tables/claims.parquet",
        OUT / "tables/conclusions.parquet",
    output:
        OUT / "report.html",
    log:
        LOGS / "report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        tabsym=job_command,
    message:
        "Write the report"
    shell:
        "{params.tabsym} report --input {input:q} --output {output:q} --log {log:q}"
