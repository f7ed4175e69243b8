"""The standard English board and tile set, and the `Position` type."""

from collections.abc import Iterable
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

SIZE = 15
SQUARE_COUNT = SIZE * SIZE
CENTRE = SQUARE_COUNT // 2
ACROSS, DOWN = 1, SIZE  # index difference between consecutive squares of a word
EMPTY = "."
EMPTY_BOARD = EMPTY * SQUARE_COUNT
RACK_SIZE = 7
BINGO_BONUS = 50

# d, t: double and triple letter. D, T: double and triple word.
PREMIUMS = (
    "T..d...T...d..T"
    ".D...t...t...D."
    "..D...d.d...D.."
    "d..D...d...D..d"
    "....D.....D...."
    ".t...t...t...t."
    "..d...d.d...d.."
    "T..d...D...d..T"
    "..d...d.d...d.."
    ".t...t...t...t."
    "....D.....D...."
    "d..D...d...D..d"
    "..D...d.d...D.."
    ".D...t...t...D."
    "T..d...T...d..T"
)
PREMIUM_NAMES = {
    ".": "plain",
    "d": "double letter",
    "t": "triple letter",
    "D": "double word",
    "T": "triple word",
}
LETTER_FACTORS = {".": 1, "d": 2, "t": 3, "D": 1, "T": 1}
WORD_FACTORS = {".": 1, "d": 1, "t": 1, "D": 2, "T": 3}

_TILES_BY_VALUE = {1: "AEILNORSTU", 2: "DG", 3: "BCMP", 4: "FHVWY", 5: "K", 8: "JX", 10: "QZ"}
_TILES_BY_COUNT = {
    12: "E",
    9: "AI",
    8: "O",
    6: "NRT",
    4: "DLSU",
    3: "G",
    2: "BCFHMPVWY",
    1: "JKQXZ",
}
# A lower-case letter is a blank that stands for that letter.
TILE_VALUES = dict.fromkeys(ascii_lowercase, 0) | {
    tile: value for value, tiles in _TILES_BY_VALUE.items() for tile in tiles
}
TILE_COUNTS = dict(
    sorted((tile, count) for count, tiles in _TILES_BY_COUNT.items() for tile in tiles)
)
BLANK_COUNT = 2
_NON_BLANK_BYTES = (ascii_uppercase + EMPTY).encode()


class Placement(NamedTuple):
    row: int  # 1-based; may be outside the board
    column: int
    tile: str

    def __str__(self) -> str:
        return f"({self.row} {self.column} {self.tile})"


class Position(NamedTuple):
    """A board, as a row-major string, and the play to be judged on it."""

    board: str
    play: tuple[Placement, ...]

    def to_canonical_text(self) -> str:
        """Serialize the position in the only format that a tournament sends to programs."""
        return "\n".join(split_rows(self.board)) + f"\n{format_play(self.play)}\n\n"

    def get_identity(self) -> str:
        """Return a key that is equal for positions that differ only in placement order."""
        return self.board + format_play(sorted(self.play))

    def apply_play(self) -> str:
        """Return the board with the play applied. All placements must be within bounds."""
        board = self.board
        for row, column, tile in self.play:
            square = to_square_index(row, column)
            board = board[:square] + tile + board[square + 1 :]
        return board

    def get_all_tiles(self) -> str:
        """Return the tiles on the board, followed by those of the play."""
        return self.board.replace(EMPTY, "") + "".join([tile for _, _, tile in self.play])


def to_square_index(row: int, column: int) -> int:
    """Convert a 1-based `row` and `column` to an index into a board or PREMIUMS."""
    return (row - 1) * SIZE + column - 1


def to_coordinates(square: int) -> tuple[int, int]:
    """Convert a square index to a 1-based (row, column)."""
    return square // SIZE + 1, square % SIZE + 1


def format_square(square: int) -> str:
    return "row {}, column {}".format(*to_coordinates(square))


def split_rows(board: str) -> list[str]:
    return [board[start : start + SIZE] for start in range(0, SQUARE_COUNT, SIZE)]


def format_play(play: Iterable[Placement]) -> str:
    return f"({' '.join(map(str, play))})"


def check_blank_count(position: Position) -> str | None:
    """Return an error message if `position` has more than BLANK_COUNT blanks, else None."""
    blank_count = len(position.board.encode().translate(None, _NON_BLANK_BYTES))
    for _, _, tile in position.play:
        blank_count += tile.islower()
    if blank_count <= BLANK_COUNT:
        return None
    return (
        f"it needs {blank_count} blanks and the set has {BLANK_COUNT}: "
        "a lower-case letter is a blank, so type ordinary tiles in upper case"
    )


def _compute_neighbours(square: int) -> tuple[int, ...]:
    row, column = to_coordinates(square)
    adjacent = (row - 1, column), (row, column - 1), (row, column + 1), (row + 1, column)
    return tuple(to_square_index(r, c) for r, c in adjacent if 1 <= r <= SIZE and 1 <= c <= SIZE)


NEIGHBOURS = tuple(map(_compute_neighbours, range(SQUARE_COUNT)))
