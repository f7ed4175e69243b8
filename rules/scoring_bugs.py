"""Typical bugs in scoring a legal play."""

from rules.board import BINGO_BONUS, CENTRE, LETTER_FACTORS, RACK_SIZE, TILE_VALUES, WORD_FACTORS
from rules.bug import Bug
from rules.referee import NewTiles, ScoredWord

_PLAIN = "."


class NoCentreDouble(Bug):
    name = "no-centre-double"
    description = "does not double the word on the centre square"
    hint = "Make a legal first play."

    def get_premium(self, square: int, tile: str) -> str:
        return _PLAIN if square == CENTRE else super().get_premium(square, tile)


class TripleLetterDoubles(Bug):
    name = "triple-letter-doubles"
    description = "only doubles a tile on a triple letter square"
    hint = "Put a tile on a triple letter square, such as row 6, column 6."

    def get_premium(self, square: int, tile: str) -> str:
        return super().get_premium(square, tile).replace("t", "d")


class TripleWordDoubles(Bug):
    name = "triple-word-doubles"
    description = "only doubles a word on a triple word square"
    hint = "Put a tile on a triple word square, such as row 8, column 15."

    def get_premium(self, square: int, tile: str) -> str:
        return super().get_premium(square, tile).replace("T", "D")


class BlankSkipsPremium(Bug):
    name = "blank-skips-premium"
    description = "ignores a word premium under a blank"
    hint = "Put a blank on a double or triple word square."

    def get_premium(self, square: int, tile: str) -> str:
        return _PLAIN if tile.islower() else super().get_premium(square, tile)


class LetterPremiumsReused(Bug):
    name = "letter-premiums-reused"
    description = "counts letter premiums again under tiles that were already on the board"
    hint = "Play through a tile that stands on a double or triple letter square."

    def score_word(self, board_after: str, new_tiles: NewTiles, span: range) -> ScoredWord:
        word = super().score_word(board_after, new_tiles, span)
        points = [
            value
            if square in new_tiles
            else value * LETTER_FACTORS[self.get_premium(square, board_after[square])]
            for square, value in zip(span, word.points, strict=True)
        ]
        return word._replace(points=tuple(points))


class WordPremiumsReused(Bug):
    name = "word-premiums-reused"
    description = "counts word premiums again under tiles that were already on the board"
    hint = "Extend the first word of the game, which covers the centre."

    def score_word(self, board_after: str, new_tiles: NewTiles, span: range) -> ScoredWord:
        word = super().score_word(board_after, new_tiles, span)
        for square in span:
            factor = WORD_FACTORS[self.get_premium(square, board_after[square])]
            if square not in new_tiles and factor > 1:
                word = word._replace(factor=self.combine_word_factors(word.factor, factor))
        return word


class OneWordPremiumOnly(Bug):
    name = "one-word-premium-only"
    description = "counts only one of two word premiums under a word"
    hint = "Cover two double word squares with one word, as in row 5 from column 5 to 11."

    def combine_word_factors(self, factor: int, premium_factor: int) -> int:
        return premium_factor


class WordPremiumsAdded(Bug):
    name = "word-premiums-added"
    description = "adds word premiums instead of multiplying them"
    hint = "Cover two triple word squares with one word: that is times 9, not times 6."

    def combine_word_factors(self, factor: int, premium_factor: int) -> int:
        return premium_factor if factor == 1 else factor + premium_factor


class NewBlanksScore(Bug):
    name = "new-blanks-score"
    description = "gives a blank in the play the value of its letter"
    hint = "Make a legal play with a blank."

    def get_new_tile_value(self, tile: str) -> int:
        return super().get_new_tile_value(tile.upper())


class OldBlanksScore(Bug):
    name = "old-blanks-score"
    description = "gives a blank on the board the value of its letter"
    hint = "Play through a blank that is already on the board."

    def get_old_tile_value(self, tile: str) -> int:
        return super().get_old_tile_value(tile.upper())


class OldTilesUnscored(Bug):
    name = "old-tiles-unscored"
    description = "scores only the new tiles of a word"
    hint = "Make a word that uses a tile already on the board."

    def get_old_tile_value(self, tile: str) -> int:
        return 0


class HighValuesMixedUp(Bug):
    name = "high-values-mixed-up"
    description = "values J and X at 10, like Q and Z"
    hint = "Score a word with a J or an X."

    def get_new_tile_value(self, tile: str) -> int:
        return self._replace_high_value(super().get_new_tile_value(tile))

    def get_old_tile_value(self, tile: str) -> int:
        return self._replace_high_value(super().get_old_tile_value(tile))

    def _replace_high_value(self, value: int) -> int:
        return TILE_VALUES["Z"] if value == TILE_VALUES["X"] else value


class CrossingWordsUnscored(Bug):
    name = "crossing-words-unscored"
    description = "scores the main word only"
    hint = "Make two or more words with one play."

    def score_words(
        self, board_after: str, new_tiles: NewTiles, spans: list[range]
    ) -> tuple[ScoredWord, ...]:
        return super().score_words(board_after, new_tiles, spans[:1])


class CrossingWordsUnmultiplied(Bug):
    name = "crossing-words-unmultiplied"
    description = "applies word premiums to the main word only"
    hint = "Put a tile that makes two words on a double or triple word square."

    def score_words(
        self, board_after: str, new_tiles: NewTiles, spans: list[range]
    ) -> tuple[ScoredWord, ...]:
        words = super().score_words(board_after, new_tiles, spans)
        return (*words[:1], *[word._replace(factor=1) for word in words[1:]])


class CrossingLettersPlain(Bug):
    name = "crossing-letters-plain"
    description = "applies letter premiums to the main word only"
    hint = "Put a tile that makes two words on a double or triple letter square."

    def score_words(
        self, board_after: str, new_tiles: NewTiles, spans: list[range]
    ) -> tuple[ScoredWord, ...]:
        words = super().score_words(board_after, new_tiles, spans)
        return (*words[:1], *[self._remove_letter_premiums(word, new_tiles) for word in words[1:]])

    def _remove_letter_premiums(self, word: ScoredWord, new_tiles: NewTiles) -> ScoredWord:
        points = [
            self.get_new_tile_value(new_tiles[square]) if square in new_tiles else value
            for square, value in zip(word.squares, word.points, strict=True)
        ]
        return word._replace(points=tuple(points))


class WholePlayMultiplied(Bug):
    name = "whole-play-multiplied"
    description = "applies the main word's premium to every word of the play"
    hint = "Cover a word premium with one tile, and make a crossing word with another."

    def score_words(
        self, board_after: str, new_tiles: NewTiles, spans: list[range]
    ) -> tuple[ScoredWord, ...]:
        words = super().score_words(board_after, new_tiles, spans)
        return tuple([word._replace(factor=words[0].factor) for word in words])


class OneTileWordTwice(Bug):
    name = "one-tile-word-twice"
    description = "scores the word of a one-tile play twice, as main and as crossing word"
    hint = "Add a single tile to a word."

    def score_words(
        self, board_after: str, new_tiles: NewTiles, spans: list[range]
    ) -> tuple[ScoredWord, ...]:
        words = super().score_words(board_after, new_tiles, spans)
        return words * 2 if len(new_tiles) == len(spans) == 1 else words


class SingleLetterScored(Bug):
    name = "lone-letter-scored"
    description = "scores a single tile as a word of its own in the direction where it makes none"
    hint = "Play a single tile that makes just one word."

    def score_words(
        self, board_after: str, new_tiles: NewTiles, spans: list[range]
    ) -> tuple[ScoredWord, ...]:
        if len(new_tiles) == len(spans) == 1:
            spans = [*spans, range(min(new_tiles), min(new_tiles) + 1)]
        return super().score_words(board_after, new_tiles, spans)


class NoBingo(Bug):
    name = "no-bingo"
    description = "gives no 50 points for playing seven tiles"
    hint = "Make a legal play of seven tiles."

    def compute_bonus(self, new_tiles: NewTiles, words: tuple[ScoredWord, ...]) -> int:
        return 0


class BingoMultiplied(Bug):
    name = "bingo-multiplied"
    description = "adds the 50 points for seven tiles before the word premium, not after"
    hint = "Play seven tiles over a double or triple word square."

    def compute_bonus(self, new_tiles: NewTiles, words: tuple[ScoredWord, ...]) -> int:
        return super().compute_bonus(new_tiles, words) * (words[0].factor if words else 1)


class BingoByWordLength(Bug):
    name = "bingo-by-word-length"
    description = "gives the 50 points for a word of seven letters or more, however few are new"
    hint = "Make a word of seven or more letters with fewer than seven tiles."

    def compute_bonus(self, new_tiles: NewTiles, words: tuple[ScoredWord, ...]) -> int:
        if len(new_tiles) < RACK_SIZE and words and len(words[0].tiles) >= RACK_SIZE:
            return BINGO_BONUS
        return super().compute_bonus(new_tiles, words)


SCORING_BUGS: tuple[type[Bug], ...] = (
    NoCentreDouble,
    TripleLetterDoubles,
    TripleWordDoubles,
    BlankSkipsPremium,
    LetterPremiumsReused,
    WordPremiumsReused,
    OneWordPremiumOnly,
    WordPremiumsAdded,
    NewBlanksScore,
    OldBlanksScore,
    OldTilesUnscored,
    HighValuesMixedUp,
    CrossingWordsUnscored,
    CrossingWordsUnmultiplied,
    CrossingLettersPlain,
    WholePlayMultiplied,
    OneTileWordTwice,
    SingleLetterScored,
    NoBingo,
    BingoMultiplied,
    BingoByWordLength,
)
