"""The rotation study again, on new tables, with hypotheses that were fixed beforehand."""
