"""Locate and describe the syntax error in a case that the grammar rejected."""

import re
from collections import Counter
from itertools import islice

from rules.board import SIZE, SQUARE_COUNT

LocatedError = tuple[int, str]  # offset in the case, and message

_SQUARE = re.compile("[.A-Za-z]")
_NON_SQUARE = re.compile(r"[^.A-Za-z \n]")
_ROW = re.compile(r"[^ \n].*")
_PLAY_TOKEN = re.compile(r"-?[0-9]+|[A-Za-z]+|[^ \n]")
_EXAMPLE = "((8 8 A) (8 9 T))"
_MAX_SCAN_LENGTH = 100_000  # characters; a case's first error is always within this prefix


def find_syntax_error(case: str) -> LocatedError:
    """Return the first error in `case`, which must have no comments and normalized whitespace."""
    case = case[:_MAX_SCAN_LENGTH]
    invalid = _NON_SQUARE.search(case)
    end = invalid.start() if invalid else len(case)
    square_count = len(_SQUARE.findall(case, 0, end))
    if square_count == SQUARE_COUNT and (invalid is None or invalid[0] == "("):
        return _find_play_error(case, end)
    if invalid is None or (invalid[0] == "(" and (square_count >= SIZE or end == 0)):
        return _find_board_error(case[:end], square_count)
    if square_count == SQUARE_COUNT:
        return end, f"expected a play in parentheses, such as {_EXAMPLE}, but found {invalid[0]!a}"
    return end, f"{invalid[0]!a} is not a square: {_get_character_hint(invalid[0])}"


def _get_character_hint(character: str) -> str:
    if character == "\N{HORIZONTAL ELLIPSIS}":
        return "an editor has turned three dots into one character"
    if character == "\0":
        return "this is not a plain text file"
    if character in "?*":
        return "a blank is the lower-case letter that it stands for, and an empty square is '.'"
    return "a board has only letters, and '.' for an empty square; a comment starts with '#'"


def _find_board_error(board: str, square_count: int) -> LocatedError:
    if square_count == 0:
        return 0, "this play has no board before it: each play needs a board of its own"
    lines = [(line.start(), len(line[0].replace(" ", ""))) for line in _ROW.finditer(board)]
    lengths = Counter(length for _, length in lines)
    if lengths[SIZE] == len(lines):
        return 0, f"the board has {len(lines)} rows, not {SIZE}"
    if lengths[SIZE] >= SIZE:
        offset = next(offset for offset, length in lines if length != SIZE)
        return offset, "this line is not a row of the board: a comment starts with '#'"
    if len(lines) == SIZE or lengths[SIZE] > len(lines) // 2:
        row, (offset, length) = next(row for row in enumerate(lines, 1) if row[1][1] != SIZE)
        return offset, f"row {row} has {length} squares, not {SIZE}"
    return 0, f"the board has {square_count} squares, not {SQUARE_COUNT} ({SIZE} rows of {SIZE})"


def _find_play_error(case: str, start: int) -> LocatedError:
    if start == len(case):
        return start, f"the board is not followed by a play, such as {_EXAMPLE}"
    open_offsets: list[int] = []
    field_count = 0
    for token in islice(_PLAY_TOKEN.finditer(case, start), 10 * SQUARE_COUNT):
        text, offset = token[0], token.start()
        field_name = ("row", "column", "tile")[field_count % 3]
        if text in "()" and field_name != "row":
            return offset, f"the {field_name} is missing: a placement is (row column tile)"
        if text == "(":
            if len(open_offsets) == 2:
                return open_offsets[-1], "this parenthesis is not closed"
            open_offsets.append(offset)
        elif text == ")":
            if not open_offsets:
                return offset, "this parenthesis closes nothing"
            open_offsets.pop()
        elif not open_offsets:
            return offset, f"{text[:20]!a} is outside the play's parentheses"
        elif cause := _check_field(text, field_name):
            return offset, cause
        elif (field_count := field_count + 1) > 3 * SQUARE_COUNT:
            return start, f"the play has more than {SQUARE_COUNT} placements"
    if open_offsets:
        return open_offsets[-1], "this parenthesis is not closed"
    return start, f"a board takes one play, with its parentheses as in {_EXAMPLE}"


def _check_field(text: str, field_name: str) -> str | None:
    if re.fullmatch("[A-Za-z]" if field_name == "tile" else "[0-9]{1,2}", text):
        return None
    actual = f"{text[:20]!a}"
    if field_name != "tile":
        advice = "write (row column tile)"
        return f"expected a {field_name} of one or two digits, found {actual}: {advice}"
    if text in "?_*":
        return f"expected a tile, found {actual}: a blank is the lower-case letter it stands for"
    return f"expected a tile of one letter, found {actual}: write (row column tile) for each"
