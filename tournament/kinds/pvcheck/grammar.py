"""The sectioned format that test files, config files and program output share."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tournament.core.text import normalize_newlines

# Only a line's first bracket can open a header.
_HEADER = re.compile(r"([^\[]*+)\[\s*+([A-Za-z._-][\w.-]*+)\s*+\](.*)")


class SectionHeader(NamedTuple):
    prefix: str
    name: str
    suffix: str

    @property
    def is_standalone(self) -> bool:
        return not (self.prefix or self.suffix)


class Section(NamedTuple):
    name: str
    line: int  # line number of the header
    lines: list[str]


def parse_header(line: str) -> SectionHeader | None:
    """Parse `line` as `text [NAME] text`. Return None if it does not match."""
    match = _HEADER.match(line) if "[" in line else None
    return SectionHeader(match[1].strip(), match[2], match[3].strip()) if match else None


def iter_file_lines(text: str) -> Iterator[tuple[int, str]]:
    """Return (line number, line) pairs of a test or config file, skipping blanks and comments."""
    return _skip_blanks_and_comments(normalize_newlines(text).split("\n"))


def parse_file_sections(text: str) -> list[Section]:
    """Return the sections of a test or config file, where a header must be a whole line."""
    sections: list[Section] = []
    for line_number, line in iter_file_lines(text):
        if (header := parse_header(line)) and header.is_standalone:
            sections.append(Section(header.name, line_number, []))
        elif sections:
            sections[-1].lines.append(line)
    return sections


def parse_output_sections(
    output: str, expected: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """Return the lines of the first section of each name in a program's `output`.

    A header may follow a prompt, as in `Enter n: [SUM]`. But a section that is expected to hold
    `v[i] = 3` is not ended by a line that mentions `[i]`.
    """
    sections: dict[str, list[str]] = {}
    lines: list[str] = []
    bracketed_names: set[str] = set()
    for _, line in _skip_blanks_and_comments(output.splitlines()):
        header = parse_header(line)
        if header is None or (header.name in bracketed_names and not header.is_standalone):
            lines.append(line)
        elif header.name in sections:
            lines, bracketed_names = [], set()
        else:
            lines = sections[header.name] = []
            bracketed_names = find_bracketed_names(expected.get(header.name, ()))
    return sections


def find_bracketed_names(lines: Sequence[str]) -> set[str]:
    """Return the names in `lines` that parse as headers, such as `i` in `v[i] = 3`."""
    return {header.name for header in map(parse_header, lines) if header}


def _skip_blanks_and_comments(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    for line_number, line in enumerate(lines, 1):
        if line.lstrip()[:1] not in ("", "#"):
            yield line_number, line.rstrip()
