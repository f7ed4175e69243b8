"""Cross-testing for programming courses. See docs/reference/python-api.md."""

from tournament.core.errors import Fault, UsageError
lazy from tournament.api import fuzz, run  # workers and small commands start without pandas

__all__ = ["Fault", "UsageError", "fuzz", "run"]
