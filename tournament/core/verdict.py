"""The result of judging one observation."""

from enum import IntEnum


class Verdict(IntEnum):
    """Integer-valued, so that millions of verdicts fit in an array. Files store only labels."""

    PASS = 0
    UNJUDGED = 1  # an internal or infrastructure error: neither a pass nor a failure
    WRONG = 2  # this and all higher values are failures
    CRASH = 3
    TIMEOUT = 4
    NO_ANSWER = 5
    BAD_OUTPUT = 6  # more than one line, or over the output limit
    OVER_LIMIT = 7  # memory, disk or processes
    NOT_BUILT = 8
    NOT_STARTED = 9
    MEMORY_ERROR = 10  # a sanitizer or Valgrind reported one

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")
