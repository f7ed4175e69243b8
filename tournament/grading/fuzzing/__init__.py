"""Search for valid inputs that programs fail: `tournament fuzz` and `generate --against`."""
