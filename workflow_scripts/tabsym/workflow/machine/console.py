"""What a run prints: its progress in few lines, and at the end the jobs that failed."""

import logging
import time
from pathlib import Path
from typing import Any, NamedTuple

from tabsym.progress import say

# About this many lines of progress, and one more whenever there has been none for a while.
LINES, QUIET_SECONDS = 40, 60
LONG_RULES = ("pretrain_network",)
MOST_LISTED = 10
MOST_CHARACTERS = 400


class Failure(NamedTuple):
    job: str
    cause: str
    logs: list[str]


class Console(logging.Filter):
    """Reads the events of Snakemake's logger interface. If `is_brief`, it replaces their ten lines
    a job."""

    def __init__(self) -> None:
        super().__init__()
        self.is_brief = False
        self.started: dict[int, str] = {}
        self.failed: dict[int, Failure] = {}
        self.finished = ""
        self.last_line = (0.0, time.monotonic())  # the share done, and the time

    def filter(self, record: Any) -> bool:
        event = str(getattr(record, "event", "")).rpartition(".")[2].lower()
        if event == "job_info":
            self.started[record.jobid] = record.rule_msg or record.rule_name
            if record.rule_name in LONG_RULES and self.is_brief:
                say(f"{record.rule_msg}: started. Progress: {record.log[0]}")
        elif event == "job_finished":
            self.finished = self.started.pop(record.job_id, "")
            self.failed.pop(record.job_id, None)
        elif event == "job_error":
            name = self.started.get(record.jobid, record.rule_name)
            logs = [log for log in record.log if Path(log).exists()]
            words = record.aux.get("scheduler")
            if words and all(words != failure.cause for failure in self.failed.values()):
                say(f"{name}: {words}")  # now, since the run's end may be days away
            self.failed[record.jobid] = Failure(name, words or _cause(logs), logs)
        elif event == "progress" and self.is_brief:
            share, now = record.done / record.total, time.monotonic()
            if share - self.last_line[0] >= 1 / LINES or now - self.last_line[1] >= QUIET_SECONDS:
                say(f"[{record.done} of {record.total}] {self.finished}")
                self.last_line = share, now
        # The SLURM plugin's `run_job` also logs a refusal, with a traceback, once for every job.
        is_repeated = event == "job_error" or bool(record.exc_info and record.funcName == "run_job")
        return not self.is_brief or bool(record.levelno > logging.INFO and not is_repeated)

    def failures(self) -> str:
        failed = sorted(self.failed.values())
        if not failed:
            return ""
        lines = [f"\n{len(failed)} {'job' if len(failed) == 1 else 'jobs'} failed:"]
        for job, cause, logs in failed[:MOST_LISTED]:
            lines += [f"- {job}: {cause}", *(f"  Log: {log}" for log in logs)]
        if len(failed) > MOST_LISTED:
            lines.append(f"- and {len(failed) - MOST_LISTED} more")
        lines.append(
            "Finished jobs are kept, and the same command goes on from here. A study gets its "
            "statistics once all its jobs are done, or `skip_models` or `tasks` leave these out."
        )
        return "\n".join(lines)


def _cause(logs: list[str]) -> str:
    """A job's last line is our message or the end of a traceback, unless it was killed."""
    lines = Path(logs[0]).read_text(encoding="utf-8", errors="replace").splitlines() if logs else []
    if lines and lines[-1].startswith("Error: "):
        return lines[-1].removeprefix("Error: ")[:MOST_CHARACTERS]
    last = f" Its last line was: {lines[-1][:MOST_CHARACTERS]}" if lines else ""
    return f"It ended without an error message, as a killed job does.{last}"
