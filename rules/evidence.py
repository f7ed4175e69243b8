"""A class's cases and each typical bug's answers to them, computed lazily and cached."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from functools import cached_property
from random import Random

from rules.board import Position, to_square_index
from rules.bugs import Bug, combine_bugs
from rules.constant_bugs import infer_constant_bugs
from rules.referee import Illegal, Referee
from rules.scoring_bugs import SCORING_BUGS

BugCombination = tuple[type[Bug], ...]  # bugs combined in one program


class _AnswerCache(dict[int, str]):
    """One referee's answers by case index, computed on first access."""

    def __init__(self, referee: Referee, positions: Sequence[Position]) -> None:
        self._judge = referee.judge
        self._positions = positions

    def __missing__(self, case: int) -> str:
        answer = self[case] = self._judge(self._positions[case]).answer
        return answer


class BugEvidence:
    def __init__(self, words: Set[str], positions: Sequence[Position]) -> None:
        self._words = words
        self.positions = positions
        self.judgements = list(map(Referee(words).judge, positions))
        self.expected_answers = [judgement.answer for judgement in self.judgements]
        self._illegal_answers = {
            case: judgement.answer
            for case, judgement in enumerate(self.judgements)
            if isinstance(judgement, Illegal)
        }
        # One order for all programs, so that their samples overlap and share cached answers.
        self._sample_order = Random(0).sample(range(len(positions)), len(positions))
        self._sample_ranks = {case: rank for rank, case in enumerate(self._sample_order)}
        self._answers: dict[BugCombination, _AnswerCache] = {}
        self._inferred_bugs: dict[tuple[int, str], list[type[Bug]]] = {}
        self._detecting_cases: dict[tuple[type[Bug], int], Set[int]] = {}

    def get_covering_cases(self, square: int) -> Set[int]:
        """Return the cases with a legal play that puts a tile on `square`."""
        return self._cases_by_square[square]

    @cached_property
    def _cases_by_square(self) -> dict[int, set[int]]:
        cases_by_square = defaultdict[int, set[int]](set)
        for case, position in enumerate(self.positions):
            for row, column, _ in () if case in self._illegal_answers else position.play:
                cases_by_square[to_square_index(row, column)].add(case)
        return cases_by_square

    def get_inferred_bugs(self, case: int, answer: str) -> list[type[Bug]]:
        """Return the constant bugs that give the score `answer` for `case`."""
        if (case, answer) not in self._inferred_bugs:
            expected, play = self.judgements[case], self.positions[case].play
            new_tiles = {to_square_index(row, column): tile for row, column, tile in play}
            bugs = (
                []
                if isinstance(expected, Illegal)
                else list(infer_constant_bugs(expected, new_tiles, int(answer)))
            )
            self._inferred_bugs[case, answer] = bugs
        return self._inferred_bugs[case, answer]

    def sample_cases(self, cases: Iterable[int], size: int) -> list[int]:
        """Return the first `size` of `cases` in the shared random order."""
        return sorted(cases, key=self._sample_ranks.__getitem__)[:size]

    def get_answers(self, bugs: BugCombination) -> dict[int, str]:
        """Return the lazily computed answers, by case index, of a referee with `bugs`."""
        if bugs not in self._answers:
            referee = bugs[0] if len(bugs) == 1 else combine_bugs(*bugs)
            answers = self._answers[bugs] = _AnswerCache(referee(self._words), self.positions)
            if len(bugs) == 1 and bugs[0] in SCORING_BUGS:
                answers.update(self._illegal_answers)
        return self._answers[bugs]

    def find_detecting_cases(self, bug: type[Bug], sample_size: int) -> Set[int]:
        """Return the cases, in a sample of `sample_size`, that `bug` answers incorrectly."""
        if (bug, sample_size) not in self._detecting_cases:
            answers, expected = self.get_answers((bug,)), self.expected_answers
            sample = self._sample_order[:sample_size]
            self._detecting_cases[bug, sample_size] = {
                case for case in sample if answers[case] != expected[case]
            }
        return self._detecting_cases[bug, sample_size]
