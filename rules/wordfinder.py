"""Pick random words that match a pattern, by intersecting bitmasks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random
from string import ascii_uppercase


class WordFinder:
    def __init__(self, words: Iterable[str]) -> None:
        self._words_by_length: dict[int, list[str]] = defaultdict(list)
        for word in sorted(words):  # set order is not deterministic across runs
            self._words_by_length[len(word)].append(word)
        self._letter_masks: dict[tuple[int, int], dict[str, int]] = {}

    def pick_word(self, pattern: Sequence[str], random: Random) -> str | None:
        """Return a random word with each `word[i]` in `pattern[i]`, or None if there is none."""
        words = self._words_by_length[len(pattern)]
        match_mask = (1 << len(words)) - 1
        for index, letters in sorted(enumerate(pattern), key=lambda item: len(item[1])):
            if not match_mask:
                return None
            letter_masks = self._get_letter_masks(len(pattern), index)
            if 2 * len(letters) > len(ascii_uppercase):
                for letter in set(ascii_uppercase).difference(letters):
                    match_mask ^= match_mask & letter_masks[letter]
            else:
                allowed_mask = 0
                for letter in letters:
                    allowed_mask |= letter_masks[letter]
                match_mask &= allowed_mask
        if not match_mask:
            return None
        selected_mask = match_mask & ((2 << random.randrange(len(words))) - 1) or match_mask
        return words[-selected_mask.bit_length()]

    def _get_letter_masks(self, length: int, index: int) -> dict[str, int]:
        """Map each letter to a bitmask of the words with it at `index`. The last word is bit 0."""
        if (length, index) not in self._letter_masks:
            column = "".join(self._words_by_length[length])[index::length].encode()
            self._letter_masks[length, index] = {
                letter: int(column.translate(_make_translation_table(letter)), 2)
                for letter in ascii_uppercase
            }
        return self._letter_masks[length, index]


def _make_translation_table(letter: str) -> bytes:
    """Return a `bytes.translate` table that maps `letter` to "1" and other bytes to "0"."""
    return (b"0" * ord(letter) + b"1").ljust(256, b"0")
