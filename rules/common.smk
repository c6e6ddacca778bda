# Loads the settings and connects the rules to the package, where the logic lives.

import atexit
import gc
import os
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

# Searching the libraries' objects for garbage once more at exit would cost each run a second.
atexit.register(gc.freeze)

HOME = Path(workflow.basedir)
SOURCE = HOME / "workflow_scripts"
if not SOURCE.exists():
    # Installed from a wheel. A link keeps the rest of site-packages out of conda environments.
    SOURCE = Path(".snakemake/tabsym-source", *HOME.parts[1:-1]).absolute()
    SOURCE.mkdir(parents=True, exist_ok=True)
    if not (SOURCE / "tabsym").exists():
        (SOURCE / "tabsym").symlink_to(HOME)
    # Snakemake adds the package's own folder, where our statistics.py would hide Python's.
    sys.path[:] = [folder for folder in sys.path if Path(folder) != HOME]

# Jobs import this very package. A conda environment drops PYTHONPATH, so the job's shell sets it.
sys.path.insert(0, str(SOURCE))
os.environ.update(TABSYM_SOURCE=str(SOURCE))
shell.prefix('set -euo pipefail; export PYTHONPATH="$TABSYM_SOURCE${{PYTHONPATH:+:$PYTHONPATH}}"; ')

from snakemake.settings.types import DeploymentMethod

from tabsym.errors import TabsymError
from tabsym.settings.as_typed import checked_file
from tabsym.settings.loading import typed_parameters
from tabsym.studies.registry import STUDIES, load_settings, start_run
from tabsym.workflow.machine import cuda_check, gpus, run_lock, server, slurm
from tabsym.workflow.machine.console import Console
from tabsym.workflow.planning.resources import request, resources_in_use, usable_cpus
from tabsym.workflow.run import REFERENCE, arguments
from tabsym.workflow.store.layout import (
    caption_file,
    collected_scores,
    drawn_before,
    findings_of,
    list_of_drawn,
    table_of,
)
from tabsym.workflow.store.reference import CopyReference, command_of


def explained(function):
    """`function`, with an error of ours shown as its message alone."""

    def call(*arguments):
        try:
            return function(*arguments)
        except TabsymError as error:
            raise WorkflowError(str(error)) from None

    return call


def start(command_line):
    checked_file(HOME / "config.yaml")
    spelt = {}
    for file in workflow.config_settings.configfiles:
        spelt |= checked_file(Path(file))
    folders = {key: text for key, text in spelt.items() if not isinstance(config[key], str)}
    layers = config, folders, typed_parameters(command_line)
    return start_run(load_settings(*layers, config_file=HOME / "config.yaml"), has_gpu, has_extra)


def has_extra(name):
    """The rules' conda environment has every extra."""
    return uses_conda() or find_spec(name) is not None


def has_gpu():
    """Whether a job that asks for a GPU will get one. On a cluster, the settings say."""
    is_queued = workflow.dryrun and workflow.resource_settings.nodes  # as by the SLURM profile
    is_here = workflow.is_main_process and workflow.local_exec and not is_queued
    return bool(gpus.devices()) if is_here else SETTINGS.slurm.has_gpus


def begin():
    is_on_slurm = workflow.executor_plugin.name == "slurm"
    if is_on_slurm:
        explained(slurm.mend)(workflow.scheduler._executor, SETTINGS.slurm)
    if SETTINGS.require_cuda and any(
        job.name == "pretrain_network" for job in workflow.dag.needrun_jobs()
    ):
        if workflow.local_exec:
            explained(cuda_check.on_this_machine)()
        elif is_on_slurm:
            explained(cuda_check.on_slurm)(SETTINGS.slurm, LOGS / "cuda.log")
    explained(run_lock.claim)(RUN.out)
    os.environ.pop(server.ADDRESS, None)
    if workflow.local_exec and not uses_conda():
        server.start(SOURCE)
    if workflow.local_exec:
        drop_default_rate_limit()
    shown = workflow.output_settings
    CONSOLE.is_brief = not (shown.verbose or shown.printshellcmds or shown.log_handler_settings)
    logger.addFilter(CONSOLE)


def drop_default_rate_limit():
    """Under a limit, each finished job makes Snakemake plan once more in every later second.
    No option lifts the limit."""
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


# What the targets ask for.


def targets():
    return workflow.dag_settings.targets


def wanted_studies():
    return RUN.studies_of(targets())


def drawn(studies):
    for study in studies:
        RUN.require(study)
    return [str(path) for study in studies for path in getattr(rules, f"{study}_figures").output]


def finished(*studies):
    def files(_):
        # Snakemake passes over an error in the inputs of a rule whose outputs exist. A target has
        # none, so the plans are checked here.
        if workflow.is_main_process and not SETTINGS.cached:
            RUN.check_nothing_is_lost(studies)
        return [*drawn(studies), *map(str, rules.write_report.output)]

    return explained(files)


def written_by(*steps):
    return explained(lambda _: [path for study in RUN.studies for path in RUN.files(study, *steps)])


# The rules' inputs.


def computed_for(study):
    """The files of the study's jobs. Its tables are made again if they come from other settings."""

    def files(_):
        tables = [*collected_by(study), *derived(study, study.steps)]
        if not all(RUN.is_current(study.name, table) for table in tables if table.exists()):
            rerun(f"{study.name}_scores")
        if workflow.is_main_process:
            RUN.check_nothing_is_lost({study.name, *wanted_studies()})
            for notice in RUN.new_notices(study.name):
                print(notice, file=sys.stderr)
        return [*RUN.plan(study.name).jobs, *RUN.borrowed_files(study.name)]

    return explained(files)


def collected_by(study):
    tables = (table_of(RESULTS, study, name) for name in study.measured_tables())
    return [collected_scores(RESULTS, study.name), *tables]


def derived(study, steps):
    return [table_of(OUT, study, name) for step in steps for name in step.writes]


def wanted_scores(_):
    if not all(
        RUN.is_current(study, RESULTS / "tables/scores.parquet") for study in wanted_studies()
    ):
        rerun("merge_scores")
    return [collected_scores(RESULTS, study) for study in wanted_studies()]


def measured(*paths):
    """A cached run has no such inputs, so that no computing rule is reached and file times play
    no part. Its jobs find the tables by their names, and always run."""

    def in_a_cached_run(_):
        rerun(*(rule.name for rule in workflow.rules))
        return []

    return in_a_cached_run if SETTINGS.cached else list(paths)


def rerun(*names):
    workflow.dag.forcerules.update(map(workflow.get_rule, names))


def job_at(pattern, wildcards):
    return RUN.job(str(pattern).format(**wildcards))


def inputs_of(pattern):
    """A computed file's name says what it was made from, so its inputs' times say nothing."""
    return explained(lambda wildcards: [ancient(p) for p in job_at(pattern, wildcards).inputs])


# The rules' outputs.


def sheets(name):
    """Which figures and typeset tables there are depends on the results, so the output is their
    list. Snakemake's own --report takes those of the last run, with their captions."""
    is_reporting = any(word.startswith("--report") for word in sys.argv)
    pictures = [path for path in drawn_before(OUT, name) if is_reporting and path.suffix == ".png"]
    return [list_of_drawn(OUT, name), *(for_the_report(path, name) for path in pictures)]


def for_the_report(png, category):
    caption = str(caption_file(OUT, png.stem).absolute())
    return report(png, caption=caption, category=category, labels={"figure": png.stem})


def redrawn_if_lost(name, rule_name):
    def no_files(_):
        if not all(path.exists() for path in drawn_before(OUT, name)):
            rerun(rule_name)
        return []

    return no_files


# The rules' commands.


def uses_conda():
    return DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method


def command(words):
    """Under conda the environment's own Python comes first on the PATH."""
    python = "python3" if uses_conda() else shlex.quote(sys.executable)
    return f"{python} -m tabsym.workflow {words}"


def planned_job(wildcards, output):
    return command(RUN.arguments_for(output[0]))


def with_threads(count, job):
    """Snakemake would give the libraries the workers' cores too, which changes the rounding."""
    if not SETTINGS.prior_workers:
        return job
    limits = " ".join(f"{name}={min(count, usable_cpus())}" for name in server.THREAD_LIMITS)
    return lambda wildcards, output: f"{limits} {job(wildcards, output)}"


def command_for(make_job, *names):
    return lambda wildcards: command(arguments(make_job(*names)))


def copying(wildcards, output):
    typed = command_of(workflow.config_settings.configfiles, workflow.config_settings.config)
    job = CopyReference(
        output=output[0], results=RESULTS, studies=list(STUDIES.values()), command=typed
    )
    return command(arguments(job))


def resources_of(pattern=None):
    """Those of the job that writes `pattern`, or of one that only handles tables."""

    def resource(name):
        return lambda wildcards, attempt: request(
            pattern and job_at(pattern, wildcards), SETTINGS, attempt
        )[name]

    # Declare only the resources in use: each callable slows the dry run.
    return {name: resource(name) for name in resources_in_use(SETTINGS)}


def environment_of(wildcards):
    own = getattr(SETTINGS.definitions.get(wildcards.model), "conda", None)
    if own and not uses_conda():
        raise WorkflowError(f"{wildcards.model} has a conda environment. Run with --sdm conda.")
    return str(Path(own).resolve()) if own and Path(own).exists() else own or ENVIRONMENT


def every_core_or(threads):
    """On one machine a timing claims every core, so that no other job disturbs the clock."""
    return lambda wildcards: workflow.cores if workflow.local_exec else threads


RUN = explained(start)(workflow.config_settings.config)
SETTINGS, RESULTS, OUT, LOGS = RUN.settings, RUN.results, RUN.out, RUN.out / "logs"
CONSOLE = Console()
ENVIRONMENT = str(HOME / "envs/tabsym.yaml")
TARGETS = {study: finished(study) for study in STUDIES} | {
    "download": written_by("download", "fetch_weights"),
    "pretrain": written_by("pretrain"),
    "figures": finished(*RUN.studies),
    "report": finished(*RUN.studies),
}
if workflow.is_main_process:
    print(*filter(None, [RUN.opening(), run_lock.recover(OUT)]), sep="\n", file=sys.stderr)
run_lock.announce()


wildcard_constraints:
    study="[^/]+",
    name="[^/]+",
    task="[^/]+",
    model="[^/]+",
