"""The ledger: each claim of the papers beside our measurement, with a verdict."""
