"""Choose the cases with which launches begin and end.

A bug that affects only the first or last case appears only for some case shapes. So for each shape
with which a suite begins or ends, some launch must begin or end with that shape too.
"""

from collections.abc import Hashable, Mapping, Sequence

from tournament.engine.streams.program import Stream, StreamCases

_MIN_CHECKED_SUITES = 2  # suites that are launched separately
_SIDES = (0, -1)


class BoundarySelector:
    def __init__(self, suites: Sequence[Stream], cases: StreamCases) -> None:
        self._suites = suites
        self._cases = cases
        # For each side: the shapes that no launch has covered there, with their candidate inputs.
        self._uncovered_shapes = {
            side: self._group_by_shape([suite[side] for suite in suites]) for side in _SIDES
        }

    def add_boundary_cases(self, middle: Sequence[Stream]) -> list[Stream]:
        """Return `middle` between a first and a last case, of uncovered shapes if possible."""
        first, last = (
            min(uncovered.popitem()[1]) if uncovered else self._suites[-1][side]
            for side, uncovered in self._uncovered_shapes.items()
        )
        return [(first,), *middle, (last,)]

    def select_suites_to_check(self, answers: Mapping[int, str]) -> list[Stream]:
        """Return suites to launch separately, until at most one shape per side is uncovered.

        The last pooled launch covers that shape. Pooling may have caused a wrong answer, so cases
        with wrong `answers` represent their shapes, and the suite with the most is always included.
        """
        expected_answers = self._cases.expected_answers
        wrong_inputs = {
            input_index
            for input_index, line in answers.items()
            if line != expected_answers.get(input_index)
        }
        for side, uncovered in self._uncovered_shapes.items():
            uncovered |= self._group_by_shape(
                [s[side] for s in self._suites if s[side] in wrong_inputs]
            )
        wrong_counts = {suite: len(wrong_inputs.intersection(suite)) for suite in self._suites}
        max_wrong_count = max(wrong_counts.values())
        candidates, selected = (
            [suite for suite in wrong_counts if wrong_counts[suite] == max_wrong_count],
            [],
        )
        while candidates:
            selected.append(suite := max(candidates, key=self._score_coverage))
            for side, uncovered in self._uncovered_shapes.items():
                if self._is_uncovered(suite, side):
                    del uncovered[self._cases.get_shape(suite[side])]
            if (
                len(selected) >= _MIN_CHECKED_SUITES
                and max(map(len, self._uncovered_shapes.values())) <= 1
            ):
                break
            candidates = [suite for suite in wrong_counts if suite not in selected]
        return selected

    def _group_by_shape(self, inputs: Sequence[int]) -> dict[Hashable, set[int]]:
        groups: dict[Hashable, set[int]] = {}
        for input_index in inputs:
            groups.setdefault(self._cases.get_shape(input_index), set()).add(input_index)
        return groups

    def _is_uncovered(self, suite: Stream, side: int) -> bool:
        return suite[side] in self._uncovered_shapes[side].get(
            self._cases.get_shape(suite[side]), ()
        )

    def _score_coverage(self, suite: Stream) -> int:
        """Score the boundary shapes that `suite` covers, weighted by each side's shape count."""
        return sum(
            len(self._uncovered_shapes[side]) for side in _SIDES if self._is_uncovered(suite, side)
        )
