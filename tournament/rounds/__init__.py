"""Persistent data about each round of a term."""
