"""Minimize a failing case while keeping it fair and failing."""

from collections.abc import Callable, Iterator, Sequence, Set
from itertools import combinations

from rules.board import ACROSS, DOWN, EMPTY, EMPTY_BOARD, RACK_SIZE, Position
from rules.fairness import Fair, FairnessAuditor
from rules.referee import Legal, Play, Referee

# Returns the first position that the program fails. Takes a batch because launches are expensive.
FindFirstFailing = Callable[[Sequence[Position]], Position | None]


def shrink_position(
    position: Position,
    find_first_failing: FindFirstFailing,
    referee: Referee,
    auditor: FairnessAuditor,
) -> Position:
    """Reduce `position` until no smaller fair reduction fails, and return the result."""
    tried = {position}
    while True:
        fair_candidates = list(iter_fair_reductions(position, referee, auditor, tried))
        failing = find_first_failing(fair_candidates) if fair_candidates else None
        if failing is None:
            return position
        tried.update(fair_candidates[: fair_candidates.index(failing)])
        position = failing


def iter_fair_reductions(
    position: Position, referee: Referee, auditor: FairnessAuditor, excluded: Set[Position]
) -> Iterator[Position]:
    """Yield the fair reductions of `position` that are not in `excluded`, the smallest first."""
    size = _measure_size(position)
    smaller = {c for c in _iter_reductions(position, referee, auditor) if _measure_size(c) < size}
    for candidate in sorted(smaller - excluded, key=lambda c: (_measure_size(c), c)):
        if isinstance(auditor.audit_position(candidate), Fair):
            yield candidate


def _measure_size(position: Position) -> tuple[int, int, bool]:
    """Return the sort key to minimize: (tile count, blank count, whether the play is unsorted)."""
    tiles = position.get_all_tiles()
    return len(tiles), sum(map(str.islower, tiles)), list(position.play) != sorted(position.play)


def _iter_reductions(
    position: Position, referee: Referee, auditor: FairnessAuditor
) -> Iterator[Position]:
    board, play = position
    fairness = auditor.audit_board(board)
    game = fairness.game if isinstance(fairness, Fair) else ()
    for smaller_board in (*_iter_shorter_game_boards(game, referee), *_iter_trimmed_boards(board)):
        yield Position(smaller_board, play)
    for simpler_play in _iter_simpler_plays(play):
        yield Position(board, simpler_play)
    # An earlier play of the game may trigger the same bug on a smaller board.
    for turn, earlier_play in enumerate(game):
        yield Position(_replay_game(game[:turn], referee), earlier_play)


def _iter_shorter_game_boards(game: Sequence[Play], referee: Referee) -> Iterator[str]:
    """Yield the boards that result from removing a range of plays and those that depend on it."""
    for start in range(len(game)):
        stops = {len(game), *(start + (1 << power) for power in range(len(game).bit_length()))}
        for stop in stops:
            yield _replay_game([*game[:start], *game[stop:]], referee)


def _replay_game(game: Sequence[Play], referee: Referee) -> str:
    """Return the board that `game` builds, skipping its illegal plays."""
    board = EMPTY_BOARD
    for play in game:
        turn = Position(board, play)
        if isinstance(referee.judge(turn), Legal):
            board = turn.apply_play()
    return board


def _iter_trimmed_boards(board: str) -> Iterator[str]:
    """Yield `board` with a few consecutive tiles removed, or a blank replaced by its letter."""
    for square, tile in enumerate(board):
        if tile.islower():
            yield board[:square] + tile.upper() + board[square + 1 :]
        for step in (ACROSS, DOWN):
            trimmed = board
            for index in range(square, len(board), step)[:RACK_SIZE]:
                if board[index] == EMPTY:
                    break
                trimmed = trimmed[:index] + EMPTY + trimmed[index + 1 :]
                yield trimmed


def _iter_simpler_plays(play: Play) -> Iterator[Play]:
    yield tuple(sorted(play))
    for count in range(len(play)):
        yield from combinations(play, count)
    for index, placement in enumerate(play):
        yield (*play[:index], placement._replace(tile=placement.tile.upper()), *play[index + 1 :])
