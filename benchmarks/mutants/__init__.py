"""Programs with random one-line bugs, for benchmarks/diagnosis.py."""
