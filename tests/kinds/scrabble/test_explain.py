from pathlib import Path

import pytest

from rules.board import EMPTY_BOARD, Placement, Position
from tournament.core.errors import UsageError
from tournament.kinds.scrabble.drawing import draw_position

STARTER = Path(__file__).parents[3] / "suites" / "robby.in"


def test_one_case_with_its_board_and_arithmetic(run_command):
    text = run_command("explain", STARTER, 2).stdout
    assert " 8  3W .  .  2L .  H  O  R  N  .  .  2L .  .  3W" in text
    assert " 6  .  3L .  .  .  3L . [F] .  3L" in text
    assert "4 + 1 + 1 + 3 = 9" in text and text.count("Case ") == 1


def test_every_case_of_the_sample_game(run_command):
    lines = run_command("explain", STARTER).stdout.splitlines()
    assert [line[7:] for line in lines if line.startswith("total")] == ["14", "9", "25", "16", "16"]


def test_the_game_that_builds_the_board(run_command):
    assert "1. HORN for 14" in run_command("explain", STARTER, 2, "--game").stdout


def test_illegal_disputed_unfair_and_malformed_cases_are_explained(run_command):
    disconnected_board = "AT" + EMPTY_BOARD[2:]
    cases = (
        f"# [red]\x1b[2J\n{EMPTY_BOARD}((1 1 A)(1 2 "
        f"T))\n\n{disconnected_board}()\n\n{EMPTY_BOARD}((8 8"
    )
    Path("Mine.IN").write_text(cases, encoding="utf-16")
    Path("mine.out").write_text("6\nillegal\n0\n")
    text = run_command("explain", "Mine.IN").stdout
    assert "[red]" in text and "\x1b" not in text
    assert "illegal: the first play misses the centre" in text
    assert "disputed: your answer is 6" in text
    assert "unfair, so it earns nothing" in text
    assert "malformed: Mine.IN, line 6" in text


def test_board_played_and_conflicting_tiles_differ_in_colour():
    play = Placement(1, 2, "X"), Placement(1, 3, "Y"), Placement(0, 16, "Z")
    drawing = draw_position(Position("AB" + EMPTY_BOARD[2:], play))
    styles = {drawing.plain[span.start : span.end]: span.style for span in drawing.spans}
    assert len({styles[" A "], styles["[X]"], styles["[Y]"]}) == 3
    assert "Z" not in drawing.plain


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.in"], "no such file"),
        (["."], "not a file"),
        (["empty.in"], "no case in it"),
        ([STARTER, 6], "the last is case 5"),
        ([STARTER, "--config", "pairs.toml"], "is for Scrabble"),
    ],
)
def test_bad_usage(run_command, arguments, message):
    Path("empty.in").touch()
    Path("pairs.toml").write_text('kind = "pairs"')
    with pytest.raises(UsageError, match=message):
        run_command("explain", *arguments)
