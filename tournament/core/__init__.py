"""The value types that all other packages share, and the `Kind` interface."""
