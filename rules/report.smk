# What spans the studies: one table of scores, the ledger of claims, the leaderboard, the report.


rule merge_scores:
    """This run's studies replace their rows in scores.parquet. Earlier studies keep theirs."""
    input:
        explained(wanted_scores),
    output:
        update(RESULTS / "tables/scores.parquet"),
    log:
        LOGS / "merge_scores.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=lambda wildcards: command(arguments(RUN.merging(wanted_studies()))),
    message:
        "Merge the scores"
    shell:
        "{params.job} --log {log:q}"


rule write_report:
    """Writes the effects, the ledger of claims, the leaderboard and report.html from every study."""
    input:
        measured(RESULTS / "tables/scores.parquet"),
        explained(lambda _: drawn(wanted_studies())),
        redrawn_if_lost("report", "write_report"),
    output:
        OUT / "report.html",
        OUT / "findings/ledger.txt",
        OUT / "tables/claims.parquet",
        OUT / "tables/claims.csv",
        OUT / "tables/taxonomy.parquet",
        OUT / "tables/effects.parquet",
        OUT / "tables/leaderboard.csv",
        OUT / "findings/summary.txt",
        sheets("report"),
    log:
        LOGS / "report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=command_for(RUN.report),
    message:
        "Judge the papers' claims and write the report"
    shell:
        "{params.job} --log {log:q}"


rule reference:
    """Copies a whole standard run to results/reference."""
    input:
        explained(lambda _: RUN.check_is_reference() or []),
        finished(*RUN.studies),
    output:
        REFERENCE / "provenance.json",
    log:
        LOGS / "reference.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=copying,
    message:
        "Copy the reference results"
    shell:
        "{params.job} --log {log:q}"
