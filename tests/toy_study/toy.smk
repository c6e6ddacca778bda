rule toy:
    input:
        whole("toy"),


use rule collect_scores as toy_scores with:
    input:
        results_of("toy"),
    output:
        measured("toy"),
    params:
        plan=plan_of_scores("toy"),


use rule run_statistics as toy_largest with:
    input:
        reads("toy", "scores"),
    output:
        writes("toy", "summary"),
    params:
        function=statistic("toy", "largest"),


FIGURES |= {"toy_changes": shown_by("toy.presentation:changes", "summary")}
