# Fitting and predicting. `key` is a digest of all that a file's numbers depend on.


rule evaluate:
    """One model on one task with one seed. `split` and `draw` are the first of the job's."""
    input:
        table=tables_of_job,
        checkpoint=checkpoints_of_job,
    output:
        RESULTS / "jobs/{study}/{task}/{model}/seed{seed}-split{split}-draw{draw}-{key}.parquet",
    log:
        LOGS / "{study}/{task}/{model}/seed{seed}-split{split}-draw{draw}-{key}.log",
    conda:
        environment_of_model
    resources:
        **resources_of(),
    params:
        tabsym=job_command,
        plan=plan_file,
    message:
        "Run {wildcards.model} on {wildcards.task} ({wildcards.study})"
    shell:
        "{params.tabsym} evaluate --output {output:q} --plan {params.plan:q} --log {log:q}"


# On a GPU, one process writes those files for many of a model's tasks.
use rule evaluate as evaluate_on_gpu with:
    output:
        touch(stamps.evaluated("{study}", "{model}", "{key}")),
    log:
        LOGS / "{study}/{model}-{key}.log",
    params:
        plan=own_plan_file,
    message:
        "Run {wildcards.model} on many tasks ({wildcards.study})"
