"""Fetch, read, check, store, encode and split tables."""
