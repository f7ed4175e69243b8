import re
from random import Random

import pytest

from rules.answers import read_answers
from rules.board import EMPTY_BOARD, Position
from rules.grammar import MAX_MALFORMED_CASES, MalformedCase, read_cases
from rules.text import decode_text
from tests.rules.builders import ROBBY, parse_positions, play_across

BOARD = ("." * 15 + "\n") * 15
PLAY = "((8 8 A) (8 9 T))"
CASE = f"{BOARD}{PLAY}\n\n"
AT_POSITION = Position(EMPTY_BOARD, play_across(8, 8, "AT"))


def remove_optional_whitespace(text):
    return re.sub(r"(?<![0-9])\s|\s(?![0-9])", "", text)


def remove_inner_parentheses(text):
    return text.replace("((", "(").replace("))", ")").replace(") (", "  ")


def remove_outer_parentheses(text):
    return text.replace("((", "(").replace("))", ")")


FORMATTERS = {
    "canonical": lambda text: text,
    "squeezed": remove_optional_whitespace,
    "outer only": remove_inner_parentheses,
    "inner only": remove_outer_parentheses,
    "outer only, squeezed": lambda text: remove_optional_whitespace(remove_inner_parentheses(text)),
    "inner only, squeezed": lambda text: remove_optional_whitespace(remove_outer_parentheses(text)),
    "a token a line": lambda text: re.sub(r"([^0-9])", r"\n\1\n", text),
    "spaced squares": lambda text: re.sub(r"([.A-Za-z])", r"\1 ", text),
    "commas": lambda text: text.replace(" ", ", "),
    "tabs": lambda text: text.replace(" ", "\t").replace("\n", "\t\n\t"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", " # note\r"),
    "comments": lambda text: text.replace("\n", " # (1 2 A) ...\n"),
    "non-breaking spaces": lambda text: text.replace(" ", "\xa0"),
    "joined files": lambda text: text.replace("\n\n", "\n\ufeff"),
    "leading zeros": lambda text: re.sub(r"\b([0-9])\b", r"0\1", text),
}


def test_the_canonical_form():
    assert AT_POSITION.to_canonical_text() == CASE
    assert parse_positions(CASE) == [AT_POSITION]


@pytest.mark.parametrize("form", FORMATTERS)
def test_every_format_parses_to_the_same_positions(generated_positions, form):
    sample = generated_positions[:300]
    assert (
        parse_positions(FORMATTERS[form]("".join(map(Position.to_canonical_text, sample))))
        == sample
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text", ["# caf\xe9\n" + ROBBY.replace(" ", "\xa0"), ". " * 4000, "\xe9" * 9]
)
def test_non_prose_text_is_decoded(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        (BOARD[:32] + BOARD[33:] + PLAY, 3, 1, "row 3 has 14 squares"),
        (BOARD[:32] + "." + BOARD[32:] + PLAY, 3, 1, "row 3 has 16 squares"),
        (BOARD[16:] + PLAY, 1, 1, "14 rows"),
        (BOARD[:16] + BOARD + PLAY, 1, 1, "16 rows"),
        (BOARD.replace(".", "-") + PLAY, 1, 1, "'-' is not a square"),
        (BOARD[:20] + "?" + BOARD[21:] + PLAY, 2, 5, "a blank is the lower-case letter"),
        (BOARD.replace("...", "\u2026") + PLAY, 1, 1, "three dots"),
        ("\x1b[2J" + BOARD + PLAY, 1, 1, r"'\x1b' is not a square"),
        ("Opening\n" + BOARD + PLAY, 1, 1, "a comment starts with '#'"),
        ("Test (bingo)\n" + BOARD + PLAY, 1, 6, "a comment starts with '#'"),
        ("2. Opening\n" + BOARD + PLAY, 1, 1, "a comment starts with '#'"),
        (BOARD, 15, 16, "not followed by a play"),
        (PLAY, 1, 1, "no board before it"),
        (BOARD + "((8 8 A) (8 9 T)", 16, 1, "not closed"),
        (BOARD + "((8 8 A (8 9 T))", 16, 2, "not closed"),
        (BOARD + "(8 8 A) (8 9 T", 16, 9, "not closed"),
        (BOARD + "((8 8 A) (8 9 T)))", 16, 18, "closes nothing"),
        (BOARD + "(8 8 A)\n8 9 T)", 17, 1, "outside the play's parentheses"),
        (BOARD + "((8 8 A) (8 9))", 16, 14, "the tile is missing"),
        (BOARD + "((A 8 8))", 16, 3, "expected a row"),
        (BOARD + "((8 108 A))", 16, 5, "expected a column of one or two digits"),
        (BOARD + "((-1 8 A))", 16, 3, "expected a row"),
        (BOARD + "((8 8 AT))", 16, 7, "a tile of one letter"),
        (BOARD + "((8 8 ?))", 16, 7, "a blank is the lower-case letter"),
        (BOARD + "[[8 8 A]]", 16, 1, "expected a play in parentheses"),
        (BOARD + "8 8 A 8 9 T", 16, 1, "expected a play in parentheses"),
        (BOARD + PLAY + " 4", 16, 19, "outside the play's parentheses"),
        (BOARD + PLAY + " illegal", 16, 19, "outside the play's parentheses"),
        (BOARD + PLAY + " // note", 16, 19, "outside the play's parentheses"),
    ],
)
def test_syntax_error_is_located_and_affects_only_its_case(text, line, column, cause):
    before, malformed, after = read_cases(f"{CASE}{text}\n\n{CASE}")
    assert before.position == after.position == AT_POSITION
    assert (malformed.line - 17, malformed.column) == (line, column)
    assert cause in malformed.cause


@pytest.mark.slow
@pytest.mark.parametrize("form", ["canonical", "outer only", "inner only", "spaced squares"])
def test_single_character_edit_does_not_affect_other_cases(generated_positions, form):
    random = Random(form)
    for _ in range(1500):
        sample = random.sample(generated_positions, 3)
        first, middle, last = (
            FORMATTERS[form](position.to_canonical_text()) for position in sample
        )
        end = len(middle.rstrip())
        offset = random.randrange(random.choice([1, middle.index("(")]), end + 1)
        middle = (
            middle[:offset]
            + random.choice(["", *"().A8-#"])
            + middle[offset + random.randrange(2) :]
        )
        parsed = parse_positions(first + middle + last)
        assert (len(parsed), parsed[0], parsed[-1]) == (3, sample[0], sample[2]), middle


def test_titles():
    text = (
        f"# My suite\n\n# Opens\n# with AT\n{BOARD}{PLAY} # scores 4\n\n{CASE}"
        f"## Rings the \x07bell ##\n\n{BOARD}(\n\n# Last\n{CASE}"
    )
    titles = [case.title for case in read_cases(text)]
    assert titles == ["Opens with AT", "", "Rings the bell", "Last"]


@pytest.mark.parametrize("text", ["", " \n", "# only a comment"])
def test_no_cases(text):
    assert parse_positions(text) == []


def test_garbage_gives_only_printable_messages():
    random = Random(1)
    for _ in range(300):
        text = "".join(random.choices("().A8 \n#\x1b\0\u202e", k=60)) + "\n!"
        cases = list(read_cases(text))
        assert cases
        assert all(isinstance(case, MalformedCase) and str(case).isprintable() for case in cases)


def test_parsing_stops_after_max_malformed_cases():
    cases = list(read_cases(BOARD * 2 * MAX_MALFORMED_CASES))
    assert len(cases) == MAX_MALFORMED_CASES + 1
    assert "not read" in cases[-1].cause


def test_answers():
    lines = read_answers("# mine\r\n14\r\n\r\n  Illegal # gap\r\n007\r\n0\r\n-3\r\n1 4\r\n")
    actual = [(line.line, line.answer) for line in lines]
    assert actual == [(2, "14"), (4, "illegal"), (5, "7"), (6, "0"), (7, None), (8, None)]
