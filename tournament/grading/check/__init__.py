"""The implementation of `tournament check`."""
