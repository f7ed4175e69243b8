"""Shrink a failing input of words and numbers, keeping it valid and failing."""

from collections.abc import Callable, Sequence
from itertools import islice

from tournament.core.text import decode_output, encode_output
from tournament.grading.fuzzing.text_mutator import TextMutator

_MAX_CANDIDATES = 400  # candidate inputs
_BATCH_SIZE = 8
_MAX_INPUT_BYTES = 1 << 20  # a larger input is not shrunk

# Returns the first of the inputs that is valid and fails, or None.
FindFirstFailing = Callable[[Sequence[bytes]], bytes | None]


def shrink_input(
    stdin: bytes, find_first_failing: FindFirstFailing, has_time_left: Callable[[], bool]
) -> bytes:
    """Return the smallest failing reduction of `stdin` that a greedy search finds.

    Stops when no reduction fails, after `_MAX_CANDIDATES`, or when `has_time_left()` is false.
    """
    if len(stdin) > _MAX_INPUT_BYTES:
        return stdin
    tried, mutator = {stdin}, TextMutator([decode_output(stdin)])
    while True:
        size = _get_size_key(stdin)
        candidates = (
            candidate
            for candidate in map(encode_output, mutator.iter_reductions(decode_output(stdin)))
            if candidate not in tried and _get_size_key(candidate) < size
        )
        failing_input = None
        while failing_input is None:
            batch = list(dict.fromkeys(islice(candidates, _BATCH_SIZE)))
            if not batch or len(tried) > _MAX_CANDIDATES or not has_time_left():
                return stdin
            failing_input = find_first_failing(batch)
            tried.update(batch)
        stdin = failing_input


def _get_size_key(stdin: bytes) -> tuple[int, int, bytes]:
    return len(stdin.split()), len(stdin), stdin
