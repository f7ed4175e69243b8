"""Parse the sections of a test file into tests."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import NamedTuple

from tournament.core.errors import UsageError
from tournament.core.text import MAX_FILE_BYTES, decode_text, read_bytes
from tournament.kinds.pvcheck.grammar import (
    Section,
    iter_file_lines,
    parse_file_sections,
    parse_header,
)

FILE_ARGUMENT = ".FILE"
MAX_TEST_COUNT = 100_000


class ExpectedOutput(NamedTuple):
    """The expected output of a test. `str()` serializes it in the test file format."""

    sections: Mapping[str, Sequence[str]]
    unordered: frozenset[str] = frozenset()

    @staticmethod
    def parse(text: str) -> ExpectedOutput:
        return _build_expected_output(_merge_sections(parse_file_sections(text)))

    def __str__(self) -> str:
        options = [f"{name} unordered" for name in self.sections if name in self.unordered]
        return format_sections({".SECTIONS": options} if options else {}) + format_sections(
            self.sections
        )


class PvcheckTest(NamedTuple):
    title: str | None
    line: int
    input: str | None
    args: tuple[str, ...] | None
    file: str | None
    expected: ExpectedOutput

    @property
    def stdin(self) -> bytes:
        return (self.input or "").encode()

    def build_arguments(self, file_name: str, prefix: Sequence[str] = ()) -> list[str]:
        """Return `prefix` followed by the test's arguments, replacing `.FILE` with `file_name`."""
        arguments = [*prefix, *(self.args or ())]
        if self.args is None or self.file is None:
            return arguments
        return [file_name if argument == FILE_ARGUMENT else argument for argument in arguments]


class PvcheckTestFile(NamedTuple):
    label: str
    sections: list[Section]
    warnings: list[tuple[int, str]]  # (line number, message)


def read_test_file(path: str | PathLike[str], label: str) -> PvcheckTestFile:
    text = decode_text(read_bytes(path, label))
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UsageError(f"{label}, line {line}: holds a NUL byte, so it is not a text file")
    return PvcheckTestFile(label, parse_file_sections(text), list(_find_malformed_headers(text)))


def build_tests(file: PvcheckTestFile, config: Sequence[Section] = ()) -> list[PvcheckTest]:
    """Return the tests in `file`, with the `config` sections prepended to its sections."""
    if not file.sections:
        raise UsageError(f"{file.label}: holds no test: no line is a header such as [.TEST]")
    shared_sections: list[Section] = []
    groups: list[list[Section]] = []
    for section in (*config, *file.sections):
        if section.name == ".TEST":
            groups.append([])
        (groups[-1] if groups else shared_sections).append(section)
    if not groups:
        return [_build_test(None, file.sections[0].line, shared_sections)]
    if len(groups) > MAX_TEST_COUNT:
        raise UsageError(f"{file.label}: holds more than the limit of {MAX_TEST_COUNT:,} tests")
    if len(groups) * _estimate_size_bytes(shared_sections) > 8 * MAX_FILE_BYTES:
        raise UsageError(
            f"{file.label}: the sections ahead of the first [.TEST], repeated for each test, "
            f"pass the limit of {8 * MAX_FILE_BYTES >> 20} MB"
        )
    return [
        _build_test(
            title_section.lines[0].strip() if title_section.lines else f"Test-{n}",
            title_section.line,
            [*shared_sections, *test_sections],
        )
        for n, (title_section, *test_sections) in enumerate(groups, 1)
    ]


def format_sections(sections: Mapping[str, Sequence[str]]) -> str:
    return "".join(f"[{name}]\n{_join_lines(lines)}" for name, lines in sections.items())


def _estimate_size_bytes(sections: Iterable[Section]) -> int:
    """Estimate the memory, in bytes, of one test's copy of `sections`."""
    return sum(100 + len(s.name) + sum(8 + len(line) for line in s.lines) for s in sections)


def _build_test(title: str | None, line: int, sections: Iterable[Section]) -> PvcheckTest:
    merged = _merge_sections(sections)
    args = tuple(argument.strip() for argument in merged[".ARGS"]) if ".ARGS" in merged else None
    stdin, file = (
        _join_lines(merged[name]) if name in merged else None for name in (".INPUT", ".FILE")
    )
    return PvcheckTest(title, line, stdin, args, file, _build_expected_output(merged))


def _merge_sections(sections: Iterable[Section]) -> dict[str, list[str]]:
    merged: dict[str, list[str]] = {}
    for section in sections:
        merged.setdefault(section.name, []).extend(section.lines)
    return merged


def _build_expected_output(merged: Mapping[str, list[str]]) -> ExpectedOutput:
    options = {name: rest for name, *rest in map(str.split, merged.get(".SECTIONS", ()))}
    return ExpectedOutput(
        {name: lines for name, lines in merged.items() if not name.startswith(".")},
        frozenset(name for name, flags in options.items() if "unordered" in flags),
    )


def _join_lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _find_malformed_headers(text: str) -> Iterator[tuple[int, str]]:
    """Yield (line number, warning) for intended headers such as `[.TEST] name` or `[SUM] # x`."""
    for line_number, line in iter_file_lines(text):
        parsed_header = parse_header(line)
        if parsed_header is None or parsed_header.prefix or not parsed_header.suffix:
            continue
        if parsed_header.name.startswith(".") or parsed_header.suffix.startswith("#"):
            yield (
                line_number,
                f"[{parsed_header.name}] is read as text: a header needs a line to itself",
            )
