"""Attribute failures to cases when one launch reads many cases and prints a line for each.

This package is a pure function of a launch callback, and identifies inputs by index. It therefore
gives the same result with or without the cache, and is tested without processes.
"""
