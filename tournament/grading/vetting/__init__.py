"""Decide which cases are scored, and what their expected answers are."""
