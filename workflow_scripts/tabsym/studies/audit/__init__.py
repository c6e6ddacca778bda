"""The audit as a study: every model against every symmetry, on a sample of each task."""
