"""Group the failures of an interactive problem."""

from collections.abc import Sequence
from dataclasses import replace
from typing import override

from tournament.core.case import Case
from tournament.core.kind import Kind, Symptom
from tournament.grading.diagnosis.text import WRONG_ANSWER, TextDiagnoser


class TranscriptDiagnoser(TextDiagnoser):
    """Uses only the inputs' traits, since a transcript can't be compared with an answer file."""

    def __init__(self, kind: Kind, cases: Sequence[Case]) -> None:
        super().__init__(kind, [replace(case, expected="") for case in cases])

    @override
    def symptom(self, case: int, output: str) -> Symptom:
        return WRONG_ANSWER
