"""Mutate, splice and reduce a text while keeping the structure of example texts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from random import Random

from tournament.grading.fuzzing.structure import ListGroup, Span, TextStructure
from tournament.grading.fuzzing.tokens import (
    LONG_LENGTHS,
    Token,
    TokenType,
    build_alphabet,
    choose_boundary,
    iter_simpler_values,
    mutate_characters,
    mutate_number,
    split_tokens,
)

MAX_TEXT_LENGTH = 20_000  # a longer text is neither mutated nor produced
_MAX_SEEN_VALUES = 200  # per field
# Minimal texts are few, and a duplicate is drawn again, so they take less of the budget than this.
_MINIMAL_TEXT_SHARE = 0.18
_SMALL_RANGES = ((-1, 1), (-2, 2), (-2, 2), (-9, 9), (0, 2), (1, 3), (1, 10), (0, 31))
_JSON_CONSTANTS = {"true": "false", "false": "true", "null": "null"}

type _Field = tuple[object, ...]  # equal for tokens that have the same role in different texts


class TextMutator:
    def __init__(self, examples: Sequence[str], dictionary: Sequence[str] = ()) -> None:
        """`dictionary` has more words and numbers to try than those of `examples`."""
        self._structure = TextStructure(examples)
        self._seen_values = defaultdict[_Field, list[str]](list)
        values_by_type = defaultdict[TokenType, list[str]](list)
        for text in examples:
            for token, token_field in self._find_mutable_tokens(text).items():
                values_by_type[token.type].append(token.text)
                if len(self._seen_values[token_field]) < _MAX_SEEN_VALUES:
                    self._seen_values[token_field].append(token.text)
        words = values_by_type[TokenType.WORD]
        self._word_alphabet = build_alphabet(words)
        self._string_alphabet = build_alphabet([s[1:-1] for s in values_by_type[TokenType.STRING]])
        # Words among numbers, or words that mostly recur, are commands: not free text.
        self._has_keywords = bool(words) and (
            len(values_by_type[TokenType.NUMBER]) >= len(words) / 2
            or len(Counter(words)) < len(words) / 3
        )
        is_free_text = not self._has_keywords and len(words) > len(values_by_type[TokenType.STRING])
        is_free_text &= not any(text.lstrip().startswith(("{", "[")) for text in examples)
        self._line_alphabet = build_alphabet(examples) if is_free_text else []
        extra_tokens = [token for text in dictionary for token in split_tokens(text)]
        self._constants = [int(t.text) for t in extra_tokens if t.text.isdecimal()]
        extra_words = [t.text for t in extra_tokens if t.type is not TokenType.NUMBER]
        self._symbols = sorted({*words, *values_by_type[TokenType.OPERATOR]})
        self._extra_symbols = sorted(set(extra_words) - set(self._symbols))

    def mutate_text(self, text: str, donor: str, random: Random) -> str:
        """Return `text` after a few mutations, which may copy parts of `donor`."""
        if random.random() < _MINIMAL_TEXT_SHARE and (
            minimal := self._build_minimal_text(text, random)
        ):
            return minimal
        weights = {
            self._mutate_token: 10,
            self._replace_all_numbers: 5,
            self._move_to_boundaries: 8,
            self._mutate_list: 4,
            self._replace_list_tail: 2,
            self._mutate_line: 5 * bool(self._line_alphabet),
        }
        for _ in range(random.choice((1, 1, 2, 2, 3, 4))):
            (mutation,) = random.choices(list(weights), list(weights.values()))
            if len(mutated := mutation(text, donor, random)) <= MAX_TEXT_LENGTH:
                text = mutated
        return text

    def iter_reductions(self, text: str) -> Iterator[str]:
        """Yield variants of `text` with list items removed, then with tokens simplified."""
        for group in self._structure.find_list_groups(text):
            for start, stop in _iter_chunk_ranges(group.length if group.is_resizable else 0):
                if stop - start < group.length:
                    yield group.select_items(text, [*range(start), *range(stop, group.length)])
        tokens = list(self._find_mutable_tokens(text))
        spans_by_text = defaultdict[str, list[Span]](list)
        for token in tokens:
            spans_by_text[token.text].append((token.start, token.stop))
        for token in tokens:
            if token.type is TokenType.WORD and self._has_keywords:
                continue
            for value in iter_simpler_values(token):
                # Equal tokens change together first, since the failure may depend on the tie.
                yield _replace_spans(text, dict.fromkeys(spans_by_text[token.text], value))
                yield _replace_spans(text, {(token.start, token.stop): value})

    def _find_mutable_tokens(self, text: str) -> dict[Token, _Field]:
        """Return the tokens of `text` with their fields, except keys, counts and function names."""
        groups = self._structure.find_list_groups(text)
        count_spans = {group.count_span for group in groups}
        has_columns = not any(g.is_resizable and g.lists[0].separator != "\n" for g in groups)
        fields: dict[Token, _Field] = {}
        key, column, previous_stop = "", 0, 0
        for token in split_tokens(text):
            column = 0 if "\n" in text[previous_stop : token.start] else column + 1
            column, previous_stop = column * bool(previous_stop), token.stop
            if token.type is TokenType.KEY:
                key = token.text
            elif (token.start, token.stop) not in count_spans and not text.startswith(
                "(", token.stop
            ):
                # A command is mostly replaced by another that also has, or lacks, arguments.
                takes_arguments = self._structure.has_commands and text.startswith(" ", token.stop)
                fields[token] = token.type, key or column * has_columns, takes_arguments
        return fields

    def _mutate_token(self, text: str, donor: str, random: Random) -> str:
        if not (fields := self._find_mutable_tokens(text)):
            return donor
        tokens = list(fields)
        # A keyword selects a branch of the program, so it is worth several numbers.
        weights = [1 if t.type is TokenType.NUMBER or not self._has_keywords else 3 for t in tokens]
        (token,) = random.choices(tokens, weights)
        neighbours = [other.text for other in tokens if other.type is token.type]
        seen = self._seen_values.get(fields[token]) or neighbours
        value = self._choose_value(token, neighbours, seen, random)
        return _replace_spans(text, {(token.start, token.stop): value})

    def _choose_value(
        self, token: Token, neighbours: Sequence[str], seen: Sequence[str], random: Random
    ) -> str:
        if token.type is TokenType.NUMBER:
            if self._constants and random.random() < 0.1:
                return str(random.choice(self._constants) + random.randint(-1, 1))
            return mutate_number(token.text, neighbours, seen, random)
        if token.text in _JSON_CONSTANTS:
            return _JSON_CONSTANTS[token.text]
        if token.type is TokenType.OPERATOR or (
            token.type is TokenType.WORD and self._has_keywords and random.random() < 0.95
        ):
            extra_count = len(self._extra_symbols)
            if random.randrange(2 * extra_count + len(self._symbols) + 1) < 2 * extra_count:
                return random.choice(self._extra_symbols)
            is_command = self._structure.has_commands
            return random.choice(seen if is_command else self._symbols or neighbours)
        if random.random() < 0.3:
            return random.choice(random.choice((neighbours, seen)))
        if token.type is TokenType.STRING:
            return f'"{mutate_characters(token.text[1:-1], self._string_alphabet, random)}"'
        return mutate_characters(token.text, self._word_alphabet, random)

    def _build_minimal_text(self, text: str, random: Random) -> str:
        """Return `text` with a list cut to two or three items, redrawn; or "" if it has no list.

        In a longer input, the other items usually mask what a keyword does with 0, 1 or -1.
        """
        groups = self._structure.find_list_groups(text)
        if not (groups := [group for group in groups if group.is_resizable and group.length > 1]):
            return ""
        group = random.choice(groups)
        middle_indexes = [random.randrange(group.length)] * (random.random() < 0.35)
        text = group.select_items(text, [0, *middle_indexes, group.length - 1])
        replacements = {}
        for token, field in self._find_mutable_tokens(text).items():
            if token.type is TokenType.NUMBER and random.random() < 0.8:
                replacements[token.start, token.stop] = str(random.randint(-1, 1))
            elif self._has_keywords or token.type is TokenType.OPERATOR:
                seen = self._seen_values.get(field) or [token.text]
                replacements[token.start, token.stop] = self._choose_value(
                    token, seen, seen, random
                )
        return _replace_spans(text, replacements)

    def _mutate_line(self, text: str, donor: str, random: Random) -> str:
        """Edit the characters of one line of free text, including its spaces and punctuation."""
        lines = text.split("\n")
        row = random.randrange(len(lines) - (len(lines) > 1 and not lines[-1]))
        lines[row] = mutate_characters(lines[row], self._line_alphabet, random)
        return "\n".join(lines)

    def _replace_all_numbers(self, text: str, donor: str, random: Random) -> str:
        """Change every number at once: negate them, or draw them from a few values or a range."""
        fields = self._find_mutable_tokens(text)
        if not (tokens := [token for token in fields if token.type is TokenType.NUMBER]):
            return self._mutate_token(text, donor, random)
        numbers = [token.text for token in tokens]
        seen = [self._seen_values.get(fields[token]) or numbers for token in tokens]
        match random.randrange(7):
            case 0:
                values = [f"-{n.removeprefix('-')}" if Decimal(n) else "-1" for n in numbers]
            case 1:
                choices = [
                    mutate_number(numbers[0], numbers, seen[0], random)
                    for _ in range(random.randint(1, 3))
                ]
                values = random.choices(choices, k=len(tokens))
            case 2 | 3:
                low, high = random.choice(_SMALL_RANGES)
                values = [str(random.randint(low, high)) for _ in tokens]
            case 4:
                values = list(map(random.choice, seen))
            case 5:  # a sum or a product may overflow
                values = [max(random.choices(field_values, k=16), key=len) for field_values in seen]
            case _:
                values = [
                    mutate_number(number, numbers, field_values, random)
                    for number, field_values in zip(numbers, seen, strict=True)
                ]
        spans = ((token.start, token.stop) for token in tokens)
        return _replace_spans(text, dict(zip(spans, values, strict=True)))

    def _move_to_boundaries(self, text: str, donor: str, random: Random) -> str:
        """Set most numbers to boundaries of their fields, since a bug may need several at once."""
        replacements = {
            (token.start, token.stop): choose_boundary(seen, self._constants, random)
            for token, field in self._find_mutable_tokens(text).items()
            if token.type is TokenType.NUMBER
            and (seen := self._seen_values.get(field))
            and random.random() < 0.8
        }
        if not replacements:
            return self._mutate_token(text, donor, random)
        return _replace_spans(text, replacements)

    def _mutate_list(self, text: str, donor: str, random: Random) -> str:
        """Reorder the items of a list and, if its length may vary, remove or repeat some."""
        groups = self._structure.find_list_groups(text)
        if not (groups := [g for g in groups if g.length > 1 or (g.length and g.is_resizable)]):
            return self._mutate_token(text, donor, random)
        group = random.choice(groups)
        indexes, index = list(range(group.length)), random.randrange(group.length)
        match random.randrange(10 if group.is_resizable else 3):
            case 0:
                random.shuffle(indexes)
            case 1:
                items = [text[start:stop] for start, stop in group.lists[0].items]
                indexes.sort(key=lambda i: _get_sort_key(items[i]), reverse=random.random() < 0.5)
            case 2:
                indexes[random.randrange(group.length)] = index
            case 3:
                indexes = random.choice(([], [index], [index]))
            case 4 | 5:
                del indexes[index : index + random.choice((1, 2, group.length))]
            case 6 | 7:
                indexes[index:index] = indexes[index : index + random.randint(1, 2)]
            case 8:
                indexes = random.choices(indexes, k=random.randint(2, 12))
            case _:
                length = min(random.choice(LONG_LENGTHS), _get_max_length(group, text))
                indexes = (indexes * length)[:length]
        return group.select_items(text, indexes)

    def _replace_list_tail(self, text: str, donor: str, random: Random) -> str:
        """Splice: replace the last items of a list with those of a similar list in `donor`."""
        groups = [g for g in self._structure.find_list_groups(text) if g.length]
        group = random.choice(groups) if groups else None
        donor_lists = [
            other.lists[0]
            for other in self._structure.find_list_groups(donor)
            if group and other.length and other.lists[0].separator == group.lists[0].separator
        ]
        # The rows of another matrix may have another width.
        count_rows = [text.count("\n", 0, g.count_span[0]) for g in groups if g.count_span]
        if not (group and donor_lists) or len(set(count_rows)) < len(count_rows):
            return self._mutate_token(text, donor, random)
        donor_items = [donor[start:stop] for start, stop in random.choice(donor_lists).items]
        start, donor_start = random.randint(0, group.length), random.randrange(len(donor_items))
        if not group.is_resizable:
            spans = group.lists[0].items[start:]
            return _replace_spans(text, dict(zip(spans, donor_items[start:], strict=False)))
        # Make room by repeating an item, so that the count and any parallel lists stay consistent.
        donor_items = donor_items[donor_start:]
        resized = group.select_items(text, [*range(start), *[0] * len(donor_items)])
        for other in self._structure.find_list_groups(resized):
            if (other.length, other.lists[0].separator) == (
                start + len(donor_items),
                group.lists[0].separator,
            ):
                spans = other.lists[0].items[start:]
                return _replace_spans(resized, dict(zip(spans, donor_items, strict=True)))
        return resized


def _get_max_length(group: ListGroup, text: str) -> int:
    """Return a length for `group` that keeps the work of `select_items` bounded."""
    is_nested = len({item_list.separator for item_list in group.lists}) > 1
    return 50 if is_nested else max(MAX_TEXT_LENGTH * group.length // len(text), 1)


def _get_sort_key(item: str) -> tuple[float, str]:
    number = re.search(r"-?[0-9]+(\.[0-9]+)?", item)
    return float(number[0]) if number else 0, item


def _replace_spans(text: str, replacements: Mapping[Span, str]) -> str:
    """Return `text` with `replacements`, whose spans must be disjoint and in order."""
    parts, offset = [], 0
    for (start, stop), replacement in replacements.items():
        parts += [text[offset:start], replacement]
        offset = stop
    return "".join(parts) + text[offset:]


def _iter_chunk_ranges(item_count: int) -> Iterator[tuple[int, int]]:
    """Yield (start, stop) for each half of the items, then for each quarter, and so on."""
    length = item_count
    while length > 1:
        length = (length + 1) // 2
        yield from ((i, min(i + length, item_count)) for i in range(0, item_count, length))
