"""Answers for generated inputs, which have no author to choose their sections and precision."""

from collections.abc import Iterable

from tournament.kinds.pvcheck import tokens
from tournament.kinds.pvcheck.grammar import parse_output_sections
from tournament.kinds.pvcheck.suite import ExpectedOutput


class AnswerTemplate:
    """The sections that example answers expect, and the decimal places of each of their columns."""

    def __init__(self, answers: Iterable[str]) -> None:
        self._sections: dict[str, list[str]] = {}
        self._unordered: set[str] = set()
        self._decimal_digits: dict[str, dict[int, int]] = {}
        for answer in map(ExpectedOutput.parse, answers):
            self._unordered |= answer.unordered
            for name, lines in answer.sections.items():
                self._sections.setdefault(name, list(lines))
                columns = self._decimal_digits.setdefault(name, {})
                for column, word in (pair for line in lines for pair in enumerate(line.split())):
                    if (decimal_digits := tokens.infer_rule(word)) >= 0:
                        columns[column] = max(decimal_digits, columns.get(column, 0))

    def build_claim(self, output: str) -> str:
        """Return the sections of a reference's `output`, no more precise than the examples."""
        sections = {
            name: [self._round_line(name, line) for line in lines]
            for name, lines in parse_output_sections(output, self._sections).items()
            if name in self._sections
        }
        return str(ExpectedOutput(sections, frozenset(self._unordered)))

    def _round_line(self, section: str, line: str) -> str:
        columns, words = self._decimal_digits[section], line.split()
        for column, word in enumerate(words):
            rule = tokens.infer_rule(word)
            if columns and (rule >= 0 or (rule == tokens.INTEGER and column in columns)):
                words[column] = f"{float(word):#.{columns.get(column, min(columns.values()))}f}"
        return " ".join(words)
