"""The rotation paper's propositions, lemmas and theorems, run on our own modules."""
