# Making the reference results, and a stranger's check of them.


rule reference:
    """Copies a whole standard run to results/reference."""
    input:
        if_it_is_a_reference,
        whole(*RUN.studies),
    output:
        REFERENCE / "provenance.json",
    log:
        LOGS / "reference.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        tabsym=job_command,
        plan=plan_for(copying),
    message:
        "Copy the reference results"
    shell:
        "{params.tabsym} reference --output {output:q} --plan {params.plan:q} --log {log:q}"


rule verify:
    """Recomputes a seeded sample of the scores, or of `baselines`, and all the statistics."""
    input:
        verified_samples,
    log:
        LOGS / "verify.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        tabsym=job_command,
        plan=plan_for(verification),
    message:
        "Compare with the stored results"
    shell:
        "{params.tabsym} verify --plan {params.plan:q} 2>&1 | tee {log:q}"
