# A stranger's check of the reference results, or of the folder that `baselines` names.


rule verify:
    """Recomputes a seeded sample of the scores and all the statistics, and compares."""
    input:
        explained(lambda _: [sample.job.output for sample in RUN.sample.check.samples]),
    log:
        LOGS / "verify.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=lambda wildcards: command(arguments(RUN.sample.check)),
    message:
        "Compare with the stored results"
    shell:
        "{params.job} 2>&1 | tee {log:q}"
