"""The kinds `pytest` and `junit`: one mechanism, with a driver for each test framework."""
