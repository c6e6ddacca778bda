# Pretraining. An interrupted job resumes from a side file that is not one of its outputs.


rule pretrain:
    input:
        written_by("pretrain", closing=f"Checkpoints: {RESULTS / 'checkpoints'}"),
    localrule: True


rule pretrain_network:
    input:
        validation_tables=tables_of_job,
    output:
        RESULTS / "checkpoints/{name}.safetensors",
    log:
        LOGS / "pretrain/{name}.log",
    wildcard_constraints:
        name=unfinished_checkpoints(),
    priority: 10
    conda:
        ENVIRONMENT
    threads: min(SETTINGS.pretraining_threads + SETTINGS.prior_workers, usable_cpus())
    resources:
        **resources_of(),
    params:
        tabsym=job_command_with_threads,
        plan=plan_file,
    message:
        "Pretrain {wildcards.name}"
    shell:
        "{params.tabsym} pretrain --output {output:q} --plan {params.plan:q} --log {log:q}"
