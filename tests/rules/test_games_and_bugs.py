from itertools import islice, permutations
from random import Random

import pytest

from rules.board import EMPTY_BOARD, Position, to_square_index
from rules.bugs import BUG_CATALOGUE, BUGS_BY_NAME, combine_bugs, make_misplaced_premium_bug
from rules.fairness import Fair, FairnessAuditor
from rules.games import generate_positions
from rules.referee import Illegal, Legal, Referee, Rule
from tests.rules.builders import play_across

QUARTER = Position(EMPTY_BOARD, play_across(8, 4, "QUARTER"))  # (10 x 2 + 6) x 2 + 50


@pytest.mark.slow
def test_seed_determines_positions(words, generated_positions):
    backwards = Referee(set(sorted(words, reverse=True)))  # noqa: C414
    assert list(islice(generate_positions(backwards, seed=1), 50)) == generated_positions[:50]
    assert list(islice(generate_positions(backwards, seed=2), 50)) != generated_positions[:50]


@pytest.mark.slow
def test_positions_are_distinct_fair_and_varied(words, referee, generated_positions):
    assert len({position.get_identity() for position in generated_positions}) == len(
        generated_positions
    )
    auditor = FairnessAuditor(words)
    assert all(
        isinstance(auditor.audit_position(position), Fair) for position in generated_positions
    )
    judgements = [referee.judge(position) for position in generated_positions]
    broken_rules = {judgement.rule for judgement in judgements if isinstance(judgement, Illegal)}
    assert broken_rules == set(Rule) - {Rule.TOO_MANY_TILES}
    assert (
        0.4 < sum(isinstance(judgement, Legal) for judgement in judgements) / len(judgements) < 0.7
    )


def test_generator_terminates_if_no_word_is_playable():
    assert list(generate_positions(Referee({"ABCDEFGHI"}), seed=1)) == []


def test_every_bug_has_a_unique_name_and_behaviour(words, referee, generated_positions):
    assert len(BUGS_BY_NAME) == len(BUG_CATALOGUE) >= 25
    sample = generated_positions[:1500]
    referees = [referee, *(bug(words) for bug in BUG_CATALOGUE)]
    behaviours = {
        tuple(variant.judge(position).answer for position in sample) for variant in referees
    }
    assert len(behaviours) == len(referees)


def test_any_two_bugs_combine_and_still_answer(words, generated_positions):
    random = Random(1)
    for pair in permutations(BUG_CATALOGUE, 2):
        combined = combine_bugs(*pair)(words)
        for position in random.sample(generated_positions, 10):
            assert isinstance(combined.judge(position), Legal | Illegal)


@pytest.mark.parametrize(
    ("bug", "score"),
    [
        (BUGS_BY_NAME["no-bingo"], 26 * 2),
        (BUGS_BY_NAME["no-centre-double"], 26 + 50),
        (BUGS_BY_NAME["bingo-multiplied"], (26 + 50) * 2),
        (combine_bugs(BUGS_BY_NAME["no-bingo"], BUGS_BY_NAME["no-centre-double"]), 26),
        (make_misplaced_premium_bug(to_square_index(8, 4), "t"), 36 * 2 + 50),
        (make_misplaced_premium_bug(to_square_index(9, 4), "T"), 26 * 2 + 50),
    ],
)
def test_bug_score_matches_its_description(words, bug, score):
    assert bug(words).judge(QUARTER).score == score
