"""Assignments that are Kattis problem packages."""
