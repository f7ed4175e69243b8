"""Runs in the sandbox, in the course's Python, so it imports nothing from `tournament`."""
