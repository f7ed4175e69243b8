"""The log that `tournament -v` writes to stderr."""

import logging
import sys
from typing import override

from tournament.core.safe_text import escape_unprintable


class _TerminalHandler(logging.Handler):
    @override
    def emit(self, record: logging.LogRecord) -> None:
        # Messages hold entrants' names and file names. sys.stderr is looked up each time, because
        # the progress bar replaces it in order to stay below the log.
        sys.stderr.write(f"{escape_unprintable(self.format(record))}\n")


def enable_logging() -> None:
    handler = _TerminalHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    logger = logging.getLogger("tournament")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
