"""The state-space paper: scores over many splits, row order, and speed."""
