"""The CPU time, the output and the scores of `quick`, beside those of the release.

    python benchmarks/first_run.py [COMMIT]

Both run at once from fresh copies, on one core each, so that a busy machine slows them alike. Each
compiles its scans, as a new user's first run does. Installing is not counted.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tabsym import load_results

ROOT = Path(__file__).parents[1]
RELEASE = "e6fbb18"
CELL = ["study", "task", "model", "split", "symmetry", "protocol", "draw", "seed", "members"]


def start(commit: str, folder: Path) -> subprocess.Popen[bytes]:
    folder.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    with (folder / "output.txt").open("w") as output:
        command = [sys.executable, "-m", "snakemake", "--cores", "1"]
        return subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)


def main() -> None:
    commits = [sys.argv[1] if sys.argv[1:] else RELEASE, "HEAD"]
    seconds = []
    with tempfile.TemporaryDirectory() as scratch:
        running = {commit: start(commit, Path(scratch, commit)) for commit in commits}
        for commit, process in running.items():
            _, status, usage = os.wait4(process.pid, 0)
            lines = Path(scratch, commit, "output.txt").read_text().splitlines()
            assert status == 0, "\n".join(lines[-20:])
            seconds.append(usage.ru_utime + usage.ru_stime)
            print(f"{commit:10} {seconds[-1]:5.0f} CPU-s {len(lines):6,} lines")
        before, after = (
            load_results(Path(scratch, commit, "results/quick"))["scores"].set_index(CELL).log_loss
            for commit in commits
        )
    gaps = (after - before).abs()
    print(f"Of {len(gaps):,} scores, {gaps.count():,} are in both, at most {gaps.max():.2g} apart.")
    print(f"HEAD takes {seconds[1] / seconds[0]:.2f} of the CPU time.")


if __name__ == "__main__":
    main()
