"""Select the sample of inputs that detects a program that always times out."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence

PROBE_COUNT = 20
_SMALLEST_PROBE_COUNT = 5
ALWAYS_TIMES_OUT = (
    f"it ran out of time on all of {PROBE_COUNT} cases of every size, the smallest among them, "
    "so it was not launched on the rest"
)


def select_probes(suites: Iterable[Sequence[int]], get_size: Callable[[int], int]) -> list[int]:
    """Return up to `PROBE_COUNT` inputs: the smallest, then evenly spaced up to the largest.

    Suites are sampled round-robin, so that one author cannot make a program seem to always hang.
    """
    sorted_suites = sorted(
        (sorted(s, key=get_size) for s in suites if s), key=lambda suite: get_size(suite[0])
    )
    if len(sorted_suites) > PROBE_COUNT:
        sorted_suites = [
            sorted_suites[index * len(sorted_suites) // PROBE_COUNT] for index in range(PROBE_COUNT)
        ]
    queue, probes = deque(sorted_suites), list[int]()
    while queue and len(probes) < PROBE_COUNT:
        suite = queue.popleft()
        size_rank = max(len(probes) + 1 - _SMALLEST_PROBE_COUNT, 0)
        probes.append(
            suite.pop(size_rank * (len(suite) - 1) // (PROBE_COUNT - _SMALLEST_PROBE_COUNT))
        )
        if suite:
            queue.append(suite)
    return probes
