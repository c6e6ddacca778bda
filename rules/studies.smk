# Every study has the same three parts, which its class in studies/<name>/study.py fills in:
#
#   <study>_scores    gathers what `evaluate`, `probe` and `time_network` computed
#   <study>_<step>    a step of its statistics, such as rotation_controls or rotation_wilcoxon
#   <study>_figures   its figures, typeset tables and findings


for study in STUDIES.values():

    rule:
        name:
            f"{study.name}_scores"
        input:
            computed_for(study),
        output:
            collected_by(study),
        log:
            LOGS / study.name / "scores.log",
        conda:
            ENVIRONMENT
        resources:
            **resources_of(),
        params:
            job=command_for(RUN.collection, study.name),
        message:
            f"Score the {study.name} study"
        shell:
            "{params.job} --log {log:q}"

    for number, step in enumerate(study.steps):

        rule:
            name:
                f"{study.name}_{step.name}"
            input:
                measured(collected_scores(RESULTS, study.name)),
                derived(study, study.steps[:number]),
            output:
                derived(study, [step]),
            log:
                LOGS / study.name / f"{step.name}.log",
            localrule: True
            conda:
                ENVIRONMENT
            params:
                job=command_for(RUN.statistics, study.name, step.name),
            message:
                step.message
            shell:
                "{params.job} --log {log:q}"

    rule:
        name:
            f"{study.name}_figures"
        input:
            measured(*collected_by(study)),
            derived(study, study.steps),
            redrawn_if_lost(study.name, f"{study.name}_figures"),
        output:
            sheets(study.name),
            findings_of(OUT, study.name),
        log:
            LOGS / study.name / "figures.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            job=command_for(RUN.drawing, study.name),
        message:
            f"Draw the {study.name} study"
        shell:
            "{params.job} --log {log:q}"
