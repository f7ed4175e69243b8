"""The built-in assignment kinds. Each is discovered through its entry point."""
