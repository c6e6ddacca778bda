"""The memory that jobs ask of SLURM, beside their measured peaks on this machine's CPU.

    python benchmarks/memory_requests.py DATA_DIR

Each job runs alone. Pretraining takes one step, and an evaluation two cells. The paper-size Hydra
trains on short tasks, since a GPU holds its activations and the host only its state.
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Any

from tabsym.studies.registry import load_settings, start_run
from tabsym.workflow.jobs.evaluate import Evaluate
from workflow_scale import cost_of_job

ONE_STEP = {"trainer": {"steps": 1, "select": "last", "snapshots": []}, "held_out_batches": 1}
SHORT_TASKS = {
    "prior": {"rows": {"sizes": [16], "weights": [1]}},
    "trainer": {"batch_size": 1, "micro_batches": 1, "mixed_precision": False},
}
CASES: list[tuple[str, str, str, str, dict[str, Any]]] = [
    ("standard", "rotation", "Bioresponse", "xgboost", {}),
    ("standard", "rotation", "Bioresponse", "column_pfn", {}),
    ("standard", "rotation", "pol", "tabicl_small", {}),
    ("standard", "sequence", "mfeat-fourier", "hydra_pfn_joint", {}),
    ("paper", "sequence", "dresses-sales", "hydra_pfn_joint", SHORT_TASKS),
]


def main() -> None:
    data_dir = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for preset, study, task, model, smaller in CASES:
            chosen = {"preset": preset, "tasks": task, "models": model, "data_dir": data_dir}
            recipe = load_settings(chosen).model(model).recipe_name
            layers = [{"recipes": {recipe: part}} for part in (ONE_STEP, smaller) if recipe]
            settings = load_settings(chosen, {"require_cuda": False}, *layers)
            jobs = start_run(settings).plan(study).jobs.values()
            for job in {job.step: job for job in jobs if job.step != "time"}.values():
                short = (
                    job.model_copy(update={"cells": job.cells[:2]})
                    if isinstance(job, Evaluate)
                    else job
                )
                _, peak = cost_of_job(short)
                asked = job.needs.mem_mb
                print(
                    f"{preset:9}{job.step:9}{model:13}{task:14}{asked:7,.0f} MB asked "
                    f"{peak:7,.0f} MB peak {asked / peak:5.1f}x",
                    flush=True,
                )


if __name__ == "__main__":
    main()
