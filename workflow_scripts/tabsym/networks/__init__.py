"""Torch modules and their checkpoint files."""
