"""Parse test files: a sequence of cases, each a board followed by a play.

A token is an entire board or play, because pyparsing takes microseconds per token. Any text matches
some alternative, so a syntax error invalidates only one case and parsing takes linear time.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from pyparsing import Regex

from rules.board import SIZE, SQUARE_COUNT, Placement, Position
from rules.syntax_errors import find_syntax_error
from rules.text import normalize_newlines

MAX_MALFORMED_CASES = 5_000  # a file with more malformed cases is not a test file
MAX_TITLE_LENGTH = 200

# Comments and these characters are replaced with spaces before parsing, which preserves offsets.
_SPACES = dict.fromkeys(
    [
        *map(ord, ",\t\v\f\x1a\x85\xa0\u2028\u2029\u202f\u205f\u2060\u3000\ufeff"),
        *range(0x2000, 0x200C),
    ],
    ord(" "),
)
_COMMENT = re.compile("#.*")

_GAP = r"[ \n]*+"
_SQUARE = "[.A-Za-z]"
_PLACEMENT = rf"[0-9][0-9]?[ \n]++[0-9][0-9]?{_GAP}[A-Za-z]{_GAP}"
_PARENTHESIZED = rf"\({_GAP}{_PLACEMENT}\)"
# The first alternative is only a fast path for the usual layout.
_BOARD = (
    rf"(?:(?:{_SQUARE}{{{SIZE}}}{_GAP}){{{SIZE}}}"  # row by row
    rf"|(?:{_SQUARE}{_GAP}){{{SQUARE_COUNT}}})"  # square by square
)
_PLAY = (
    rf"(?:\((?:{_GAP}{_PARENTHESIZED}){{0,{SQUARE_COUNT}}}{_GAP}\)"  # both pairs of parentheses
    rf"|{_PARENTHESIZED}(?:{_GAP}{_PARENTHESIZED}){{0,{SQUARE_COUNT}}}"  # only the inner ones
    rf"|\({_GAP}(?:{_PLACEMENT}){{2,{SQUARE_COUNT}}}\))"  # only the outer ones
)
_ROW = rf"(?:{_SQUARE} *+){{{SIZE}}}"
_LINE_END = r"[.A-Za-z ]{0,40}+\n"
# Negative lookaheads. Without them, a prefix of a malformed play could match as a complete play.
_PLAY_CONTINUATIONS = (
    r" *+[^ \n.A-Za-z]",  # on the same line, a character that cannot start a board
    rf" *+{_SQUARE}(?:[^\n()]{{0,40}}+[()]|{_LINE_END}{_GAP}(?:{_BOARD}\(|\Z))",  # stray letters
    rf"{_GAP}(?:\((?!{_GAP}\()|[0-9]++[ \n]++[0-9]|[^.()]{{0,12}}+\))",  # a placement, or its end
)

# Synchronization points for error recovery. A letter directly after a number is a placement's tile,
# even if a board follows immediately. A few dots just above a complete row do not start a board.
_SQUARE_RUN = rf"(?:{_GAP}{_SQUARE}){{{SIZE}}}"
_BOARD_START = rf"(?:(?=\.|(?<![0-9])(?<![0-9] )){_ROW}|\.(?!{_LINE_END}{_GAP}{_ROW}){_SQUARE_RUN})"
_PARAGRAPH_END = r"\n *+\n(?![ \n()0-9])"
_REST_OF_CASE = rf".*?(?={_BOARD_START}|{_PARAGRAPH_END}|\Z)"
_PLAY_START = rf"(?:\({_GAP}[()0-9]|(?<=[\n.])\((?!{_SQUARE_RUN}))"


def _make_token(pattern: str, name: str) -> Regex:
    token = Regex(pattern, re.DOTALL)
    token.set_name(name)
    return token


_board = _make_token(_BOARD, "board")
_play = _make_token(f"{_PLAY}(?!{'|'.join(_PLAY_CONTINUATIONS)})", "play")
# After a complete board: a malformed play, or no play before the next board.
_malformed_play = _make_token(
    rf"(?:(?!{_SQUARE})|(?=[.A-Za-z ]{{1,12}}[^.A-Za-z \n(])){_REST_OF_CASE}"
    rf"|(?:[A-Za-z ]{{1,12}}\n{_GAP})?(?={_BOARD})",
    "mistyped play",
)
_malformed_case = _make_token(rf"(?=.).*?(?={_PLAY_START}|\Z){_REST_OF_CASE}", "mistyped case")
_case = (
    (_board + _play) | (_board + _malformed_play).suppress() | _malformed_case.suppress()
).parse_with_tabs()

_PLACEMENTS = re.compile("[0-9][^A-Za-z]*.")


class ParsedCase(NamedTuple):
    """A well-formed case."""

    line: int  # location of the first square
    column: int
    title: str
    position: Position


class MalformedCase(NamedTuple):
    """A case with a syntax error."""

    line: int  # location of the error
    column: int
    title: str
    cause: str

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}: {self.cause}"


def read_cases(text: str) -> Iterator[ParsedCase | MalformedCase]:
    """Yield every case in `text`, in order. Invalid input yields MalformedCase and never raises."""
    text = normalize_newlines(text)
    stripped_text = _COMMENT.sub(lambda comment: " " * len(comment[0]), text).translate(_SPACES)
    has_comments = "#" in text
    locate = _LineLocator(text)
    previous_end = malformed_count = 0
    for tokens, start, end in _case.scan_string(stripped_text):
        title = _extract_title(text, previous_end, start) if has_comments else ""
        if tokens:
            board, play = tokens
            placements = tuple(map(_parse_placement, _PLACEMENTS.findall(play)))
            yield ParsedCase(*locate(start), title, Position(_parse_board(board), placements))
            previous_end = end
        elif (malformed_count := malformed_count + 1) > MAX_MALFORMED_CASES:
            cause = (
                f"more than {MAX_MALFORMED_CASES} malformed cases: the rest of the file is not read"
            )
            yield MalformedCase(*locate(start), title, cause)
            return
        else:
            case = stripped_text[start:end].rstrip(" \n")
            offset, cause = find_syntax_error(case)
            yield MalformedCase(*locate(start + offset), title, cause)
            previous_end = start + len(case)


def read_position(text: str) -> Position:
    """Parse `text` as exactly one well-formed case and return its position."""
    (case,) = read_cases(text)
    if isinstance(case, MalformedCase):
        raise ValueError(str(case))
    return case.position


def _parse_board(board: str) -> str:
    return board.replace("\n", "").replace(" ", "")


@lru_cache(maxsize=1 << 15)
def _parse_placement(text: str) -> Placement:
    row, column = text[:-1].split()
    return Placement(int(row), int(column), text[-1])


def _extract_title(text: str, previous_end: int, start: int) -> str:
    """Return the last comment block between offsets `previous_end` and `start`, as one line."""
    lines = text[previous_end:start].split("\n")
    if previous_end:
        del lines[0]  # a trailing comment belongs to the previous play
    block: list[str] = []
    for line in reversed(lines):
        if "#" in line:
            block.append(line.partition("#")[2].strip("#=-* \t"))
        elif block:
            break
    words = " ".join(reversed(block)).split()
    return "".join(filter(str.isprintable, " ".join(words)[:MAX_TITLE_LENGTH]))


class _LineLocator:
    """Converts increasing offsets to (line, column) incrementally, to avoid quadratic time."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offset = 0
        self._line = 1
        self._line_break = -1

    def __call__(self, offset: int) -> tuple[int, int]:
        if newline_count := self._text.count("\n", self._offset, offset):
            self._line += newline_count
            self._line_break = self._text.rfind("\n", self._offset, offset)
        self._offset = offset
        return self._line, offset - self._line_break
