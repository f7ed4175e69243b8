"""Compute standings and grades from verdicts."""
