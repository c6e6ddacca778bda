# The lists of figures and typeset tables, and what each of them reads.


class Shown(NamedTuple):
    study: str
    function: str
    inputs: object  # paths, or a function that returns them


FIGURES, TYPESET = {}, {}  # by the names of their files


def shown_by(function, *names):
    study = re.match(r"\w+", function)[0]
    return Shown(study, function, lambda wildcards: reads(study, *names))


def summed_up(function, table, studies=()):
    """The `studies` have the models that it names."""
    models = of_studies(studies, "models")
    return Shown(SUMMARY, f"summary:{function}", lambda w: [OUT / "tables" / table, *models(w)])


def inputs_of(shown):
    def inputs(wildcards):
        return [*shown[wildcards.name].inputs(wildcards), OUT / "settings/figures.json"]

    return inputs


def words_of(shown):
    return lambda wildcards: shown[wildcards.name][:2]


def one_of(names):
    return "|".join(names)


def inputs_of_findings(wildcards):
    if wildcards.study == SUMMARY:
        names = "claims", "effects", "taxonomy", "spread_and_skill", "conclusions"
        own = "leaderboard.csv", *(f"{name}.parquet" for name in names)
        of_each = of_studies(STUDIES, "models", "datasets")(wildcards)
        return [*(OUT / "tables" / table for table in own), *of_each]
    return [*every_table(wildcards.study), OUT / "settings/statistics.json"]


def words_of_findings(wildcards):
    study = wildcards.study
    listed = (item for shown in (FIGURES, TYPESET) for item in shown.items())
    own = [f"{name}={shown.function}" for name, shown in listed if shown.study == study]
    return [
        study,
        "summary:findings" if study == SUMMARY else f"{study}.presentation:findings",
        *own,
    ]


def caption(wildcards, output):
    """Return the figure's caption for Snakemake's own report."""
    chapter = OUT / f"chapters/{FIGURES[wildcards.name].study}.json"
    return (
        json.loads(chapter.read_bytes())["figures"].get(wildcards.name) if chapter.exists() else ""
    )


def settings_text(wildcards):
    return json.dumps(explained(RUN.settings_of)(wildcards.part))


def if_settings_changed(wildcards):
    path = OUT / f"settings/{wildcards.part}.json"
    return stamps.stamp(path, path.exists() and path.read_text() == settings_text(wildcards))
