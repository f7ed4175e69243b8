"""Diagnose a program's failures in terms of the Scrabble rules."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import override

from rules.answers import ILLEGAL
from rules.board import Position
from rules.bugs import PARTS_BY_COMPOUND_BUG
from rules.diagnosis import identify_typical_bugs
from rules.evidence import BugEvidence
from rules.referee import Illegal
from rules.traits import LEGAL_PLAY, extract_traits, format_rule_trait
from tournament.core.kind import Diagnoser, Explanation, Symptom

_NO_ANSWER = Symptom("prints something that is neither a score nor 'illegal'", is_specific=True)
_REJECTS_LEGAL_PLAY = Symptom("refuses a legal play", LEGAL_PLAY)
_TOO_HIGH = Symptom("scores too high", LEGAL_PLAY)
_TOO_LOW = Symptom("scores too low", LEGAL_PLAY)
_OVERRULED = Symptom("gives the referee's answer, which a ruling has changed")


class ScrabbleDiagnoser(Diagnoser):
    def __init__(self, words: Set[str], positions: Sequence[Position]) -> None:
        self._evidence = BugEvidence(words, positions)

    @override
    def traits(self, case: int) -> Iterable[str]:
        return extract_traits(self._evidence.positions[case], self._evidence.judgements[case])

    @override
    def symptom(self, case: int, output: str) -> Symptom:
        judgement, expected = self._evidence.judgements[case], self._evidence.expected_answers[case]
        if output == expected:
            return _OVERRULED
        if output == ILLEGAL:
            return _REJECTS_LEGAL_PLAY
        if not output.removeprefix("-").isdecimal() or len(output) > 20:
            return _NO_ANSWER
        if isinstance(judgement, Illegal):
            text = f"accepts an illegal play ({judgement.rule})"
            return Symptom(text, format_rule_trait(judgement.rule), is_specific=True)
        return _TOO_HIGH if int(output) > int(expected) else _TOO_LOW

    @override
    def explanations(self, wrong: Mapping[int, str], passed: Set[int]) -> list[Explanation]:
        cases_by_bug = identify_typical_bugs(self._evidence, wrong, passed)
        for compound_bug, parts in PARTS_BY_COMPOUND_BUG.items():
            if all(part.description in cases_by_bug for part in parts):
                cases_by_bug[compound_bug.description] = {
                    case for part in parts for case in cases_by_bug.pop(part.description)
                }
        return [
            Explanation(*bug) for bug in sorted(cases_by_bug.items(), key=lambda bug: len(bug[1]))
        ]
