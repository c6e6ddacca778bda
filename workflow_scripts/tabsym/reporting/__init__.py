"""Figures, typeset tables and findings, made from tables alone."""
