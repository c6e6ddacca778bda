# Loads the settings and connects the rules to the package, where the logic lives.

import os
import sys
from pathlib import Path

HOME = Path(workflow.basedir)
SOURCE = HOME / "workflow_scripts"
if not SOURCE.exists():
    # Installed from a wheel. A link keeps the rest of site-packages out of conda environments.
    SOURCE = Path(".snakemake/tabsym-source", *HOME.parts[1:-1]).absolute()
    SOURCE.mkdir(parents=True, exist_ok=True)
    if not (SOURCE / "tabsym").exists():
        (SOURCE / "tabsym").symlink_to(HOME)

# Jobs import this very package with this interpreter. A rule's conda environment puts its own
# interpreter further in front, and drops PYTHONPATH, so the job's shell sets that.
sys.path.insert(0, str(SOURCE))
os.environ.update(
    PATH=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
    TABSYM_SOURCE=str(SOURCE),
)
shell.prefix('set -euo pipefail; export PYTHONPATH="$TABSYM_SOURCE${{PYTHONPATH:+:$PYTHONPATH}}"; ')

from snakemake.settings.types import DeploymentMethod

from tabsym.errors import TabsymError
from tabsym.settings.loading import load_settings, typed_parameters
from tabsym.studies import presence
from tabsym.studies.failures import list_failures
from tabsym.studies.resources import request, resources_in_use
from tabsym.studies.run import Run, command, usable_cpus
from tabsym.studies.selection import STUDIES


def explained(function):
    """`function`, with an error of ours shown as its message alone."""

    def call(wildcards):
        try:
            return function(wildcards)
        except TabsymError as error:
            raise WorkflowError(str(error)) from None

    return call


def start(command_line):
    settings = load_settings(
        config, typed_parameters(command_line), config_file=HOME / "config.yaml"
    )
    if not settings.cached:
        return Run(settings)
    from tabsym.studies.cached import CachedRun

    return CachedRun(settings)


def targets():
    return workflow.dag_settings.targets


def finished(*studies):
    return explained(lambda _: [path for study in studies for path in RUN.finished(study)])


def wanted_scores(wildcards):
    return [RUN.scores(study) for study in RUN.studies_of(targets())]


def wanted_figures(wildcards):
    studies = RUN.studies_of(targets())
    return [RUN.merged_scores, *(path for study in studies for path in RUN.analysed(study))]


def job_at(pattern, wildcards):
    return RUN.job(str(pattern).format(**wildcards))


def inputs_of(pattern):
    """A computed file's name says what it was made from, so its inputs' times say nothing."""
    return explained(lambda wildcards: [ancient(p) for p in job_at(pattern, wildcards).inputs])


def job_command(wildcards, output):
    return command(RUN.job(output[0]))


def command_of(job_of, study):
    return lambda wildcards: command(job_of(study))


def inputs_of_step(job_of, study):
    return explained(lambda _: job_of(study).inputs)


def resources_of(pattern=None):
    """Those of the job that writes `pattern`, or of one that only handles tables."""

    def resource(name):
        return lambda wildcards, attempt: request(
            pattern and job_at(pattern, wildcards), SETTINGS, attempt
        )[name]

    # Each function costs the dry run of `paper` a second, so what is never set gets none.
    return {name: resource(name) for name in resources_in_use(SETTINGS)}


def environment_of(wildcards):
    own = getattr(SETTINGS.definitions.get(wildcards.model), "conda", None)
    uses_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    if own and not uses_conda:
        raise WorkflowError(f"{wildcards.model} has a conda environment. Run with --sdm conda.")
    if own and Path(own).exists():
        return str(Path(own).resolve())
    return own or str(HOME / "envs/tabsym.yaml")


def timing_threads(wildcards):
    """On one machine a timing claims every core, so that no other job disturbs the clock."""
    return workflow.cores if workflow.local_exec else SETTINGS.sequence.timing.threads


def shown(paths, category):
    """`paths`, with the PNG figures among them marked for Snakemake's own --report."""
    pictures = [path for path in paths if path.suffix == ".png"]
    marked = [report(path, category=category, labels={"figure": path.stem}) for path in pictures]
    return marked + [path for path in paths if path not in pictures]


def failed_jobs():
    return [(job.message, job.log[0]) for job in workflow.scheduler.failed if job.log]


RUN = explained(start)(workflow.config_settings.config)
SETTINGS, RESULTS, LOGS = RUN.settings, RUN.results, RUN.out / "logs"
TARGETS = {study: finished(study) for study in STUDIES} | {
    "download": explained(lambda _: RUN.downloads()),
    "pretrain": explained(lambda _: RUN.checkpoints()),
    "figures": finished(*RUN.studies),
    "report": finished(*RUN.studies),
}
if workflow.is_main_process:
    print(*filter(None, [RUN.opening(), presence.recover(RUN.out)]), sep="\n", file=sys.stderr)
presence.announce()


wildcard_constraints:
    study="[a-z]+",
    name="[^/]+",
    task="[^/]+",
    model="[^/]+",
