"""Relaunch cases in another order, to verify that each line was attributed to the correct case."""

import random
from collections.abc import Mapping, Sequence

from tournament.engine.streams.program import Stream, StreamProgram


def reorder_stream(stream: Stream, answers: Mapping[int, str]) -> Stream:
    """Return `stream` reversed, with cases inserted so that no adjacent answers are equal.

    Reversal runs every two cases in both orders. One case's extra line can compensate for another's
    missing line. That shifts the lines between them by one, which is detectable only where adjacent
    answers differ.
    """
    last = stream[-1]
    other = next(
        (input_index for input_index in stream if answers[input_index] != answers[last]), None
    )
    if other is None:
        return stream[::-1]
    # The last case is repeated, which also flips the parity of every other case's position.
    order, previous = [last, other] if len(stream) % 2 == 0 else [other], answers[other]
    for input_index in reversed(stream):
        answer = answers[input_index]
        if answer == previous:
            order.append(other if answer == answers[last] else last)
        order.append(input_index)
        previous = answer
    return tuple(order)


def find_first_difference(
    stream: Stream, lines: Sequence[str], answers: Mapping[int, str]
) -> int | None:
    """Return the first position at which `lines` differ from `answers`, or None."""
    expected = [answers[input_index] for input_index in stream]
    if lines == expected:
        return None
    positions = (
        position
        for position, pair in enumerate(zip(lines, expected, strict=False))
        if pair[0] != pair[1]
    )
    return next(positions, min(len(lines), len(expected)))


def find_broken_substreams(
    program: StreamProgram, stream: Stream, nearby_inputs: Sequence[int], random_count: int = 0
) -> list[Stream]:
    """Return the broken substreams of a clean `stream`, whose line count was correct by chance.

    Any two cases are separated by one of the substreams. Each of `nearby_inputs` is launched alone.
    Several extra and missing lines can still cancel out in all of those. Each of `random_count`
    seeded random substreams reveals them with a probability of at least 1/2.
    """
    bits = range((len(stream) - 1).bit_length())
    substreams = [
        tuple(n for position, n in enumerate(stream) if position >> bit & 1) for bit in bits
    ]
    rng = random.Random(0)
    subsets = (tuple(n for n in stream if rng.random() < 0.5) for _ in range(random_count))
    substreams[:0] = filter(None, subsets)
    substreams += [(input_index,) for input_index in dict.fromkeys(nearby_inputs)]
    results = program.launch_streams(substreams)
    return [
        p for p, result in zip(substreams, results, strict=True) if not program.is_clean(p, result)
    ]
