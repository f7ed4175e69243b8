"""Infer from example inputs which lists an input has, and which numbers are their lengths."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from tournament.grading.fuzzing.tokens import STRING_PATTERN

# A number is a length only if it equals that length in this fraction of the examples.
_MIN_RULE_SUPPORT = 0.7
_MAX_COUNT_COLUMN = 2
_COUNT = re.compile("[0-9]{1,7}")
_WORD = re.compile(rf"(?:{STRING_PATTERN}|[^\s])+")
_BRACKET_OR_COMMA = re.compile(rf"{STRING_PATTERN}|[][(){{}},]")
_HAS_COMMA_LIST = re.compile(r"[\[({][^,\[({]*,|^\s*[\[{].*[\]}]\s*$", re.DOTALL)

type Span = tuple[int, int]
type Field = tuple[int, int, bool]  # a number's row (2 for any later one), column, and if alone


class ItemList(NamedTuple):
    """Consecutive items of a text, such as the words of a line. It may be empty."""

    span: Span
    items: Sequence[Span]
    separator: str


class ListGroup(NamedTuple):
    """Lists of equal length that change together, with the number that states the length."""

    lists: Sequence[ItemList]
    count_span: Span | None = None
    is_resizable: bool = True

    @property
    def length(self) -> int:
        return len(self.lists[0].items)

    def select_items(self, text: str, indexes: Sequence[int]) -> str:
        """Return `text` with only the items at `indexes` in each list, and the count updated."""
        count = [ItemList(self.count_span, (), "")] if self.count_span else []
        lists = sorted([*count, *self.lists], key=lambda item_list: item_list.span[0])

        def render(start: int, stop: int, inner_lists: Sequence[ItemList]) -> str:
            parts = []
            for item_list in inner_lists:
                if not start <= item_list.span[0] <= item_list.span[1] <= stop:
                    continue
                parts.append(text[start : item_list.span[0]])
                if item_list.span == self.count_span:
                    parts.append(str(len(indexes)))
                else:  # a square matrix has a list of columns within each item of its list of rows
                    others = [other for other in inner_lists if other is not item_list]
                    items = {i: render(*item_list.items[i], others) for i in set(indexes)}
                    parts[-1] = parts[-1] if indexes else parts[-1].rstrip(" ")
                    parts.append(item_list.separator.join(items[index] for index in indexes))
                start = item_list.span[1]
            return "".join(parts) + text[start:stop]

        return render(0, len(text), lists)


class _Line(NamedTuple):
    span: Span  # without its newline
    words: list[Span]
    texts: list[str]


class TextStructure:
    """The structure that `examples` share. With a single example, every coincidence is a rule."""

    def __init__(self, examples: Sequence[str]) -> None:
        field_counts, rule_counts = Counter[Field](), Counter[tuple[Field, str]]()
        self._widths_by_row = defaultdict[int, set[int]](set)
        widths_by_command = defaultdict[str, set[int]](set)
        line_counts, all_lines = [], []
        for text in examples:
            lines = _split_lines(text)
            for count_field, _, lists_by_rule in _iter_count_candidates(text, lines):
                if lists_by_rule is not None:
                    field_counts[count_field] += 1
                    rule_counts.update((count_field, rule) for rule in lists_by_rule)
            line_counts.append(len(lines))
            for row, line in enumerate(lines):
                self._widths_by_row[min(row, 2)].add(len(line.words))
            all_lines += [line.texts for line in lines if line.texts]
        for words in all_lines:
            widths_by_command[words[0]].add(len(words))
        self._rules = {
            rule for rule, n in rule_counts.items() if n > _MIN_RULE_SUPPORT * field_counts[rule[0]]
        }
        self._is_single_line = line_counts == [1] and self._widths_by_row[0] != {1}
        self._has_variable_line_count = len(set(line_counts)) > 1 or (
            len(line_counts) == 1 and line_counts != [1]
        )
        # A line such as "add 5" is a command, whose first word determines its number of words.
        self.has_commands = (
            all(word.isidentifier() and len(n) == 1 for word, n in widths_by_command.items())
            and any(_COUNT.search(word) for words in all_lines for word in words[1:])
        )  # fmt: skip

    def find_list_groups(self, text: str) -> list[ListGroup]:
        """Return the lists of `text`, the outermost first."""
        lines = _split_lines(text)
        groups: list[ListGroup] = []
        counted_words = set[Span]()  # these are data, even if they equal a length
        for count_field, span, lists_by_rule in _iter_count_candidates(text, lines):
            if lists_by_rule is None:
                if any(rule_field[:2] == count_field[:2] for rule_field, _ in self._rules):
                    groups.append(ListGroup([ItemList((span[1], span[1]), (), " ")], span))
                continue
            lists = {
                item_list.span: item_list
                for rule, rule_lists in reversed(lists_by_rule.items())
                if (count_field, rule) in self._rules
                for item_list in rule_lists
            }
            if lists and span not in counted_words:
                groups.append(ListGroup(list(lists.values()), span))
                counted_words.update(*(w.items for w in lists.values() if "\n" not in w.separator))
        if _HAS_COMMA_LIST.search(text) and not groups:
            if self._has_variable_line_count and len(lines) > 1:
                groups.append(ListGroup([_list_lines(lines, 1)]))
            return [*groups, *sorted(_iter_bracketed_lists(text), key=lambda g: g.lists[0].span)]
        counted_spans = [item_list.span for group in groups for item_list in group.lists]
        counted_stop = max((stop for _, stop in counted_spans), default=-1)
        free_lines = [line for line in lines if line.span[0] > counted_stop]
        if free_lines:
            line_list = _list_lines(free_lines, 1)
            groups.append(ListGroup([line_list], None, self._has_variable_line_count))
        for row, line in enumerate(free_lines, len(lines) - len(free_lines)):
            is_resizable = len(self._widths_by_row[min(row, 2)]) > 1 or self._is_single_line
            if line.words and not self.has_commands:
                groups.append(ListGroup([_list_words(text, line, 0)], None, is_resizable))
        return groups


def _split_lines(text: str) -> list[_Line]:
    lines: list[_Line] = []
    for match in re.finditer(r"[^\n]*(?=\n)|[^\n]+", text):
        if not match[0] and lines and lines[-1].span[1] == match.start():
            continue  # the empty match between a line and its newline
        words = list(_WORD.finditer(text, *match.span()))
        lines.append(_Line(match.span(), [w.span() for w in words], [w[0] for w in words]))
    return lines


def _list_words(text: str, line: _Line, first_column: int) -> ItemList:
    words = line.words[first_column:]
    if not words:
        return ItemList((line.span[1], line.span[1]), (), " ")
    separator = text[words[0][1] : words[1][0]] if len(words) > 1 else " "
    return ItemList((words[0][0], words[-1][1]), words, separator)


def _list_lines(lines: Sequence[_Line], lines_per_item: int) -> ItemList:
    items = [
        (lines[row].span[0], lines[row + lines_per_item - 1].span[1])
        for row in range(0, len(lines), lines_per_item)
    ]
    return ItemList((items[0][0], items[-1][1]), items, "\n")


def _list_characters(line: _Line) -> ItemList:
    return ItemList(line.span, [(offset, offset + 1) for offset in range(*line.span)], "")


def _iter_count_candidates(
    text: str, lines: Sequence[_Line]
) -> Iterator[tuple[Field, Span, dict[str, list[ItemList]] | None]]:
    """Yield each number that may be a length, with its lists by rule name, or None for a 0."""
    for row, line in enumerate(lines):
        for column, word in enumerate(line.texts[: _MAX_COUNT_COLUMN + 1]):
            if _COUNT.fullmatch(word):
                count_field = min(row, 2), column, len(line.words) == 1
                rules = _match_rules(text, lines, row, column, int(word)) if int(word) else None
                yield count_field, line.words[column], rules


def _match_rules(
    text: str, lines: Sequence[_Line], row: int, column: int, count: int
) -> dict[str, list[ItemList]]:
    """Return the lists of `count` items that the number at `row` and `column` may announce."""
    line, lists_by_rule = lines[row], {}
    if count == len(line.words) - column - 1:
        lists_by_rule["rest of line"] = [_list_words(text, line, column + 1)]
    if row and len(line.words) > 1:
        return lists_by_rule
    following = lines[row + 1 : None if row == 0 else row + 2]
    if rows := list(takewhile(lambda other: len(other.words) == count, following)):
        lists_by_rule["next line"] = [_list_words(text, rows[0], 0)]
        if len(rows) > 1 or len(following) == 1:  # a matrix of one row also supports the rule
            lists_by_rule["later lines"] = [_list_words(text, other, 0) for other in rows[1:]]
    elif rows := list(takewhile(lambda other: other.span[1] - other.span[0] == count, following)):
        lists_by_rule["characters"] = list(map(_list_characters, rows))
    if len(following) > 1 and len(following[1].words) == count and column:
        lists_by_rule["second line"] = [_list_words(text, following[1], 0)]
    for skipped_count, lines_per_item in ((0, 1), (1, 1), (0, 2), (0, 3)):
        if len(lines) - row - 1 - skipped_count == count * lines_per_item:
            lists_by_rule[f"lines {skipped_count} {lines_per_item}"] = [
                _list_lines(lines[row + 1 + skipped_count :], lines_per_item)
            ]
    return lists_by_rule


def _iter_bracketed_lists(text: str) -> Iterator[ListGroup]:
    """Yield the comma-separated lists in brackets, except objects, records and call arguments."""
    open_brackets: list[list[int]] = []  # for each: its offset, then those of its commas
    for match in _BRACKET_OR_COMMA.finditer(text):
        if match[0] in "[({":
            open_brackets.append([match.start()])
        elif match[0] == "," and open_brackets:
            open_brackets[-1].append(match.start())
        elif match[0] in "])}" and open_brackets:
            offsets = [*open_brackets.pop(), match.start()]
            items = [
                (start + 1 + len(part) - len(part.lstrip()), start + 1 + len(part.rstrip()))
                for start, stop in pairwise(offsets)
                if (part := text[start + 1 : stop]).strip()
            ]
            bracket, previous = text[offsets[0]], text[max(offsets[0] - 1, 0) : offsets[0]]
            item_types = {re.sub("[-0-9]", "0", text[start]) for start, _ in items}
            is_tuple = bracket == "(" and len(item_types) == 1 and not previous.isidentifier()
            if items and (bracket == "[" or is_tuple):
                separator = text[items[0][1] : items[1][0]] if len(items) > 1 else ", "
                yield ListGroup([ItemList((items[0][0], items[-1][1]), items, separator)])
