# The inputs of the targets, and of what spans the studies.

in_report = explained(RUN.in_report)


def of_studies(studies, *names):
    """Return these tables, or else all, of those of the studies that the report has."""

    def inputs(wildcards):
        included = [study for study in in_report() if study in studies]
        found = (tables(study, *names) if names else every_table(study) for study in included)
        return [*(path for paths in found for path in paths), OUT / "settings/report.json"]

    return inputs


def every_studys_scores(wildcards):
    studies = dict.fromkeys([*RUN.asked_for(), *RUN.stored])
    return [path for study in studies for path in tables(study, "scores")]


def chapter_of(study, is_asked_for=False):
    """Return a study's findings, and its figures and typeset tables that have something to show."""

    def inputs(wildcards):
        if not is_asked_for and study != SUMMARY and study not in in_report():
            return []
        findings = checkpoints.findings.get(study=study).output
        chapter = json.loads(Path(findings.chapter).read_bytes())
        figures = (
            OUT / f"figures/{name}.{e}" for name in chapter["figures"] for e in ("pdf", "png")
        )
        typeset = (OUT / f"tables/{name}.{e}" for name in chapter["tables"] for e in ("tex", "csv"))
        return [*findings, *figures, *typeset]

    return inputs


def whole(*studies):
    """Return the inputs of a target that runs these studies and writes the report."""

    @explained
    def ask(wildcards):
        for study in studies:
            RUN.require(study)
        RUN.wanted.update(studies)
        CLOSING.append(RUN.closing)
        return [
            OUT / "report.html",
            *([] if SETTINGS.cached else [RESULTS / "tables/scores.parquet"]),
        ]

    # As a target's own inputs, figures are drawn again if they are deleted.
    return [ask, *(chapter_of(study, is_asked_for=True) for study in (*studies, SUMMARY))]


def written_by(*steps, closing):
    @explained
    def inputs(wildcards):
        CLOSING.insert(0, lambda: closing)
        for study in RUN.studies if "pretrain" in steps else ():
            RUN.check_pretraining(study)
        jobs = (job for study in RUN.studies for job in RUN.plan(study).jobs.values())
        return [job.output for job in jobs if job.step in steps]

    return inputs


@explained
def verified_samples(wildcards):
    CLOSING.insert(0, lambda: f"This comparison: {LOGS / 'verify.log'}")
    return [sample.job.output for sample in RUN.sample.samples]


def verification(output):
    sample = RUN.sample
    fields = {"samples": sample.samples, "reasons": sample.reasons, "statistics": STATISTICS}
    return Verify(output=sample.folder.results, **fields)


def copying(output):
    return CopyReference(output=output[0], results=RESULTS, command=STARTED.portable("reference"))


@explained
def if_it_is_a_reference(wildcards):
    RUN.check_is_reference()
    return []
