"""Programs with known bugs: their failure groups must identify exactly those bugs."""

import random
from dataclasses import replace
from itertools import combinations

import pytest

from rules.board import to_square_index
from rules.bugs import BUG_CATALOGUE, BUGS_BY_NAME, combine_bugs, make_misplaced_premium_bug
from rules.referee import Illegal, Referee, Rule
from tests.grading.diagnosis.programs import compute_failure_groups
from tournament.core.case import Case, Input
from tournament.core.observation import Observation
from tournament.kinds.scrabble.kind import Scrabble


@pytest.fixture(scope="module")
def positions(positions):
    return positions[:1200]


@pytest.fixture(scope="module")
def compute_answers(kind, positions):
    def compute_answers(program):
        judge = program(kind.lexicon).judge
        return [judge(position).answer for position in positions]

    return compute_answers


@pytest.fixture(scope="module")
def expected_answers(compute_answers):
    return compute_answers(Referee)


@pytest.fixture(scope="module")
def cases(positions, expected_answers):
    inputs = (Input(position.to_canonical_text().encode()) for position in positions)
    return [Case("", 1, input=i, expected=e) for i, e in zip(inputs, expected_answers, strict=True)]


@pytest.fixture(scope="module")
def find_causes(kind, cases):
    cached_kind = Scrabble()
    diagnoser = kind.diagnoser(cases)
    cached_kind.diagnoser = lambda cases: diagnoser

    def find_causes(outputs):
        groups = compute_failure_groups(cached_kind, cases, {"": outputs})[""]
        return {group.text: sorted(group.case_indexes) for group in groups if group.is_cause}

    return find_causes


def find_failures(outputs, expected_answers):
    return [case for case, answer in enumerate(expected_answers) if outputs[case] != answer]


@pytest.mark.slow
def test_each_typical_bug_explains_all_its_failures(kind, cases, compute_answers, expected_answers):
    outputs = {bug.name: compute_answers(bug) for bug in BUG_CATALOGUE}
    for name, groups in compute_failure_groups(kind, cases, outputs).items():
        failed = find_failures(outputs[name], expected_answers)
        expected = [(f"It {BUGS_BY_NAME[name].description}.", failed)] if failed else []
        assert [(group.text, sorted(group.case_indexes)) for group in groups] == expected


@pytest.mark.slow
def test_two_bugs_are_mostly_both_named_and_never_a_third(find_causes, compute_answers):
    pairs = random.Random(3).sample(list(combinations(BUG_CATALOGUE, 2)), 20)
    both_named_count = 0
    for pair in pairs:
        actual_causes = set(find_causes(compute_answers(combine_bugs(*pair))))
        expected_causes = {f"It {bug.description}." for bug in pair}
        assert (
            not {f"It {bug.description}." for bug in BUG_CATALOGUE}
            & actual_causes - expected_causes
        )
        both_named_count += actual_causes == expected_causes
    assert both_named_count >= 0.8 * len(pairs)


@pytest.mark.slow
def test_each_of_two_bugs_has_its_own_cases(find_causes, compute_answers, expected_answers):
    pair = BUGS_BY_NAME["no-bingo"], BUGS_BY_NAME["empty-play-accepted"]  # no case shows both
    assert find_causes(compute_answers(combine_bugs(*pair))) == {
        f"It {bug.description}.": find_failures(compute_answers(bug), expected_answers)
        for bug in pair
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "description"),
    [
        (
            "letter-premiums-reused word-premiums-reused",
            "counts premiums again under tiles that were already on the board",
        ),
        ("new-blanks-score old-blanks-score", "gives a blank the value of its letter"),
    ],
)
def test_the_parts_of_one_mistake_are_one_cause(
    find_causes, compute_answers, expected_answers, names, description
):
    outputs = compute_answers(combine_bugs(*(BUGS_BY_NAME[name] for name in names.split())))
    assert find_causes(outputs) == {f"It {description}.": find_failures(outputs, expected_answers)}


@pytest.mark.parametrize(("row", "column", "code"), [(7, 7, "."), (5, 5, "T"), (10, 3, "d")])
def test_a_misplaced_premium_is_located(find_causes, compute_answers, row, column, code):
    (text,) = find_causes(
        compute_answers(make_misplaced_premium_bug(to_square_index(row, column), code))
    )
    assert f"takes row {row}, column {column} for" in text


def test_a_wrong_tile_value_is_traced_to_its_letter(find_causes, compute_answers, expected_answers):
    class CheapK(Referee):
        def score_word(self, after, laid, span):
            word = super().score_word(after, laid, span)
            return word._replace(points=(*word.points, -word.tiles.count("K")))

    outputs = compute_answers(CheapK)
    ((text, failed),) = find_causes(outputs).items()
    assert "tile K" in text
    assert failed == find_failures(outputs, expected_answers)


def test_an_accepted_illegal_play_is_grouped_by_its_rule(
    kind, find_causes, positions, expected_answers
):
    judgements = map(kind.referee.judge, positions)
    detached = [isinstance(j, Illegal) and j.rule is Rule.DETACHED for j in judgements]
    outputs = [
        "0" if is_detached else answer
        for is_detached, answer in zip(detached, expected_answers, strict=True)
    ]
    ((text, failed),) = find_causes(outputs).items()
    assert "touches no tile" in text
    assert len(failed) == sum(detached)


def test_crashes_and_a_bug_are_grouped_separately(find_causes, compute_answers, positions):
    crashes = [any(tile.islower() for _, _, tile in position.play) for position in positions]
    outputs = compute_answers(BUGS_BY_NAME["no-centre-double"])
    crash = Observation(status=-11)
    cases_by_cause = find_causes(
        [crash if crashes_here else out for crashes_here, out in zip(crashes, outputs, strict=True)]
    )
    assert len(cases_by_cause) == 2
    assert any("centre" in text for text in cases_by_cause)
    assert [
        len(cases_by_cause[text]) for text in cases_by_cause if "a blank in the play" in text
    ] == [sum(crashes)]


@pytest.mark.parametrize("rate", [0.001, 0.02, 0.3])
@pytest.mark.parametrize("noise", ["", "9999"])
def test_failures_at_random_have_no_cause(find_causes, expected_answers, rate, noise):
    rng = random.Random(4)
    outputs = [
        noise if answer != "illegal" and rng.random() < rate else answer
        for answer in expected_answers
    ]
    assert not [
        text for text in find_causes(outputs) if "often in cases with a legal play." not in text
    ]


@pytest.mark.parametrize("answer", ["illegal", "0"])
def test_one_answer_to_everything_shows_no_typical_bug(find_causes, expected_answers, answer):
    texts = " ".join(find_causes([answer] * len(expected_answers)))
    assert not [bug for bug in BUG_CATALOGUE if bug.description in texts]


def test_a_ruling_against_the_referee_blames_no_bug(kind, cases, positions, expected_answers):
    ruled = [
        replace(case, expected="1") if len(position.play) == 7 else case
        for case, position in zip(cases, positions, strict=True)
    ]
    (group,) = compute_failure_groups(kind, ruled, {"": expected_answers})[""]
    assert "ruling" in group.text


def test_a_groups_cases_are_sorted_by_tile_count(kind, cases, positions, compute_answers):
    (group,) = compute_failure_groups(kind, cases, {"": compute_answers(BUGS_BY_NAME["no-bingo"])})[
        ""
    ]
    tiles = [len(positions[case].get_all_tiles()) for case in group.case_indexes]
    assert tiles == sorted(tiles)
