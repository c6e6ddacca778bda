"""The audit as a study: every model against all six symmetries, on a sample of each task."""
