"""Which programs share a bug, and how causes are worded."""

import pytest

from tests.grading.diagnosis.programs import make_program_result
from tournament.core.case import Case, Input
from tournament.core.kind import Symptom
from tournament.core.observation import Observation
from tournament.grading.diagnosis.groups import add_failure_groups
from tournament.grading.diagnosis.shared_bugs import find_shared_bugs
from tournament.grading.diagnosis.traits import PatternClaim, TraitPattern
from tournament.kinds.pairs.kind import Pairs

WORDS = "north south east west up down".split()
CASES = [Case("", 1, input=Input(word.encode()), expected=word[::-1]) for word in WORDS]


def find_bugs(programs):
    """Return {sorted names: groups}. `programs` maps names to functions of the input word."""
    kind = Pairs()
    results = {
        name: make_program_result(kind, CASES, map(program, WORDS))
        for name, program in programs.items()
    }
    bugs = list(find_shared_bugs(add_failure_groups(kind, [], CASES, results)))
    assert all(len({group.case_indexes[0] for _, group in bug}) == 1 for bug in bugs)
    return sorted((" ".join(sorted(name for name, _ in bug)), bug[0][1].text) for bug in bugs)


def test_programs_with_different_wrong_answers_are_not_joined():
    bugs = find_bugs(
        {"copies-1": str, "copies-2": "{}\n".format, "doubles": lambda w: w * 2, "initial": min}
    )
    assert [names for names, _ in bugs] == ["copies-1 copies-2", "doubles", "initial"]


def test_crashes_on_different_cases_are_not_joined():
    def make_crashing_program(*words):
        return lambda word: Observation(status=-11) if word in words else word[::-1]

    bugs = find_bugs(
        {
            "a": make_crashing_program("up"),
            "b": make_crashing_program("up"),
            "c": make_crashing_program("east"),
        }
    )
    assert [names for names, _ in bugs] == ["a b", "c"]


def test_one_format_error_joins_different_outputs_on_a_shared_case():
    bugs = find_bugs(
        {
            "always": lambda word: f"Result: {word[::-1]}",
            "long-only": lambda word: "Reversed: " * (len(word) > 4) + word[::-1],
        }
    )
    assert [names for names, _ in bugs] == ["always long-only"]


def test_causes_that_the_same_programs_always_have_are_one_bug():
    def get_output(word):
        return word[::-1].upper() if len(word) > 4 else f"Result: {word[::-1]}"

    ((names, text),) = find_bugs(dict.fromkeys("abc", get_output))
    assert names == "a b c"
    assert "letter case" in text
    assert "after other text" in text
    assert len(find_bugs(dict.fromkeys("abc", get_output) | {"d": lambda w: w[::-1].upper()})) == 2


@pytest.mark.parametrize(
    ("symptom_text", "other_traits", "expected"),
    [
        ("accepts it (gap)", ("a blank",), "It passes no such case with a blank."),
        ("accepts it (gap)", (), "It passes no such case."),
        ("scores it", ("a blank",), "It passes no case with a play (gap) and with a blank."),
    ],
)
def test_a_claim_does_not_repeat_its_symptom(symptom_text, other_traits, expected):
    pattern = TraitPattern(PatternClaim.NONE_PASS, ("a play (gap)", *other_traits), [])
    assert pattern.describe(Symptom(symptom_text, "a play (gap)")) == expected
