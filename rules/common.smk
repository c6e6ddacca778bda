# Loads the settings and starts the run. The logic lives in the package, and `functions` connects
# the rules to it.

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


include: "functions/jobs.smk"
include: "functions/tables.smk"
include: "functions/figures.smk"
include: "functions/targets.smk"
