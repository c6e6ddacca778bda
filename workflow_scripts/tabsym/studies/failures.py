"""The closing lines of a run in which jobs failed."""

from collections.abc import Iterable
from pathlib import Path

MOST_LISTED = 10
MOST_CHARACTERS = 400


def list_failures(jobs: Iterable[tuple[str, str]]) -> str:
    """`jobs` has the message and the log of each."""
    failed = sorted(jobs)
    if not failed:
        return ""
    lines = [f"\n{len(failed)} {'job' if len(failed) == 1 else 'jobs'} failed:"]
    for message, log in failed[:MOST_LISTED]:
        lines += [f"- {message}: {_cause(Path(log))}", f"  Log: {log}"]
    if len(failed) > MOST_LISTED:
        lines.append(f"- and {len(failed) - MOST_LISTED} more, with their logs beside those")
    lines.append(
        "Finished jobs are kept, and the same command goes on from here. A study gets its "
        "statistics once all its jobs are done, or `skip_models` or `tasks` leave these out."
    )
    return "\n".join(lines)


def _cause(log: Path) -> str:
    """A job's last line is our message or the end of a traceback, unless it was killed."""
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines() if log.exists() else []
    if lines and lines[-1].startswith("Error: "):
        return lines[-1].removeprefix("Error: ")[:MOST_CHARACTERS]
    last = f" Its last line was: {lines[-1][:MOST_CHARACTERS]}" if lines else ""
    return f"It gave no error, so a limit on time or memory may have ended it.{last}"
