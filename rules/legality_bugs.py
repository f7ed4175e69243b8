"""Typical bugs in deciding whether a play is legal."""

from rules.board import ACROSS, EMPTY, SIZE, SQUARE_COUNT, Position, to_coordinates, to_square_index
from rules.bug import Bug
from rules.referee import Illegal, Judgement, Legal, NewTiles, Play, Rule


class EmptyPlayAccepted(Bug):
    name = "empty-play-accepted"
    description = "gives 0 for a play with no tile"
    hint = "Play no tile at all: ()."

    def judge(self, position: Position) -> Judgement:
        return super().judge(position) if position.play else Legal((), 0)


class OffBoardTilesDropped(Bug):
    name = "off-board-tiles-dropped"
    description = "skips tiles that are off the board and judges the rest"
    hint = "Run a word over the edge, so that the part still on the board is a word too."

    def judge(self, position: Position) -> Judgement:
        inside = tuple(
            placement for placement in position.play if not self.check_coordinates((placement,))
        )
        return super().judge(Position(position.board, inside or position.play))


class LastLineRejected(Bug):
    name = "last-line-rejected"
    description = "takes row 15 and column 15 to be off the board"
    hint = "Make a legal play with a tile in row 15 or column 15."

    def check_coordinates(self, play: Play) -> Illegal | None:
        if any(SIZE in (row, column) for row, column, _ in play):
            return Illegal("the last row and column are off the board", Rule.OFF_BOARD)
        return super().check_coordinates(play)


class SameSquareAccepted(Bug):
    name = "same-square-accepted"
    description = "lets two tiles of a play go on one square"
    hint = "Take a legal play and list one of its placements twice."

    def check_distinct_squares(self, play: Play, new_tiles: NewTiles) -> Illegal | None:
        return None


class OverwritesTiles(Bug):
    name = "overwrites-tiles"
    description = "lets a tile go on an occupied square"
    hint = "Put a tile on top of another, so that every word would still be a listed one."

    def check_vacant(self, board: str, new_tiles: NewTiles) -> Illegal | None:
        return None


class NoLineCheck(Bug):
    name = "no-line-check"
    description = "accepts tiles that are not in one row or column"
    hint = "Play tiles in different rows and columns, each of which makes good words."

    def check_line(self, new_tiles: NewTiles, step: int) -> Illegal | None:
        return None

    def check_gaps(self, board_after: str, new_tiles: NewTiles, step: int) -> Illegal | None:
        line_violation = super().check_line(new_tiles, step)
        return None if line_violation else super().check_gaps(board_after, new_tiles, step)


class NoGapCheck(Bug):
    name = "no-gap-check"
    description = "accepts an empty square between the tiles of a play"
    hint = "Play a good word, and one more tile further along the same line."

    def check_gaps(self, board_after: str, new_tiles: NewTiles, step: int) -> Illegal | None:
        return None


class OldTilesAreGaps(Bug):
    name = "old-tiles-are-gaps"
    description = "rejects a play whose tiles lie on both sides of a tile on the board"
    hint = "Play through a tile that is already on the board."

    def check_gaps(self, board_after: str, new_tiles: NewTiles, step: int) -> Illegal | None:
        if not self.check_line(new_tiles, step):
            between = range(min(new_tiles), max(new_tiles), step)
            if any(board_after[square] != EMPTY and square not in new_tiles for square in between):
                return Illegal("the new tiles are not side by side", Rule.GAP)
        return super().check_gaps(board_after, new_tiles, step)


class AssumesReadingOrder(Bug):
    name = "assumes-reading-order"
    description = "rejects placements that are not listed in reading order"
    hint = "List the placements of a legal play backwards."

    def check_distinct_squares(self, play: Play, new_tiles: NewTiles) -> Illegal | None:
        squares = [(row, column) for row, column, _ in play]
        if squares != sorted(squares):
            return Illegal("a tile does not follow the one before it", Rule.GAP)
        return super().check_distinct_squares(play, new_tiles)


class NoCentreCheck(Bug):
    name = "opens-anywhere"
    description = "accepts a first play that misses the centre"
    hint = "Open with a good word that does not cover row 8, column 8."

    def check_centre(self, new_tiles: NewTiles) -> Illegal | None:
        return None


class OneTileOpening(Bug):
    name = "one-tile-opening"
    description = "accepts a first play of one tile"
    hint = "Open with a single tile on the centre."

    def check_opening_length(self, new_tiles: NewTiles) -> Illegal | None:
        return None


class NoContactCheck(Bug):
    name = "no-contact-check"
    description = "accepts a later play that touches no tile"
    hint = "Play a good word far from the tiles on the board."

    def check_contact(self, board: str, new_tiles: NewTiles) -> Illegal | None:
        return None


class DiagonalContact(Bug):
    name = "diagonal-contact"
    description = "counts tiles that meet at a corner as touching"
    hint = "Play a good word that meets the tiles on the board only at a corner."

    def get_neighbours(self, square: int) -> tuple[int, ...]:
        row, column = to_coordinates(square)
        corners = [(r, c) for r in (row - 1, row + 1) for c in (column - 1, column + 1)]
        inside = [to_square_index(r, c) for r, c in corners if 1 <= r <= SIZE and 1 <= c <= SIZE]
        return (*super().get_neighbours(square), *inside)


class ParallelPlaysRejected(Bug):
    name = "parallel-plays-rejected"
    description = "rejects a play whose main word uses no tile of the board"
    hint = "Lay a word alongside another, or across its end."

    def check_contact(self, board: str, new_tiles: NewTiles) -> Illegal | None:
        step = self.get_direction(new_tiles)
        main = self.find_span(self.apply_tiles(board, new_tiles), min(new_tiles), step)
        if len(new_tiles) > 1 and all(board[square] == EMPTY for square in main):
            return Illegal("the word uses no tile of the board", Rule.DETACHED)
        return super().check_contact(board, new_tiles)


class RowsWrap(Bug):
    name = "rows-wrap"
    description = "reads a word on from the end of one row into the start of the next"
    hint = "End a word in column 15 while column 1 of the next row holds a tile."

    def get_line_ends(self, square: int, step: int) -> tuple[int, int]:
        return (0, SQUARE_COUNT - 1) if step == ACROSS else super().get_line_ends(square, step)


class FirstLineUnread(Bug):
    name = "first-line-unread"
    description = "stops one square early when it reads back to row 1 or column 1"
    hint = "Add to a word that starts in row 1 or column 1."

    def get_line_ends(self, square: int, step: int) -> tuple[int, int]:
        low, high = super().get_line_ends(square, step)
        return low + step, high


class TilesBeforeIgnored(Bug):
    name = "tiles-before-ignored"
    description = "starts the main word at the first new tile, without the tiles before it"
    hint = "Add two or more letters to the end of a word."

    def find_word_spans(self, board_after: str, new_tiles: NewTiles, step: int) -> list[range]:
        first = min(new_tiles)
        return [
            range(max(first, span.start), span.stop, step)
            if span.step == step and len(new_tiles) > 1
            else span
            for span in super().find_word_spans(board_after, new_tiles, step)
        ]


class TilesAfterIgnored(Bug):
    name = "tiles-after-ignored"
    description = "ends the main word at the last new tile, without the tiles after it"
    hint = "Add two or more letters to the front of a word."

    def find_word_spans(self, board_after: str, new_tiles: NewTiles, step: int) -> list[range]:
        stop = max(new_tiles) + 1
        return [
            range(span.start, min(stop, span.stop), step)
            if span.step == step and len(new_tiles) > 1
            else span
            for span in super().find_word_spans(board_after, new_tiles, step)
        ]


class OneTileMustReadAcross(Bug):
    name = "one-tile-must-read-across"
    description = "rejects a single tile that makes a word only downwards"
    hint = "Add one tile to a word that runs down, with nothing on its left or right."

    def check_contact(self, board: str, new_tiles: NewTiles) -> Illegal | None:
        if len(new_tiles) == 1 and len(self.find_span(board, min(new_tiles), ACROSS)) == 1:
            return Illegal("one letter is not a word", Rule.UNKNOWN_WORD)
        return super().check_contact(board, new_tiles)


class CrossingWordsUnchecked(Bug):
    name = "crossing-words-unchecked"
    description = "looks up the main word only"
    hint = "Play a good word that makes a bad crossing word."

    def check_words(self, board_after: str, spans: list[range]) -> Illegal | None:
        return super().check_words(board_after, spans[:1])


class NoWordList(Bug):
    name = "no-word-list"
    description = "accepts any string of letters as a word"
    hint = "Place tiles properly, but spell nonsense."

    def is_word(self, tiles: str) -> bool:
        return True


class BlanksNotLookedUp(Bug):
    name = "blanks-not-looked-up"
    description = "looks words up with their blanks still in lower case, and so rejects them"
    hint = "Make a legal play with a blank in one of its words."

    def is_word(self, tiles: str) -> bool:
        return tiles.isupper() and super().is_word(tiles)


LEGALITY_BUGS: tuple[type[Bug], ...] = (
    EmptyPlayAccepted,
    OffBoardTilesDropped,
    LastLineRejected,
    SameSquareAccepted,
    OverwritesTiles,
    NoLineCheck,
    NoGapCheck,
    OldTilesAreGaps,
    AssumesReadingOrder,
    NoCentreCheck,
    OneTileOpening,
    NoContactCheck,
    DiagonalContact,
    ParallelPlaysRejected,
    RowsWrap,
    FirstLineUnread,
    TilesBeforeIgnored,
    TilesAfterIgnored,
    OneTileMustReadAcross,
    CrossingWordsUnchecked,
    NoWordList,
    BlanksNotLookedUp,
)
