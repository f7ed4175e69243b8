"""Draw a Scrabble board for the terminal. The drawing is also legible without colour."""

from rich.text import Text

from rules.board import EMPTY, PREMIUMS, SIZE, Position, to_square_index

LEGEND = "[A] played now   a blank   2L 3L letter premium   2W 3W word premium"

_PREMIUM_LABELS_AND_STYLES = {
    ".": (" . ", "dim"),
    "d": (" 2L", "black on bright_cyan"),
    "t": (" 3L", "bright_white on blue"),
    "D": (" 2W", "black on bright_magenta"),
    "T": (" 3W", "bright_white on red"),
}
_BOARD_TILE_STYLE = "bold black on bright_white"
_PLAYED_TILE_STYLE = "bold black on bright_yellow"
_CONFLICT_STYLE = "bold bright_white on bright_red"


def draw_position(position: Position) -> Text:
    """Return the board and play of `position` as styled text, omitting out-of-bounds tiles."""
    played_tiles = {(row, column): tile for row, column, tile in position.play}
    coordinates = range(1, SIZE + 1)
    drawing = Text("   " + "".join(f"{column:2} " for column in coordinates).rstrip())
    for row in coordinates:
        drawing.append(f"\n{row:2} ")
        for column in coordinates:
            square = to_square_index(row, column)
            board_tile = position.board[square]
            if played_tile := played_tiles.get((row, column)):
                drawing.append(
                    f"[{played_tile}]",
                    _PLAYED_TILE_STYLE if board_tile == EMPTY else _CONFLICT_STYLE,
                )
            elif board_tile != EMPTY:
                drawing.append(f" {board_tile} ", _BOARD_TILE_STYLE)
            else:
                drawing.append(*_PREMIUM_LABELS_AND_STYLES[PREMIUMS[square]])
    return drawing
