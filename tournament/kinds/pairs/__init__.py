"""Assignments tested by input/output file pairs, and the `testing` command's implementation."""
