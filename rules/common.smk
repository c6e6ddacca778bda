# Loads the settings and connects the rules to the package, where the logic lives.

import atexit
import gc
import json
import re
import shlex
import shutil
import sys
from functools import cache, wraps
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

# Searching the libraries' objects for garbage once more at exit would cost each run a second.
atexit.register(gc.freeze)

# This is the workflow's own folder also when it is imported as a module.
HOME = Path(str(workflow.current_basedir)).resolve().parent
SOURCE = HOME / "workflow_scripts"
PYTHON = shlex.quote(sys.executable)
if SOURCE.exists():  # a checkout, whose own package the jobs must import
    sys.path.insert(0, str(SOURCE))
    PYTHON = f'PYTHONPATH={shlex.quote(str(SOURCE))}"${{PYTHONPATH:+:$PYTHONPATH}}" {PYTHON}'
# Snakemake adds a Snakefile's folder. In the package's, our statistics.py would hide Python's.
sys.path[:] = [folder for folder in sys.path if not Path(folder, "symmetries.py").exists()]

from tabsym.errors import TabsymError
from tabsym.reporting import SUMMARY
from tabsym.results.layout import COMMON_TABLES, table_of
from tabsym.studies.registry import STUDIES, load_settings, start_run
from tabsym.workflow import stamps
from tabsym.workflow.machine import cuda_check, gpus, run_lock, server
from tabsym.workflow.machine.conda import remember_the_outer_environment
from tabsym.workflow.machine.execution import save_jobs
from tabsym.workflow.machine.invocation import Invocation
from tabsym.workflow.planning.resources import request, resources_in_use, usable_cpus
from tabsym.workflow.run import REFERENCE
from tabsym.workflow.store.reference import CopyReference
from tabsym.workflow.store.saving import MergeScores
from tabsym.workflow.store.verify import Verify


def explained(function):
    """End the run with an error's message. Snakemake would add a traceback, or pass over the
    error if the rule's outputs exist."""

    @wraps(function)
    def call(*arguments):
        try:
            return function(*arguments)
        except TabsymError as error:
            sys.exit(f"Error: {error}")

    return call


@explained
def start():
    settings = load_settings(*STARTED.layers(config))

    def has_gpu():
        return settings.slurm.has_gpus if STARTED.is_on_cluster else bool(gpus.devices())

    # The rules' conda environment has every extra.
    return start_run(settings, has_gpu, lambda extra: STARTED.uses_conda or find_spec(extra))


@explained
def begin():
    if RUN.needs_cuda and not STARTED.is_on_cluster:
        cuda_check.on_this_machine()
    elif RUN.needs_cuda and shutil.which("sbatch"):
        cuda_check.on_slurm(SETTINGS.slurm, LOGS / "cuda.log")
    run_lock.claim(OUT)


STARTED = Invocation(sys.argv[1:])
RUN = start()
SETTINGS, RESULTS, OUT, LOGS = RUN.settings, RUN.results, RUN.out, RUN.out / "logs"
ENVIRONMENT = str(HOME / "envs/tabsym.yaml")
CLOSING = []  # what the targets want said at the end

remember_the_outer_environment()
if STARTED.is_main:
    print(*filter(None, [RUN.opening(), run_lock.recover()]), sep="\n", file=sys.stderr)
    if not STARTED.is_on_cluster:
        server.start()
else:
    RUN.say = lambda note: None
run_lock.announce()


# The jobs that compute. The settings decide which there are, and each has a file of its own.


def job_of(wildcards):
    return planned(wildcards)[0]


@explained
def planned(wildcards):
    identifier = wildcards.get("key") or wildcards.name
    if found := RUN.find(identifier, wildcards.get("study")):
        return found
    raise WorkflowError(f"With these settings, no job has {identifier} in its file's name.")


def tables_of_job(wildcards):
    """A computed file's name says what it was made from, so its inputs' times say nothing."""
    return [ancient(path) for path in job_of(wildcards).tables]


def checkpoints_of_job(wildcards):
    return [ancient(path) for path in job_of(wildcards).checkpoints]


# Snakemake reruns no job for a change in a parameter that takes `output`.
def job_command(wildcards, output):
    return f"{PYTHON} -m tabsym.workflow"


def plan_file(wildcards, output):
    return saved_plan(planned(wildcards)[1])


saved_plan = cache(lambda plan: save_jobs(plan.jobs.values()))


def plan_for(make_job):
    job = explained(make_job)
    return lambda wildcards, output: save_jobs([job(output)])


def job_command_with_threads(wildcards, output):
    """Snakemake would give the libraries the workers' cores too, which changes the rounding."""
    threads = min(SETTINGS.pretraining_threads, usable_cpus())
    limits = (f"{name}={threads}" for name in server.THREAD_LIMITS)
    return " ".join([*limits, job_command(wildcards, output)])


def resources_of(job=job_of):
    def resource(name):
        return lambda wildcards, attempt: request(job(wildcards), SETTINGS, attempt)[name]

    # Declare only the resources in use: each callable slows the dry run.
    return {name: resource(name) for name in resources_in_use(SETTINGS)}


def environment_of_model(wildcards):
    own = getattr(job_of(wildcards).definition, "conda", None)
    if own and STARTED.is_main and not STARTED.uses_conda:
        sys.exit(f"Error: {wildcards.model} has a conda environment. Run with --sdm conda.")
    return str(Path(own).resolve()) if own and Path(own).exists() else own or ENVIRONMENT


def timing_threads(wildcards):
    """On one machine a timing claims every core, so that no other job disturbs the clock."""
    return SETTINGS.sequence.timing.threads if STARTED.is_on_cluster else workflow.cores


def unfinished_checkpoints():
    """Match every name but a finished checkpoint's. No rule makes that, so nothing deletes it."""
    found = (RESULTS / "checkpoints").glob("*.safetensors")
    kept = (p for p in found if STARTED.is_main and not STARTED.forces("pretrain_network", p))
    return "".join(f"(?!{re.escape(path.name)})" for path in kept) + "[^/]+"


# A study's tables.

DERIVED = {study: [] for study in STUDIES}  # the names of the tables that its statistics write
STATISTICS = {study: [] for study in STUDIES}  # and their functions, for `verify`


def measured_names(study):
    return ["scores", *COMMON_TABLES, *STUDIES[study].own_tables()]


def tables(study, *names):
    is_measured = measured_names(study).__contains__
    return [table_of(RUN.measured if is_measured(name) else OUT, study, name) for name in names]


def measured(study):
    """They are replaced and not deleted first, so that a run which is killed loses no scores."""
    return [update(path) for path in tables(study, *measured_names(study))]


def reads(study, *names):
    """Every step also reads the table of models."""
    return [*tables(study, *names, "models"), OUT / "settings/statistics.json"]


def writes(study, *names):
    DERIVED[study] += names
    return tables(study, *names)


def statistic(study, name, module="statistics"):
    STATISTICS[study].append(f"{study}.{module}:{name}")
    return [study, STATISTICS[study][-1]]


def every_table(study):
    return tables(study, *measured_names(study), *DERIVED[study])


def is_computed(study):
    if STARTED.names_part_of(study) and RUN.wanted:
        RUN.wanted.add(study)
    return RUN.is_computed(study)


def results_of(study):
    """Return the files of the study's jobs, unless it is taken as it is stored."""

    @explained
    def jobs(wildcards):
        return list(RUN.plan(study).jobs) if is_computed(study) else []

    @explained
    def once_the_tables_are_known(wildcards):
        if not is_computed(study):
            return []
        if RUN.plan(study).loan and study not in COMPARED:
            if not all(path.exists() for path in RUN.plan(study).tables.values()):
                stamps.comparison(study).unlink(missing_ok=True)
                checkpoints.compare_tables.get(study=study)
            RUN.plan_again(study)
            COMPARED.add(study)
        plan = RUN.plan(study)
        is_current = stamps.are_current(tables(study, *measured_names(study)), plan.record["plan"])
        if STARTED.is_main and not is_current:
            RUN.check_before_computing(study)
        return [*plan.jobs, stamps.stamp(tables(study, "scores")[0], is_current)]

    return [jobs, once_the_tables_are_known]


COMPARED = set()  # the studies whose tables are known to be the baselines' or not


def plan_of_scores(study):
    return plan_for(lambda output: RUN.scores_job(study))


# Figures and typeset tables.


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


# What spans the studies.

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


# The targets.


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
