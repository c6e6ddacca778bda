# Pretraining. An interrupted job resumes from a side file that is not one of its outputs.

CHECKPOINT = RESULTS / "checkpoints/{name}.safetensors"


rule pretrain_network:
    input:
        inputs_of(CHECKPOINT),
    output:
        CHECKPOINT,
    log:
        LOGS / "pretrain/{name}.log",
    priority: 10
    conda:
        ENVIRONMENT
    threads: min(SETTINGS.pretraining_threads + SETTINGS.prior_workers, usable_cpus())
    resources:
        **resources_of(CHECKPOINT),
    params:
        job=with_threads(SETTINGS.pretraining_threads, planned_job),
    message:
        "Pretrain {wildcards.name}"
    shell:
        "{params.job} --log {log:q}"
