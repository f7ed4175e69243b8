"""Generate seeded random games, and near misses: plays that are almost legal."""

from collections import Counter
from collections.abc import Callable, Iterator, Set
from functools import lru_cache
from random import Random
from string import ascii_uppercase

from rules.board import (
    ACROSS,
    BLANK_COUNT,
    CENTRE,
    DOWN,
    EMPTY,
    EMPTY_BOARD,
    NEIGHBOURS,
    RACK_SIZE,
    SIZE,
    SQUARE_COUNT,
    TILE_COUNTS,
    Placement,
    Position,
    to_coordinates,
    to_square_index,
)
from rules.fairness import check_tile_counts
from rules.referee import Legal, Play, Referee
from rules.wordfinder import WordFinder

_PLAY_LENGTHS = (1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 7, 7, 7)
_GAME_LENGTHS = (2, 5, 9, 14, 20, 30)
_MAX_ATTEMPTS = 60  # per play; the game ends if all fail
_BLANK_PROBABILITY = 0.05
_MAX_UNPRODUCTIVE_GAMES = (
    200  # consecutive games with no new position; the word list is then exhausted
)


def generate_positions(referee: Referee, seed: int) -> Iterator[Position]:
    """Yield distinct fair positions, about half of them legal, until no new ones are found."""
    player = RandomPlayer(referee, Random(seed))
    seen: set[str] = set()
    unproductive_count = 0
    while unproductive_count < _MAX_UNPRODUCTIVE_GAMES:
        unproductive_count += 1
        for turn in player.play_game():
            for position in (turn, player.generate_near_miss(turn)):
                identity = position.get_identity()
                if identity not in seen and check_tile_counts(position) is None:
                    seen.add(identity)
                    unproductive_count = 0
                    yield position


@lru_cache(maxsize=2)
def _get_word_finder(words: Set[str]) -> WordFinder:
    return WordFinder(words)


class RandomPlayer:
    """Plays random games against itself, using any tiles that remain in the bag."""

    def __init__(self, referee: Referee, random: Random) -> None:
        self._referee = referee
        self._random = random
        self._finder = _get_word_finder(frozenset(referee.words))
        self._find_valid_letters_cached = lru_cache(maxsize=1 << 16)(self._find_valid_letters)
        self._mutators: tuple[Callable[[Position], Play | None], ...] = (
            self._play_ignoring_crossings,
            self._play_ignoring_adjacent_tiles,
            self._play_without_anchor,
            self._replace_letter,
            self._remove_tile,
            self._move_tile,
            self._append_second_play,
            self._add_duplicate_square,
            self._play_on_occupied_square,
            self._add_off_board_tile,
            self._truncate_play,
        )

    def play_game(self) -> Iterator[Position]:
        """Yield the position of each turn of one game: a legal play and the board before it."""
        board = EMPTY_BOARD
        for _ in range(self._random.choice(_GAME_LENGTHS)):
            play = self.generate_legal_play(board)
            if play is None:
                return
            turn = Position(board, play)
            yield turn
            board = turn.apply_play()

    def generate_legal_play(self, board: str) -> Play | None:
        """Return a random legal play on `board`, or None after _MAX_ATTEMPTS failed attempts."""
        anchors = _find_anchors(board)
        for _ in range(_MAX_ATTEMPTS):
            play = self._fill_window(
                board, self._choose_window(board, self._random.choice(anchors))
            )
            if play and isinstance(self._referee.judge(Position(board, play)), Legal):
                return play
        return None

    def generate_near_miss(self, turn: Position) -> Position:
        """Return a play on `turn.board` that probably breaks exactly one rule. May be unfair."""
        while (play := self._random.choice(self._mutators)(turn)) is None:
            pass
        return Position(turn.board, play)

    # Play generation

    def _choose_window(self, board: str, square: int, include_adjacent_tiles: bool = True) -> range:
        """Return a random range of squares in one row or column through the empty `square`.

        If `include_adjacent_tiles`, extend the range over the tiles that touch its ends.
        """
        step = self._random.choice((ACROSS, DOWN))
        low, high = self._referee.get_line_ends(square, step)
        empty_squares = [index for index in range(low, high + 1, step) if board[index] == EMPTY]
        count = min(self._random.choice(_PLAY_LENGTHS), len(empty_squares))
        start = min(
            max(empty_squares.index(square) - self._random.randrange(count), 0),
            len(empty_squares) - count,
        )
        first, last = empty_squares[start], empty_squares[start + count - 1]
        if include_adjacent_tiles:
            first = self._referee.find_span(board, first, step)[0]
            last = self._referee.find_span(board, last, step)[-1]
        return range(first, last + 1, step)

    def _fill_window(self, board: str, window: range, check_crossings: bool = True) -> Play | None:
        """Return a play of tiles from the bag that makes `window` a word, or None on failure."""
        if len(window) < 2:
            return None
        bag = Counter(TILE_COUNTS)
        bag.subtract(Counter(board))
        blank_count = BLANK_COUNT + sum(count for tile, count in bag.items() if tile.islower())
        available_letters = "".join([tile for tile in ascii_uppercase if bag[tile] > 0])
        pattern = []
        for square in window:
            if board[square] != EMPTY:
                pattern.append(board[square].upper())
            elif check_crossings and (span := self._find_crossing_span(board, square, window)):
                pattern.append(
                    self._find_valid_letters_cached(
                        board[span.start : span.stop : span.step].upper()
                    )
                )
            else:
                pattern.append(available_letters)
        word = self._finder.pick_word(pattern, self._random)
        if word is None:
            return None
        play = []
        for square, tile in zip(window, word, strict=True):
            if board[square] != EMPTY:
                continue
            if blank_count and (bag[tile] <= 0 or self._random.random() < _BLANK_PROBABILITY):
                tile, blank_count = tile.lower(), blank_count - 1
            elif bag[tile] <= 0:
                return None
            bag[tile] -= 1
            play.append(Placement(*to_coordinates(square), tile))
        if self._random.random() < 0.2:
            self._random.shuffle(play)
        return tuple(play)

    def _find_crossing_span(self, board: str, square: int, window: range) -> range | None:
        span = self._referee.find_span(board, square, ACROSS + DOWN - window.step)
        return span if len(span) > 1 else None

    def _find_valid_letters(self, gapped_word: str) -> str:
        """Return the letters that make `gapped_word` a word when they replace its EMPTY square."""
        words = self._referee.words
        return "".join(
            [tile for tile in ascii_uppercase if gapped_word.replace(EMPTY, tile) in words]
        )

    # Mutators: each derives a near miss from a legal turn, or returns None if it cannot

    def _play_ignoring_crossings(self, turn: Position) -> Play | None:
        anchor = self._random.choice(_find_anchors(turn.board))
        return self._fill_window(
            turn.board, self._choose_window(turn.board, anchor), check_crossings=False
        )

    def _play_ignoring_adjacent_tiles(self, turn: Position) -> Play | None:
        anchor = self._random.choice(_find_anchors(turn.board))
        return self._fill_window(
            turn.board, self._choose_window(turn.board, anchor, include_adjacent_tiles=False)
        )

    def _play_without_anchor(self, turn: Position) -> Play | None:
        """Play a word at a random square, half the time at an edge, to detect row wraparound."""
        square = self._random.randrange(SQUARE_COUNT)
        if self._random.random() < 0.5:
            square = self._random.choice(self._referee.get_line_ends(square, ACROSS))
        if turn.board[square] != EMPTY:
            return None
        return self._fill_window(turn.board, self._choose_window(turn.board, square))

    def _replace_letter(self, turn: Position) -> Play:
        return self._replace_random_placement(
            turn.play, lambda old: [old._replace(tile=self._choose_letter())]
        )

    def _remove_tile(self, turn: Position) -> Play:
        return self._replace_random_placement(turn.play, lambda old: [])

    def _move_tile(self, turn: Position) -> Play:
        row_offset, column_offset = self._random.choice(((0, 1), (1, 0), (0, -1), (-1, 0)))
        return self._replace_random_placement(
            turn.play,
            lambda old: [Placement(old.row + row_offset, old.column + column_offset, old.tile)],
        )

    def _append_second_play(self, turn: Position) -> Play | None:
        play = turn.play + (self.generate_legal_play(turn.apply_play()) or ())
        return play if len(turn.play) < len(play) <= RACK_SIZE else None

    def _add_duplicate_square(self, turn: Position) -> Play:
        tile = self._random.choice((None, self._choose_letter()))
        return self._replace_random_placement(
            turn.play, lambda old: [old._replace(tile=tile or old.tile), old]
        )

    def _play_on_occupied_square(self, turn: Position) -> Play | None:
        """Return a play that would be legal if one tile were removed from the board."""
        occupied_squares = [square for square, tile in enumerate(turn.board) if tile != EMPTY]
        if not occupied_squares:
            return None
        square = self._random.choice(occupied_squares)
        board = turn.board[:square] + EMPTY + turn.board[square + 1 :]
        return self._fill_window(board, self._choose_window(board, square))

    def _add_off_board_tile(self, turn: Position) -> Play | None:
        row, column, _ = self._random.choice(turn.play)
        off_board_squares = [(r, column) for r, edge in ((0, 1), (SIZE + 1, SIZE)) if row == edge]
        off_board_squares += [(row, c) for c, edge in ((0, 1), (SIZE + 1, SIZE)) if column == edge]
        if not off_board_squares:
            return None
        return (
            *turn.play,
            Placement(*self._random.choice(off_board_squares), self._choose_letter()),
        )

    def _truncate_play(self, turn: Position) -> Play:
        """Return a proper prefix of the play or, for an opening, only its centre tile."""
        centre = tuple(
            placement
            for placement in turn.play
            if to_square_index(placement.row, placement.column) == CENTRE
        )
        return centre or turn.play[: self._random.randrange(len(turn.play))]

    def _replace_random_placement(
        self, play: Play, transform: Callable[[Placement], list[Placement]]
    ) -> Play:
        """Replace a random placement of `play` with the placements that `transform` returns."""
        index = self._random.randrange(len(play))
        return (*play[:index], *transform(play[index]), *play[index + 1 :])

    def _choose_letter(self) -> str:
        return self._random.choice(ascii_uppercase)


@lru_cache(maxsize=4)
def _find_anchors(board: str) -> list[int]:
    """Return the anchors: the empty squares of which a legal play must cover at least one."""
    adjacent_squares = {
        neighbour
        for square, tile in enumerate(board)
        if tile != EMPTY
        for neighbour in NEIGHBOURS[square]
    }
    return sorted(square for square in adjacent_squares if board[square] == EMPTY) or [CENTRE]
