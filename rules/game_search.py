"""Backward search for a game that builds a board.

The search undoes plays until only the centre remains. It is fast because boards decompose. In the
graph whose nodes are words and whose edges are the tiles where two words cross, everything beyond
a bridge can be played last, outward from that tile, and the play orders of the two sides are
independent. So each block between bridges is searched separately, and most blocks are one word.

A set of tiles is a bitmask with one bit per square. The row stride is 16 bits, so that a shift
never wraps a tile around the edge of the board.
"""

from collections.abc import Iterator, Set
from contextlib import suppress
from typing import NamedTuple

from rules.board import CENTRE, EMPTY, RACK_SIZE, SIZE, TILE_VALUES, Placement, split_rows
from rules.referee import Play

STRIDE = SIZE + 1
_ACROSS, _DOWN = 1, STRIDE
_DIRECTION_SUM = _ACROSS + _DOWN  # subtracting one direction gives the perpendicular one
_CENTRE = 1 << (CENTRE + CENTRE // SIZE)
_OCCUPANCY_TABLE = str.maketrans(dict.fromkeys(TILE_VALUES, "1") | {EMPTY: "0"})
# The step limit of the first attempt, and its increase per restart.
_INITIAL_STEP_LIMIT, _STEP_LIMIT_INCREMENT = 600, 100
_SHUFFLE_PRIME = 1009

WordRun = tuple[int, int]  # a word's bitmask and direction


class StepLimitExceeded(Exception):
    """The search reached its step limit without a result."""


class DisconnectedTile(NamedTuple):
    """A tile that is not connected to the centre."""

    placement: Placement


class UnreachableWords(NamedTuple):
    """Words that no sequence of legal plays builds."""

    words: tuple[str, ...]
    start: Placement  # the root tile from which they must be built


class _WordBlock(NamedTuple):
    tiles: int
    root: int  # the tile present before the block is built; the centre is part of the opening
    runs: list[WordRun]


def find_game(
    board: str, words: Set[str], max_steps: int
) -> tuple[Play, ...] | DisconnectedTile | UnreachableWords:
    """Return legal plays that build `board`, or the reason that none exist.

    `board` must have at least two tiles, cover the centre and contain only `words`.
    Raise StepLimitExceeded if the search needs more than `max_steps`.
    """
    search = _GameSearch(board, words)
    # Refuting an early wrong choice can take exponentially many orders of the unrelated plays.
    # Restarting with another move order avoids that, and memoized results are preserved.
    attempt = 0
    while max_steps > 0:
        step_limit = min(max_steps, _INITIAL_STEP_LIMIT + attempt * _STEP_LIMIT_INCREMENT)
        with suppress(StepLimitExceeded):
            return search.run_attempt(step_limit, attempt)
        max_steps -= step_limit
        attempt += 1
    raise StepLimitExceeded


class _GameSearch:
    def __init__(self, board: str, words: Set[str]) -> None:
        self._tiles = EMPTY.join(split_rows(board))
        self._letters = self._tiles.upper()
        self._words = words
        self._remaining_steps = self._attempt = 0
        self._solutions: dict[tuple[int, int], list[int] | None] = {}
        self._pinned_tiles: dict[int, int] = {}

    def run_attempt(
        self, max_steps: int, attempt: int
    ) -> tuple[Play, ...] | DisconnectedTile | UnreachableWords:
        """Run one attempt of at most `max_steps`. `attempt` seeds the move order."""
        self._remaining_steps, self._attempt = max_steps, attempt
        tiles = int(self._tiles.translate(_OCCUPANCY_TABLE)[::-1], 2)
        blocks, connected = self._split_into_blocks(tiles, _CENTRE)
        if connected != tiles:
            return DisconnectedTile(self._to_placements(tiles ^ connected)[0])
        plays: list[int] = []
        for block in blocks:
            if (block_plays := self._solve_block(block)) is None:
                words = sorted(
                    (self._get_letters(*run) for run in block.runs), key=len, reverse=True
                )
                return UnreachableWords(tuple(words), self._to_placements(block.root)[0])
            plays += block_plays
        plays[0] |= _CENTRE
        return tuple(map(self._to_placements, plays))

    def _solve_block(self, block: _WordBlock) -> list[int] | None:
        """Return the plays that build `block` from its root, in order, or None. Memoized."""
        tiles, root, runs = block
        if len(runs) == 1 and tiles.bit_count() <= RACK_SIZE + (root != _CENTRE):
            return [tiles ^ root]
        if (tiles, root) not in self._solutions:
            self._solutions[tiles, root] = self._search_block(block)
        return self._solutions[tiles, root]

    def _search_block(self, block: _WordBlock) -> list[int] | None:
        """Try each possible last play of `block`, and recursively solve the remaining tiles."""
        for last_play in self._iter_last_plays(block):
            remaining_tiles = block.tiles ^ last_play
            if remaining_tiles == block.root:
                continue  # too long for one play, or `_solve_block` would have returned it
            blocks, connected = self._split_into_blocks(remaining_tiles, block.root)
            if connected != remaining_tiles:
                continue
            plays: list[int] = []
            for subblock in blocks:
                if (block_plays := self._solve_block(subblock)) is None:
                    break
                plays += block_plays
            else:
                return [*plays, last_play]
        return None

    def _split_into_blocks(self, tiles: int, root: int) -> tuple[list[_WordBlock], int]:
        """Split `tiles` at bridges. Return the blocks, parents first, and the connected tiles."""
        across = tiles & (tiles << _ACROSS | tiles >> _ACROSS)
        crossings = across & (tiles << _DOWN | tiles >> _DOWN)
        seen = {_ACROSS: 0, _DOWN: 0}
        blocks: list[_WordBlock] = []
        runs: list[WordRun] = []

        def visit_word(entry: int, step: int) -> tuple[int, int]:
            """Return the subtree's tiles in this block, and those in only one word of it."""
            word = entry
            while (extended := word | tiles & (word << step | word >> step)) != word:
                word = extended
            seen[step] |= word
            runs.append((word, step))
            cross_step = _DIRECTION_SUM - step
            block = single_word_tiles = word
            exits = word & crossings
            while exits := exits & ~seen[cross_step]:
                tile = exits & -exits
                run_count = len(runs)
                subtree_tiles, subtree_single_word_tiles = visit_word(tile, cross_step)
                # The opening may cross the centre in either direction, so that is never a bridge.
                if subtree_single_word_tiles & crossings == tile != root:
                    blocks.append(_WordBlock(subtree_tiles, tile, runs[run_count:]))
                    del runs[run_count:]
                else:
                    block |= subtree_tiles
                single_word_tiles ^= subtree_single_word_tiles
            return block, single_word_tiles

        root_block_tiles, _ = visit_word(root, _ACROSS if root & across else _DOWN)
        blocks.append(_WordBlock(root_block_tiles, root, runs))
        self._consume_steps(len(runs) + len(blocks))
        return blocks[::-1], seen[_ACROSS] | seen[_DOWN]

    def _iter_last_plays(self, block: _WordBlock) -> Iterator[int]:
        """Yield every play whose removal leaves only valid words, most likely first."""
        pinned = {_ACROSS: block.root, _DOWN: block.root}
        for word, step in block.runs:
            pinned[_DIRECTION_SUM - step] |= self._find_pinned_tiles(word, step)
        # Words far from the root are last in `runs`, and tend to be played last in a game.
        candidates = [(word, step, word & ~pinned[step]) for word, step in reversed(block.runs)]
        candidates.sort(key=lambda run: (run[0] ^ run[2]).bit_count() - run[2].bit_count())
        if self._attempt:
            candidates.sort(key=lambda run: run[0] * self._attempt % _SHUFFLE_PRIME)
        tried = {0}
        for word, step, removable in candidates:
            if (
                removable
                and removable.bit_count() <= RACK_SIZE
                and self._are_fragments_valid(word ^ removable, step)
            ):
                tried.add(removable)
                yield removable
        for word, step, removable in candidates:
            for play in self._iter_removals(word, step, removable, RACK_SIZE):
                if play not in tried:
                    tried.add(play)
                    yield play

    def _iter_removals(self, word: int, step: int, removable: int, max_tiles: int) -> Iterator[int]:
        """Yield each subset of `removable`, up to `max_tiles`, that leaves only valid fragments."""
        self._consume_steps(1)
        candidates = word & removable if max_tiles else 0
        while candidates:
            tile = candidates & -candidates
            candidates ^= tile
            prefix = word & (tile - 1)
            if self._is_valid_fragment(prefix, step):
                for suffix_tiles in self._iter_removals(
                    word ^ prefix ^ tile, step, removable, max_tiles - 1
                ):
                    yield tile | suffix_tiles
        if self._is_valid_fragment(word, step):
            yield 0

    def _find_pinned_tiles(self, word: int, step: int) -> int:
        """Return the tiles of `word` that no crossing play can have added.

        Removing such a tile leaves an invalid fragment.
        """
        if word not in self._pinned_tiles:
            text, words = self._get_letters(word, step), self._words
            first, last = word & -word, len(text) - 1
            pinned = 0
            for index in range(last + 1):
                if (index > 1 and text[:index] not in words) or (
                    index < last - 1 and text[index + 1 :] not in words
                ):
                    pinned |= first << index * step
            self._pinned_tiles[word] = pinned
        return self._pinned_tiles[word]

    def _are_fragments_valid(self, remaining_tiles: int, step: int) -> bool:
        """Return whether every contiguous fragment of `remaining_tiles` is valid."""
        ends = remaining_tiles & ~(remaining_tiles >> step)
        while ends:
            end = ends & -ends
            fragment = remaining_tiles & (2 * end - 1)
            if not self._is_valid_fragment(fragment, step):
                return False
            ends ^= end
            remaining_tiles ^= fragment
        return True

    def _is_valid_fragment(self, fragment: int, step: int) -> bool:
        """Return whether `fragment` is empty, a single tile or a word in the word list."""
        return fragment.bit_count() < 2 or self._get_letters(fragment, step) in self._words

    def _get_letters(self, word: int, step: int) -> str:
        return self._letters[(word & -word).bit_length() - 1 : word.bit_length() : step]

    def _to_placements(self, tiles: int) -> Play:
        play = []
        while tiles:
            index = tiles.bit_length() - 1
            tiles ^= 1 << index
            play.append(Placement(index // STRIDE + 1, index % STRIDE + 1, self._tiles[index]))
        return tuple(play[::-1])

    def _consume_steps(self, step_count: int) -> None:
        self._remaining_steps -= step_count
        if self._remaining_steps < 0:
            raise StepLimitExceeded
