"""Compare two texts according to the settings `compare` and `tolerance`."""

import math
from dataclasses import dataclass
from typing import Literal

from tournament.core.comparison import json_values, text
from tournament.core.text import as_plain_text, decode_output, encode_output

CompareMode = Literal["words", "exact", "json", "lines"]


@dataclass(frozen=True)
class Comparison:
    compare: CompareMode = "words"
    tolerance: float | None = None  # for numbers, absolute or relative

    def __post_init__(self) -> None:
        if self.tolerance is not None and not 0 <= self.tolerance < math.inf:
            raise ValueError(f"tolerance must be finite and >= 0, got {self.tolerance:g}")
        if self.tolerance is not None and self.compare == "exact":
            raise ValueError('tolerance is not allowed with compare = "exact"; use "words"')

    def accepts(self, expected: str, output: str) -> bool:
        if expected == output or self.compare == "exact":
            return expected == output
        if self._is_equivalent(expected, output):
            return True
        # The answer file's encoding and newlines were normalized, so normalize `output` too.
        return not output.isascii() and self._is_equivalent(
            expected, decode_output(as_plain_text(encode_output(output)))
        )

    def describe_difference(self, expected: str, output: str) -> list[str]:
        """Return a summary of the first difference, then context lines, or [] if there is none."""
        if self.compare == "exact":
            return text.describe_exact_difference(expected, output)
        if self.compare == "lines":
            return text.describe_line_difference(expected, output, self.tolerance)
        # Only stdout must be JSON: an output file in another format is compared by words.
        if self.compare == "json" and not self.get_answer_error(expected):
            return json_values.describe_difference(expected, output, self.tolerance)
        return text.describe_word_difference(expected, output, self.tolerance)

    def get_answer_error(self, answer: str) -> str:
        """Return why `answer` is invalid in this comparison mode, or "" if it is valid."""
        return json_values.get_parse_error(answer) if self.compare == "json" else ""

    def _is_equivalent(self, expected: str, output: str) -> bool:
        if self.compare == "words":
            return text.are_words_equal(expected.split(), output.split(), self.tolerance)
        return not self.describe_difference(expected, output)
