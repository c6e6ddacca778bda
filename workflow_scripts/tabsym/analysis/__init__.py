"""Tests and summaries: table in, table out."""
