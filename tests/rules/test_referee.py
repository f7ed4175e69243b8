"""Expected scores are derived from the rules, and written as the arithmetic that gives them."""

from collections import Counter

import pytest

from rules.board import EMPTY_BOARD, PREMIUMS, TILE_COUNTS, TILE_VALUES, Position, split_rows
from rules.explanation import TIMES, explain_judgement
from rules.referee import Rule
from tests.rules.builders import ROBBY, build_board, parse_positions, play_across, play_down

HORN = build_board(play_across(8, 6, "HORN"))


def test_the_sample_game(referee):
    assert [referee.judge(turn).score for turn in parse_positions(ROBBY)] == [14, 9, 25, 16, 16]


def test_the_standard_board_and_set():
    assert Counter(PREMIUMS) == {"T": 8, "D": 17, "t": 12, "d": 24, ".": 164}
    assert PREMIUMS[::-1] == PREMIUMS
    assert split_rows(PREMIUMS) == [PREMIUMS[column::15] for column in range(15)]
    assert sum(TILE_COUNTS.values()) == 98
    assert sum(TILE_VALUES[tile] * count for tile, count in TILE_COUNTS.items()) == 187


@pytest.mark.parametrize(
    ("squares", "play", "score"),
    [
        (EMPTY_BOARD, play_down(8, 8, "AT"), (1 + 1) * 2),
        (EMPTY_BOARD, play_across(8, 8, "zOO"), (0 + 1 + 1) * 2),
        (EMPTY_BOARD, play_across(8, 4, "QUARTER"), (10 * 2 + 6) * 2 + 50),
        (HORN, play_across(8, 10, "S"), 4 + 1 + 1 + 1 + 1),
        (HORN, play_across(8, 5, "T....Y"), 1 + 7 + 4),
        (HORN, play_across(8, 5, "T....Y")[::-1], 1 + 7 + 4),
        (HORN, play_down(9, 6, "E"), 4 + 1),
        (HORN, play_across(9, 6, "EX"), (1 + 8 * 2) + (4 + 1) + (1 + 8 * 2)),
        (build_board(play_across(8, 6, "hORN")), play_across(8, 10, "S"), 0 + 1 + 1 + 1 + 1),
        (build_board(play_down(5, 8, "RAIN")), play_across(5, 5, "STA.TED"), (6 + 2) * 2 * 2),
        (
            build_board(play_down(1, 4, "REACTION")),
            play_across(1, 1, "QUA.TERS"),
            (10 + 7) * 3 * 3 + 50,
        ),
    ],
)
def test_scores(referee, squares, play, score):
    assert referee.judge(Position(squares, play)).answer == str(score)


@pytest.mark.parametrize(
    ("squares", "play", "rule", "detail"),
    [
        (HORN, (), Rule.NO_TILE, "no tile"),
        (EMPTY_BOARD, play_across(8, 4, "QUARTERS"), Rule.TOO_MANY_TILES, "8 tiles"),
        (HORN, play_across(8, 10, "BLENDES"), Rule.OFF_BOARD, "row 8, column 16"),
        (HORN, play_down(0, 3, "AT"), Rule.OFF_BOARD, "row 0, column 3"),
        (HORN, play_across(8, 10, "S") * 2, Rule.SAME_SQUARE, "row 8, column 10"),
        (HORN, play_across(8, 9, "NS"), Rule.OCCUPIED, "already holds N"),
        (
            HORN,
            play_across(8, 10, "S") + play_down(9, 6, "E"),
            Rule.NOT_IN_LINE,
            "one row or column",
        ),
        (HORN, play_across(8, 10, "S.A"), Rule.GAP, "row 8, column 11"),
        (HORN, play_down(7, 6, "S.E.A"), Rule.GAP, "row 10, column 6"),
        (EMPTY_BOARD, play_across(8, 9, "AT"), Rule.MISSES_CENTRE, "centre"),
        (EMPTY_BOARD, play_across(8, 8, "A"), Rule.ONE_TILE_OPENING, "one tile"),
        (HORN, play_across(9, 10, "AT"), Rule.DETACHED, "touches no tile"),
        (
            build_board(play_across(8, 8, "QUARTERS")),
            play_down(9, 1, "AT"),
            Rule.DETACHED,
            "touches no tile",
        ),
        (HORN, play_across(8, 10, "q"), Rule.UNKNOWN_WORD, "HORNQ"),
        (HORN, play_across(9, 8, "TO"), Rule.UNKNOWN_WORD, "RT"),
    ],
)
def test_illegal_plays(referee, squares, play, rule, detail):
    judgement = referee.judge(Position(squares, play))
    assert (judgement.answer, judgement.rule) == ("illegal", rule)
    assert detail in judgement.reason


def test_an_explanation_shows_the_arithmetic(referee):
    judgement = referee.judge(Position(EMPTY_BOARD, play_across(8, 4, "QUARTEr")))
    assert [line.replace(TIMES, "x") for line in explain_judgement(judgement)] == [
        "QUARTEr, across from row 8, column 4: (10x2 + 1 + 1 + 1 + 1 + 1 + 0) x 2 = 50",
        "all seven tiles: 50",
        "total: 100",
    ]
