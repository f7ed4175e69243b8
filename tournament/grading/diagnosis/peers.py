"""Find other programs whose wrong outputs a program reproduces: it probably has the same bug."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from tournament.grading.diagnosis.bitsets import count_bits_per_row, make_bitset

_MIN_CASES = 3
_MAX_CANDIDATE_PEERS = 5
_MIN_MATCH_FRACTION = 0.8  # of a peer's wrong outputs; a second bug changes some of them


@dataclass(frozen=True)
class Peer:
    """One or more programs that have exactly these wrong outputs."""

    wrong_outputs: Mapping[int, str]  # keyed by case index
    program_count: int = 1
    known_bug: str = ""


class PeerIndex:
    def __init__(self, peers: list[Peer], case_count: int) -> None:
        self._peers = [
            p for p in peers if len(p.wrong_outputs) >= (1 if p.known_bug else _MIN_CASES)
        ]
        self._case_count = case_count
        self._failure_bitsets = np.array(
            [make_bitset(peer.wrong_outputs, case_count) for peer in self._peers]
        )
        self._failure_counts = np.array([len(peer.wrong_outputs) for peer in self._peers])

    def find_matching_peers(
        self, wrong_outputs: Mapping[int, str]
    ) -> Iterator[tuple[Peer, list[int]]]:
        """Yield each peer that `wrong_outputs` reproduces, with the indexes of the matching cases.

        Peers with fewer failures come first.
        """
        if not self._peers or not wrong_outputs:
            return
        shared_counts = count_bits_per_row(
            self._failure_bitsets & make_bitset(wrong_outputs, self._case_count)
        )
        rows = np.flatnonzero(shared_counts >= 0.95 * self._failure_counts)
        output_counts = Counter(wrong_outputs.values())
        for row in rows[np.argsort(self._failure_counts[rows], kind="stable")][
            :_MAX_CANDIDATE_PEERS
        ]:
            peer = self._peers[row]
            matching_cases = [
                case
                for case, output in peer.wrong_outputs.items()
                if wrong_outputs.get(case) == output
            ]
            if len(matching_cases) < _MIN_MATCH_FRACTION * len(peer.wrong_outputs):
                continue
            # A program that prints one output (say "no") far more often matches by coincidence.
            answers = {wrong_outputs[case] for case in matching_cases}
            if len(answers) > 2 or sum(output_counts[answer] for answer in answers) <= 1.25 * len(
                matching_cases
            ):
                yield peer, matching_cases
