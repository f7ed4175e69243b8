"""Warm starts for Java: a resident JVM runs each launch in a new class loader."""
