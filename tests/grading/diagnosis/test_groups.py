"""Tests of failure grouping, on list-summing programs whose failing cases are known."""

import random
from dataclasses import replace

from tests.grading.diagnosis.programs import compute_failure_groups, make_program_result
from tournament.core.case import Case, Input
from tournament.core.observation import Observation
from tournament.grading.diagnosis.groups import add_failure_groups
from tournament.grading.judging.grader import ORDER_DEPENDENT_NOTE
from tournament.kinds.pairs.kind import Pairs
from tournament.kinds.scrabble.kind import Scrabble

RNG = random.Random(1)
NUMBER_LISTS = [[RNG.randint(-3, 20) for _ in range(RNG.randint(1, 6))] for _ in range(120)]
CASES = [
    Case(
        "", 1, input=Input(f"{' '.join(map(str, values))}\n".encode()), expected=f"{sum(values)}\n"
    )
    for values in NUMBER_LISTS
]


def compute_outputs(answer):
    """Return `answer(numbers)` for each case, as an output line unless it is an Observation."""
    return [
        output if isinstance(output := answer(numbers), Observation) else f"{output}\n"
        for numbers in NUMBER_LISTS
    ]


def find_case_indexes(predicate):
    return [index for index, numbers in enumerate(NUMBER_LISTS) if predicate(numbers)]


def compute_pairs_groups(answer, cases=CASES):
    return compute_failure_groups(Pairs(), cases, {"": compute_outputs(answer)})[""]


def sum_absolute_values(numbers):
    return sum(map(abs, numbers))


def sum_with_sporadic_error(numbers):
    """Return the sum, plus 1000 for a subset of cases that no diagnosis feature distinguishes."""
    return sum(numbers) + 1000 * (NUMBER_LISTS.index(numbers) % 7 == 3)


def make_traceback_observation(line_number):
    text = (
        f'Traceback (most recent call last):\n  File "a.py", line {line_number}, in f\nKeyError: '
        f"3\n"
    )
    return Observation(status=1, stderr=text)


def test_a_correct_program_has_no_group():
    assert not compute_pairs_groups(sum)


def test_a_group_names_the_common_feature_and_sorts_cases_by_size():
    (group,) = compute_pairs_groups(sum_absolute_values)
    assert "passes no case with a negative number in the input" in group.text
    assert sorted(group.case_indexes) == find_case_indexes(lambda numbers: min(numbers) < 0)
    sizes = [len(CASES[index].input.stdin) for index in group.case_indexes]
    assert sizes == sorted(sizes)


def test_a_wrong_format_and_a_wrong_sum_are_two_groups():
    format_group, value_group = compute_pairs_groups(
        lambda numbers: f"Sum: {sum(numbers)}" if min(numbers) >= 0 else 999
    )
    assert "label" in format_group.text
    assert sorted(value_group.case_indexes) == find_case_indexes(lambda numbers: min(numbers) < 0)


def test_crashes_at_two_locations_are_two_groups_and_the_locations_are_private():
    groups = compute_pairs_groups(
        lambda numbers: (
            make_traceback_observation(10 + sum(numbers) % 2) if sum(numbers) % 5 == 0 else 0
        )
    )
    crashes = [group for group in groups if "KeyError" in group.text]
    assert {group.private_detail for group in crashes} == {"a.py, line 10", "a.py, line 11"}
    assert len({group.key for group in groups}) == len(groups)
    assert not any("a.py" in group.text for group in groups)


def test_failures_with_nothing_in_common_claim_no_cause():
    (group,) = compute_pairs_groups(sum_with_sporadic_error)
    assert not group.is_cause


def test_a_planted_program_names_its_bug_in_a_program_that_has_another_too():
    outputs = {
        "planted": compute_outputs(sum_with_sporadic_error),
        "both": compute_outputs(
            lambda numbers: (
                sum_with_sporadic_error(numbers) - (min(numbers) == -3 and len(numbers) > 4)
            )
        ),
        "always 0": compute_outputs(lambda numbers: 0),
    }
    groups = compute_failure_groups(Pairs(), CASES, outputs, {"planted": "slips now and then"})
    assert groups["both"][0].text.endswith("a program that slips now and then.")
    assert not any("slips" in group.text for group in groups["always 0"])


def test_programs_with_the_same_wrong_answers_share_a_group_that_names_neither():
    groups = compute_failure_groups(
        Pairs(), CASES, dict.fromkeys(("first", "second"), compute_outputs(sum_with_sporadic_error))
    )
    (first_group,), (second_group,) = groups.values()
    assert first_group == second_group and first_group.text.startswith(
        "Other programs give the same wrong answers"
    )


def test_hidden_cases_are_in_no_group_and_change_none():
    negative_indexes = find_case_indexes(lambda numbers: min(numbers) < 0)
    cases = [
        replace(case, hidden=index in negative_indexes[1:]) for index, case in enumerate(CASES)
    ]
    (group,) = compute_pairs_groups(sum_absolute_values, cases)
    assert list(group.case_indexes) == negative_indexes[:1]
    assert "negative" not in group.text


def test_missing_newlines_in_a_stream_are_diagnosed():
    kind = Scrabble()
    cases = kind.starters
    outputs = ["".join(case.expected for case in cases), *[""] * (len(cases) - 1)]
    launches = dict.fromkeys(range(len(cases)), cases)
    program_result = make_program_result(
        kind, cases, outputs, launch_cases=launches, notes=(ORDER_DEPENDENT_NOTE,)
    )
    program_result = add_failure_groups(kind, [], cases, {"": program_result})[""]
    (group,) = program_result.groups
    assert program_result.notes == (group.text,)
    assert "no newline" in group.text
    assert len(group.case_indexes) == len(cases)


def test_a_banner_in_a_stream_is_diagnosed():
    kind = Scrabble()
    program_result = make_program_result(
        kind, kind.starters, ["Welcome\n14"] * 5, global_failure="it gave more than one line"
    )
    (group,) = add_failure_groups(kind, [], kind.starters, {"": program_result})[""].groups
    assert "banner" in group.text


def test_the_first_wrong_line_skips_lines_within_the_tolerance():
    kind = Pairs(Pairs.settings_type(tolerance=0.01))
    cases = [replace(case, expected="mean: 2.5\nmax: 7\n") for case in CASES[:5]]
    (group,) = compute_failure_groups(kind, cases, {"": ["mean: 2.501\nmax: 9\n"] * 5})[""]
    assert group.text == "It first goes wrong on the line 'max'."
