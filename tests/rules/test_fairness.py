from collections import Counter
from functools import cache
from itertools import combinations, product
from random import Random

import pytest

from rules.board import CENTRE, EMPTY, EMPTY_BOARD, NEIGHBOURS, Placement, Position, to_coordinates
from rules.fairness import Fair, FairnessAuditor, Undecided, Unfair
from rules.referee import Legal, Referee
from tests.rules.builders import build_board, play_across, play_down

HORN = play_across(8, 6, "HORN")
LINES = [range(index * 15, index * 15 + 15) for index in range(15)] + [
    range(index, 225, 15) for index in range(15)
]


def replay_game(referee, game):
    squares = EMPTY_BOARD
    for play in game:
        turn = Position(squares, play)
        assert isinstance(referee.judge(turn), Legal)
        squares = turn.apply_play()
    return squares


@pytest.mark.slow
def test_audit_returns_a_game_that_builds_the_board(words, referee, generated_positions):
    auditor = FairnessAuditor(words)
    for position in generated_positions[::4]:
        assert replay_game(referee, auditor.audit_position(position).game) == position.board


@pytest.mark.parametrize(
    ("squares", "play", "reason"),
    [
        (
            build_board(play_across(8, 8, "ZOO")),
            play_down(7, 9, "Z.O"),
            "2 Z tiles and the set has 1",
        ),
        (build_board(play_across(8, 6, "hoRN")), play_across(8, 10, "s"), "3 blanks"),
        (EMPTY_BOARD, play_across(8, 4, "QUARTERS"), "8 tiles"),
        (build_board(play_across(7, 6, "HORN")), (), "none on the centre"),
        (build_board(play_across(8, 8, "A")), (), "no word"),
        (build_board(play_across(8, 6, "HRON")), (), "HRON is on the board"),
        (build_board(HORN, play_across(9, 8, "TO")), (), "RT is on the board"),
        (build_board(HORN, play_across(9, 10, "AT")), (), "A at row 9, column 10 is not joined"),
        (build_board(HORN, play_across(1, 1, "A")), (), "A at row 1, column 1 is not joined"),
        (build_board(play_across(8, 8, "A"), play_across(1, 1, "AT")), (), "not joined"),
        (build_board(play_across(8, 8, "QUARTERS"), play_down(9, 1, "AT")), (), "not joined"),
        (build_board(play_across(8, 1, "BEAUTIFUL")), (), "BEAUTIFUL is too long for one play"),
    ],
)
def test_unfair_cases(words, squares, play, reason):
    verdict = FairnessAuditor(words).audit_position(Position(squares, play))
    assert isinstance(verdict, Unfair)
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("word_list", "plays", "verdict"),
    [
        ("ABCDEFG", [play_across(8, 2, "ABCDEFG")], Fair),
        ("ABCDEFGH", [play_across(8, 1, "ABCDEFGH")], Unfair),
        ("ABCDEFGH GH", [play_across(8, 1, "ABCDEFgh")], Fair),
        ("ABCDEFGH AB", [play_across(8, 1, "ABCDEFGH")], Unfair),
        ("ABCDEFGHI DE", [play_across(8, 4, "ABCDEFGHI")], Fair),  # grows at both ends at once
        ("ABCDEFGHIJ DE", [play_across(8, 4, "ABCDEFGHIJ")], Unfair),
        (
            "ABCDEFGH HI",
            [play_across(8, 1, "ABCDEFGH"), play_down(8, 8, "HI")],
            Fair,
        ),  # opens downwards
        ("ABCDEFGHI HA", [play_across(8, 1, "ABCDEFGHI"), play_down(8, 8, "HA")], Unfair),
        # A cycle: the long word can be played last, through both crossing words.
        (
            "RABCDEFGH ALM MNO CPO",
            [
                play_across(8, 8, "MNO"),
                play_down(6, 8, "AL"),
                play_down(6, 10, "CP"),
                play_across(6, 7, "RABCDEFGH"),
            ],
            Fair,
        ),
        # A 4x4 block, with no shorter word as an intermediate state.
        (
            "ABCD EFGH IJKL MNOP AEIM BFJN CGKO DHLP",
            [
                play_across(7 + row, 7, word)
                for row, word in enumerate(["ABCD", "EFGH", "IJKL", "MNOP"])
            ],
            Unfair,
        ),
    ],
)
def test_fairness_requires_a_legal_play_order(word_list, plays, verdict):
    words, squares = set(word_list.split()), build_board(*plays)
    assert isinstance(FairnessAuditor(words).audit_board(squares), verdict)
    assert is_reachable_by_brute_force(Referee(words), squares) == (verdict is Fair)


def test_exceeded_step_limit_is_undecided(words):
    assert (
        FairnessAuditor(words, max_steps=1).audit_board(build_board(play_across(8, 1, "BEAUTIFUL")))
        == Undecided()
    )


def extract_words(squares):
    lines = ("".join(squares[index] for index in line) for line in LINES)
    return {word for line in lines for word in line.split(EMPTY) if len(word) > 1}


def is_reachable_by_brute_force(referee, target):
    """Search forwards for `target`, judging every subset of its tiles in every row and column."""
    lines = [[index for index in line if target[index] != EMPTY] for line in LINES]

    @cache
    def can_reach_target(squares):
        for line in filter(None, lines):
            missing = [index for index in line if squares[index] == EMPTY]
            for count in range(1, len(missing) + 1):
                for chosen in combinations(missing, count):
                    play = tuple(
                        Placement(*to_coordinates(index), target[index]) for index in chosen
                    )
                    turn = Position(squares, play)
                    if isinstance(referee.judge(turn), Legal) and can_reach_target(
                        turn.apply_play()
                    ):
                        return True
        return squares == target

    return can_reach_target(EMPTY_BOARD)


def generate_connected_board(random):
    """Return a connected board of A, B and C tiles, and a word list of its words plus extras."""
    occupied = [CENTRE]
    if random.random() < 0.4:
        step, centre_offset = random.choice([1, 15]), random.randrange(1, 8)
        occupied = [
            CENTRE + step * (index - centre_offset) for index in range(random.choice([8, 9]))
        ]
    size = random.randrange(9, 13)
    while len(occupied) < size:
        if (square := random.choice(NEIGHBOURS[random.choice(occupied)])) not in occupied:
            occupied.append(square)
    squares = build_board(
        tuple(Placement(*to_coordinates(index), random.choice("ABC")) for index in occupied)
    )
    extra_word_rate = random.choice([0, 0.1, 0.4])
    short_words = ("".join(word) for length in (2, 3, 4) for word in product("ABC", repeat=length))
    return squares, extract_words(squares) | {
        word for word in short_words if random.random() < extra_word_rate
    }


def test_the_search_agrees_with_brute_force():
    random = Random(1)
    verdicts = Counter()
    for _ in range(600):
        squares, word_list = generate_connected_board(random)
        verdict = FairnessAuditor(word_list).audit_board(squares)
        verdicts[type(verdict)] += 1
        if isinstance(verdict, Fair):
            assert replay_game(Referee(word_list), verdict.game) == squares
        else:
            assert not is_reachable_by_brute_force(Referee(word_list), squares)
    assert verdicts[Undecided] == 0
    assert min(verdicts[Fair], verdicts[Unfair]) > 40
