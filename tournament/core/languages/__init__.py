"""What the harness knows about each programming language, as data."""
