"""Planning and running the jobs of any study."""

from pathlib import Path

STATE = Path(".snakemake")  # Snakemake's own folder, for what is no result
