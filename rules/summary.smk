# What spans the studies. Each rule takes those of its studies that the report has.


rule merge_scores:
    input:
        every_studys_scores,
    output:
        update(RESULTS / "tables/scores.parquet"),
    log:
        LOGS / "merge_scores.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        tabsym=job_command,
        plan=plan_for(lambda output: MergeScores(output=output[0])),
    message:
        "Merge the scores"
    shell:
        "{params.tabsym} merge --output {output:q} --plan {params.plan:q} --log {log:q}"


use rule run_statistics as judge_claims with:
    input:
        of_studies(["rotation", "sequence", "prior"]),
    output:
        multiext(str(OUT / "tables/claims"), ".parquet", ".csv"),
        OUT / "findings/ledger.txt",
    log:
        LOGS / "summary/claims.log",
    localrule: True
    params:
        function=[SUMMARY, "summary:claims"],


use rule run_statistics as estimate_effects with:
    input:
        of_studies(["rotation", "confirmatory", "sequence"]),
        OUT / "settings/figures.json",
    output:
        OUT / "tables/effects.parquet",
    log:
        LOGS / "summary/effects.log",
    localrule: True
    params:
        function=[SUMMARY, "summary:effects"],


use rule run_statistics as rank_models with:
    input:
        of_studies(["sequence", "rotation"], "summary", "keys", "models"),
        of_studies(["audit"], "verdicts", "keys", "models"),
        OUT / "settings/figures.json",
    output:
        OUT / "tables/leaderboard.csv",
    log:
        LOGS / "summary/leaderboard.log",
    localrule: True
    params:
        function=[SUMMARY, "summary:leaderboard"],


# The rotation paper's Table 1, with measured columns.
use rule run_statistics as measure_taxonomy with:
    input:
        of_studies(["rotation", "prior"]),
    output:
        OUT / "tables/taxonomy.parquet",
    log:
        LOGS / "summary/taxonomy.log",
    localrule: True
    params:
        function=[SUMMARY, "summary:taxonomy"],


use rule run_statistics as gather_controls with:
    input:
        of_studies(["scale"], "medians"),
        of_studies(["prior"], "snapshots"),
    output:
        OUT / "tables/spread_and_skill.parquet",
    log:
        LOGS / "summary/spread_and_skill.log",
    localrule: True
    params:
        function=[SUMMARY, "scale.presentation:spread_and_skill"],


# The findings in sentences, and their limits.
use rule run_statistics as draw_conclusions with:
    input:
        OUT / "tables/effects.parquet",
        OUT / "tables/spread_and_skill.parquet",
        of_studies(["rotation", "sequence"], "datasets", "models", "recipes", "not_run"),
        of_studies(["length"], "gains", "models"),
    output:
        OUT / "tables/conclusions.parquet",
    log:
        LOGS / "summary/conclusions.log",
    localrule: True
    params:
        function=[SUMMARY, "conclusions:conclusions"],


RANKED = ["sequence", "rotation"]
FIGURES |= {
    "effects": summed_up("effects_figure", "effects.parquet"),
    "rotation_spread_and_skill": summed_up(
        "spread_figure", "spread_and_skill.parquet", ["scale", "prior"]
    ),
    "leaderboard": summed_up("leaderboard_figure", "leaderboard.csv", RANKED),
}
TYPESET |= {
    "effects": summed_up("effects_table", "effects.parquet"),
    "leaderboard": summed_up("leaderboard_table", "leaderboard.csv", RANKED),
    "leaderboard_rotation": summed_up("leaderboard_rotation_table", "leaderboard.csv", RANKED),
    "taxonomy_table": summed_up("taxonomy_table", "taxonomy.parquet", ["rotation", "prior"]),
}
