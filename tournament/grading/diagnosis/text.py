"""The default diagnoser, which treats cases and outputs as words and numbers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import override

from tournament.core.case import Case
from tournament.core.comparison import quote_text
from tournament.core.kind import Diagnoser, Kind, Mismatch, Symptom
from tournament.core.text import decode_output

WRONG_ANSWER = Symptom("gives a wrong answer")
_MAX_TEXT_LENGTH = 20_000  # characters of an input or an answer that are analysed
_MAX_WORDS = 40  # distinct words per case that become traits
_NUMBER = re.compile(r"(?<![\w.])-?[0-9]{1,30}(?:\.[0-9]{1,30})?(?![\w.])")
_WORD = re.compile(r"[^\W\d]{1,20}\b|[^\w\s.-]")
_LABEL = re.compile(r"\W*([^\W\d][^\W\d ]{0,20}(?: [^\W\d]{1,20}){0,2}?)\s*(?:[:=]|\s-?[0-9])")
_MESSAGE = re.compile(r"[^\d\n]{1,30}")
_COUNT_THRESHOLDS = (2, 3, 4, 5, 6, 8, 10, 16, 20, 32, 50, 64, 100, 128, 256, 1000)
_MAGNITUDES = {"10": 10, "100": 100, "1,000": 1000, "2^15": 2**15, "2^31": 2**31, "2^63": 2**63}
_CHARACTER_TRAITS = {
    "an upper-case letter": re.compile("[A-Z]"),
    "a tab": re.compile("\t"),
    "a character outside ASCII": re.compile("[^\0-\x7f]"),
    "an empty line": re.compile(r"(?:^|\n)\r?\n"),
    "two spaces in a row": re.compile("  "),
    "a space at the start or end of a line": re.compile("^ | $", re.MULTILINE),
    "a line of 80 characters or more": re.compile("^.{80}", re.MULTILINE),
    "a line of 1,000 characters or more": re.compile("^.{1000}", re.MULTILINE),
}


class TextDiagnoser(Diagnoser):
    def __init__(self, kind: Kind, cases: Sequence[Case]) -> None:
        self._kind = kind
        self._cases = cases
        labels = Counter(
            label
            for case in cases
            for label in set(map(_parse_label, _split_normalized_lines(case.expected or "")))
        )
        # A word that begins a line in under 20% of the answers is data, not a label.
        self._labels = {label for label, n in labels.items() if label and n * 5 >= len(cases)}
        answers = Counter((case.expected or "").strip()[:_MAX_TEXT_LENGTH] for case in cases)
        # E.g. "NO" or "empty list". Each is a visible case's answer, so a group may quote it.
        self._messages = {text for text, n in answers.items() if n > 2 and _MESSAGE.fullmatch(text)}

    @override
    def traits(self, case: int) -> Iterator[str]:
        case_input, expected = (
            self._cases[case].input,
            (self._cases[case].expected or "")[:_MAX_TEXT_LENGTH],
        )
        contents = [case_input.stdin, *(content for _, content in case_input.files)]
        text = decode_output(
            b"\n".join(content[:_MAX_TEXT_LENGTH] for content in contents if content)
        )
        is_untruncated = all(len(content) <= _MAX_TEXT_LENGTH for content in contents)
        yield from (f"{trait} in the input" for trait in _iter_text_traits(text))
        if is_untruncated:
            yield from (f"{trait} in the input" for trait in _iter_input_traits(text))
        else:
            yield f"more than {_MAX_TEXT_LENGTH:,} bytes of input"
        yield from (
            f"the argument {quote_text(word, 20)}" for word in set(case_input.args[:_MAX_WORDS])
        )
        yield "arguments" if case_input.args else "no arguments"
        if expected.strip() not in self._messages:
            yield from (f"{trait} in the answer" for trait in _iter_text_traits(expected))
        if not expected.strip():
            yield "an empty answer"
        lines = _split_normalized_lines(expected)
        for line in set(lines[:_MAX_WORDS]):
            if len(line) <= 30 and _parse_label(line) not in self._labels:
                yield _format_line_trait(line)
        for label in self._labels.intersection(map(_parse_label, lines)):
            yield _format_label_trait(label)

    @override
    def symptom(self, case: int, output: str) -> Symptom:
        expected = self._cases[case].expected or ""
        if not output.strip():
            return Symptom("prints nothing") if expected.strip() else WRONG_ANSWER
        first, *others = self._kind.mismatches(expected, output) or [Mismatch(expected, output)]
        if first.output is None:
            return Symptom(f"does not print {first.name}", is_specific=True)
        if first.name:
            return Symptom(f"first goes wrong in {first.name}", is_specific=not others)
        expected_lines, actual_lines = (
            _split_normalized_lines(expected),
            _split_normalized_lines(output),
        )
        if len(expected_lines) == len(actual_lines) == 1:
            if actual_lines[0] in self._messages and actual_lines != expected_lines:
                return Symptom(f"wrongly answers {quote_text(actual_lines[0])}")
            if expected_lines[0] in self._messages and actual_lines != expected_lines:
                return Symptom(
                    f"fails to answer {quote_text(expected_lines[0])}",
                    _format_line_trait(expected_lines[0]),
                )
        pairs = zip(expected_lines, actual_lines, strict=False)
        mismatched_pair = next((pair for pair in pairs if not self._is_same_line(*pair)), None)
        if not mismatched_pair:
            if len(actual_lines) == len(expected_lines):
                return WRONG_ANSWER
            return Symptom(
                "stops too early" if len(actual_lines) < len(expected_lines) else "prints too much"
            )
        label = _parse_label(mismatched_pair[0])
        # With a different label it may be a correct line out of order, which some courses allow.
        is_in_order = _parse_label(mismatched_pair[1]) == label or label not in map(
            _parse_label, actual_lines
        )
        if label in self._labels and len(self._labels) > 1 and is_in_order:
            return Symptom(
                f"first goes wrong on the line {quote_text(label)}",
                _format_label_trait(label),
                True,
            )
        return WRONG_ANSWER

    def _is_same_line(self, expected: str, actual: str) -> bool:
        if expected == actual or expected.replace(" ", "") == actual.replace(" ", ""):
            return True
        return self._kind.accepts(expected, actual)


def _split_normalized_lines(text: str) -> list[str]:
    """Return the non-blank lines of `text`, with whitespace collapsed."""
    return [
        " ".join(words) for line in text[:_MAX_TEXT_LENGTH].split("\n") if (words := line.split())
    ]


def _parse_label(line: str) -> str:
    """Return the label of the line's value, e.g. "mean" for "mean: 2.5", or ""."""
    match = _LABEL.match(line)
    return match[1] if match else ""


def _format_line_trait(line: str) -> str:
    return f"the line {quote_text(line)} in the answer"


def _format_label_trait(label: str) -> str:
    return f"a line {quote_text(label)} in the answer"


def _iter_text_traits(text: str) -> Iterator[str]:
    """Yield the word and number traits that apply to both inputs and answers."""
    yield from map(quote_text, list(dict.fromkeys(_WORD.findall(text)))[:_MAX_WORDS])
    if numbers := list(map(float, _NUMBER.findall(text))):
        if min(numbers) < 0:
            yield "a negative number"
        yield from (f"the number {n}" for n in (-1, 0, 1) if n in numbers)
        if not all(map(float.is_integer, numbers)):
            yield "a fraction"
        largest = max(map(abs, numbers))
        yield from (f"a number of size {n} or more" for n, v in _MAGNITUDES.items() if largest >= v)


def _iter_input_traits(text: str) -> Iterator[str]:
    """Yield the layout, count and sequence traits of a complete, untruncated input."""
    words = text.split()
    if not words:
        yield "nothing"
        return
    yield from (name for name, pattern in _CHARACTER_TRAITS.items() if pattern.search(text))
    if not text.endswith("\n"):
        yield "no final newline"
    yield from _iter_count_traits(len(text.strip().split("\n")), "line")
    numbers = list(map(float, _NUMBER.findall(text)))
    if len(numbers) < len(words):
        yield from _iter_count_traits(len(words), "word")
        yield "a repeated word" if len(set(words)) < len(words) else "no repeated word"
    if numbers and len(numbers) == len(words) and numbers[0] == len(numbers) - 1:
        numbers = numbers[1:]  # the first number is only a length prefix
        yield from _iter_count_traits(len(numbers), "value")
    else:
        yield from _iter_count_traits(len(numbers), "number")
    if len(numbers) > 1:
        yield from _iter_sequence_traits(numbers)
    if numbers:
        yield from _iter_sign_traits(numbers)


def _iter_count_traits(count: int, noun: str) -> Iterator[str]:
    if count <= 3:
        yield (f"no {noun}", f"just one {noun}", f"just two {noun}s", f"just three {noun}s")[count]
    if count:
        yield f"an {'odd' if count % 2 else 'even'} count of {noun}s"
    yield from (
        f"{threshold:,} {noun}s or more"
        for threshold in (1, *_COUNT_THRESHOLDS)[1:]
        if count >= threshold
    )


def _iter_sign_traits(numbers: Sequence[float]) -> Iterator[str]:
    low, high = min(numbers), max(numbers)
    predicates = {
        "only negative numbers": high < 0,
        "only positive numbers": low > 0,
        "no negative number": low >= 0,
        "no positive number": high <= 0,
        "a positive number": high > 0,
        "numbers of both signs": low < 0 < high,
        "a negative sum": sum(numbers) < 0,
        "a sum of size 2^31 or more": abs(sum(numbers)) >= 2**31,
    }
    return (trait for trait, is_true in predicates.items() if is_true)


def _iter_sequence_traits(numbers: Sequence[float]) -> Iterator[str]:
    step_signs = {(b > a) - (b < a) for a, b in pairwise(numbers)}
    distinct_count = len(set(numbers))
    predicates = {
        "a repeated number": distinct_count < len(numbers),
        "no repeated number": distinct_count == len(numbers),
        "all numbers equal": distinct_count == 1,
        "different numbers": distinct_count > 1,
        "equal numbers side by side": 0 in step_signs,
        "numbers in ascending order": -1 not in step_signs,
        "numbers in descending order": 1 not in step_signs,
        "numbers out of ascending order": -1 in step_signs,
        "numbers out of descending order": 1 in step_signs,
    }
    yield from (trait for trait, is_true in predicates.items() if is_true)
    for name, extreme in (("largest", max(numbers)), ("smallest", min(numbers))):
        if numbers.count(extreme) > 1:
            yield f"the {name} number repeated"
            continue
        for ordinal, index in (("first", 0), ("second", 1), ("last", -1)):
            if numbers[index] == extreme:
                yield f"the {name} number {ordinal}"
