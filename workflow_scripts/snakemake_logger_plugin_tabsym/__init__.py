"""The logger `tabsym`: a run's progress in few lines, and at the end the jobs that failed.

Snakemake imports this at every start, before the Snakefile chooses its copy of tabsym. So it must
not import tabsym.
"""

import logging
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

# About this many lines of progress, and one more whenever there has been none for a while.
LINES, QUIET_SECONDS = 40, 60
LONG_RULE = "pretrain_network"
QUIET_BY_DEFAULT = {"host", "reason"}  # as in profiles/default
MOST_LISTED = 10
MOST_CHARACTERS = 400


class Failure(NamedTuple):
    job: str
    cause: str
    logs: list[str]


class LogHandler(LogHandlerBase):
    writes_to_file = False
    has_filter = False
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        self.is_running = False
        self.names: dict[int, str] = {}
        self.failed: dict[int, Failure] = {}
        self.last_finished = ""
        self.done_at_last_line = 0
        self.time_of_last_line = time.monotonic()

    @property
    def writes_to_stream(self) -> bool:
        """Leave the console to Snakemake if an option asks for more or less than the usual."""
        asked = self.common_settings
        wants_more = asked.verbose or asked.printshellcmds or asked.debug_dag
        wants_less = {str(topic) for topic in asked.quiet or ()} - QUIET_BY_DEFAULT
        return not (asked.dryrun or asked.show_failed_logs or wants_more or wants_less)

    def emit(self, record: Any) -> None:
        event = getattr(record, "event", None)
        if event == LogEvent.JOB_INFO:
            self.note_start(record)
        elif event == LogEvent.JOB_FINISHED:
            self.last_finished = self.names.pop(record.job_id, "")
        elif event == LogEvent.PROGRESS:
            self.note_progress(record.done, record.total)
        elif event == LogEvent.JOB_ERROR:
            self.note_failure(record)
        elif not self.is_running or is_worth_showing(record):
            self.show(self.format(record))
        if event == LogEvent.RUN_INFO:  # the table of jobs, with which planning ends
            self.is_running = True

    def note_start(self, record: Any) -> None:
        name = self.names[record.jobid] = record.rule_msg or record.rule_name
        self.failed.pop(record.jobid, None)  # this is a retry
        if record.rule_name.endswith(LONG_RULE):  # a module's rules have a prefix
            self.show(f"{name}: started. Progress: {', '.join(record.log)}")

    def note_progress(self, done: int, total: int) -> None:
        # Records arrive in another thread, so a line for the last job could follow `onsuccess`.
        if done == total:
            return
        now = time.monotonic()
        has_advanced = done - self.done_at_last_line >= total / LINES
        if has_advanced or now - self.time_of_last_line >= QUIET_SECONDS:
            self.show(f"[{done} of {total}] {self.last_finished}")
            self.done_at_last_line, self.time_of_last_line = done, now

    def note_failure(self, record: Any) -> None:
        if record.jobid in self.failed:  # older Snakemakes repeat it at the end, without its cause
            return
        name = self.names.get(record.jobid, record.rule_name)
        logs = [log for log in record.log if Path(log).is_file()]
        words = record.aux.get("scheduler")  # from the executor tabsym-slurm
        if words and all(words != failure.cause for failure in self.failed.values()):
            self.show(f"{name}: {words}")  # now, since the run's end may be days away
        self.failed[record.jobid] = Failure(name, words or cause_in(logs), logs)

    def show(self, text: str) -> None:
        if text and self.writes_to_stream:
            sys.stderr.write(f"{text}\n")  # in one piece, since the Snakefile prints too

    def close(self) -> None:
        if self.failed:
            print(list_of(sorted(self.failed.values())), file=sys.stderr)
            self.failed.clear()  # Python closes every handler once more at exit
        super().close()


def is_worth_showing(record: logging.LogRecord) -> bool:
    # The SLURM plugin's `run_job` also logs a refusal, with a traceback, once for every job.
    repeats_a_refusal = record.funcName == "run_job" and record.levelno == logging.ERROR
    return record.levelno > logging.INFO and not repeats_a_refusal


def cause_in(logs: list[str]) -> str:
    """A job's last line is our message or the end of a traceback, unless it was killed."""
    lines = Path(logs[0]).read_text(encoding="utf-8", errors="replace").splitlines() if logs else []
    if lines and lines[-1].startswith("Error: "):
        return lines[-1].removeprefix("Error: ")[:MOST_CHARACTERS]
    last = f" Its last line was: {lines[-1][:MOST_CHARACTERS]}" if lines else ""
    return f"It ended without an error message, as a killed job does.{last}"


def list_of(failed: list[Failure]) -> str:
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
