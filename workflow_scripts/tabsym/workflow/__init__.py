"""What runs any study: its plan, its jobs, and what a run needs of its machine."""

from pathlib import Path

STATE = Path(".snakemake")  # Snakemake's own folder, for what is no result
