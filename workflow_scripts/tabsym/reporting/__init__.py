"""Figures, typeset tables and findings, made from tables alone."""

SUMMARY = "summary"  # stands for a study in the rules that span the studies
