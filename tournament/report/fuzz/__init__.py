"""The reports of `tournament fuzz`."""
