# Loads the settings and connects the rules to the package, where the logic lives.

import os
import sys
from pathlib import Path

# Jobs import this checkout's package with this interpreter. A rule's conda environment puts its
# own interpreter further in front.
SOURCE = str(Path(workflow.basedir) / "workflow_scripts")
sys.path.insert(0, SOURCE)
for variable, first in (("PYTHONPATH", SOURCE), ("PATH", str(Path(sys.executable).parent))):
    os.environ[variable] = os.pathsep.join(filter(None, [first, os.environ.get(variable)]))

from tabsym.errors import TabsymError
from tabsym.settings.loading import load_settings
from tabsym.studies.run import Run, command, usable_cpus

try:
    defaults = Path(workflow.basedir) / "config.yaml"
    command_line = workflow.config_settings.config
    RUN = Run(load_settings(config, command_line, config_file=defaults))
except TabsymError as error:
    raise WorkflowError(str(error)) from None

RESULTS = RUN.results
LOGS = RESULTS / "logs"
if workflow.is_main_process:
    print(RUN.opening(), file=sys.stderr)


wildcard_constraints:
    study="[a-z]+",
    name="[^/]+",
    task="[^/]+",
    model="[^/]+",


def targets():
    return workflow.dag_settings.targets


def planned(files):
    """An input function that shows a planning error as its message alone."""

    def get(wildcards):
        try:
            return files(wildcards)
        except TabsymError as error:
            raise WorkflowError(str(error)) from None

    return get


def finished(*studies):
    return planned(lambda _: [path for study in studies for path in RUN.finished(study)])


def downloads(wildcards):
    return planned(lambda _: RUN.downloads())(wildcards)


def wanted_scores(wildcards):
    return [RUN.scores(study) for study in RUN.studies_of(targets())]


def wanted_statistics(wildcards):
    layouts = map(RUN.layout, RUN.studies_of(targets()))
    return [RUN.merged_scores, *(path for layout in layouts for path in layout.derived.values())]


def job_at(pattern, wildcards):
    return RUN.job(str(pattern).format(**wildcards))


def inputs_of(pattern):
    return planned(lambda wildcards: job_at(pattern, wildcards).inputs)


def job_command(wildcards, output):
    return command(RUN.job(output[0]))


def summary_inputs(study, step):
    return planned(lambda _: RUN.summary_job(study, step).inputs)


def summary_command(study, step):
    return lambda wildcards: command(RUN.summary_job(study, step))
