"""The rest of the rotation paper: floors, pretraining experiments, theory and Table 1's gaps."""
