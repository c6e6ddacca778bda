rule toy_scores:
    input:
        predictions=scored("toy"),
    output:
        scores=RESULTS / "jobs/toy/scores.parquet",
        datasets=RESULTS / "tables/toy_datasets.parquet",
        not_run=RESULTS / "tables/toy_not_run.parquet",
        curves=RESULTS / "tables/toy_curves.parquet",
    params:
        job=collection("toy"),
    shell:
        "{params.job}"


rule toy_largest:
    input:
        scores=measured("jobs/toy/scores.parquet"),
    output:
        summary=OUT / "tables/toy_summary.parquet",
    params:
        job=statistics("toy", "largest"),
    shell:
        "{params.job}"


rule toy_figures:
    input:
        scores=measured("jobs/toy/scores.parquet"),
        not_run=measured("tables/toy_not_run.parquet"),
        summary=OUT / "tables/toy_summary.parquet",
    output:
        figures("toy_changes"),
        OUT / "findings/toy.txt",
    params:
        job=drawing("toy"),
    shell:
        "{params.job}"
