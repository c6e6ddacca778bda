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
        "../envs/tabsym.yaml"
    threads: min(SETTINGS.pretraining_threads, usable_cpus())
    resources:
        **resources_of(CHECKPOINT),
    params:
        job=job_command,
    message:
        "Pretrain {wildcards.name}"
    shell:
        "python3 -m tabsym.studies {params.job} 2>&1 | tee {log:q}"
