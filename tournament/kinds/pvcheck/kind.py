"""Assignments tested by pvcheck files. An answer is the expected part of a test, as text."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import override

from tournament.core.case import Case, Input, Status, SuiteFile
from tournament.core.errors import UsageError
from tournament.core.kind import ExitPolicy, Kind, Mismatch
from tournament.core.suite_files import Naming
from tournament.core.text import decode_output, encode_output, normalize_newlines
from tournament.kinds.pvcheck import tokens
from tournament.kinds.pvcheck.data_files import DataFileCache
from tournament.kinds.pvcheck.grammar import find_bracketed_names, parse_header
from tournament.kinds.pvcheck.matcher import (
    SectionComparison,
    are_all_sections_matching,
    compare_sections,
    describe_mismatch,
)
from tournament.kinds.pvcheck.suite import (
    FILE_ARGUMENT,
    ExpectedOutput,
    PvcheckTest,
    build_tests,
    format_sections,
    read_test_file,
)
lazy from tournament.kinds.pvcheck.alignment import list_aligned_mismatches
lazy from tournament.kinds.pvcheck.generated_answers import AnswerTemplate

INPUT_FILE_NAME = "input.pvcheck.tmp"
MAX_REPORTED_SECTIONS = 5
MAX_ARGUMENT_BYTES = 100_000  # slightly below Linux's limit

# Cached, because every program is judged against the same answers.
_parse_expected = lru_cache(maxsize=4096)(ExpectedOutput.parse)


class Pvcheck(Kind):
    name = "pvcheck"
    naming = Naming(".test", answer_suffix=None)
    exit_policy = ExitPolicy.ZERO

    @classmethod
    @override
    def sample_class(cls) -> dict[str, Path]:
        return {".": Path(__file__).with_name("sample")}

    @override
    def describe_test_format(self) -> str:
        return (
            "Put your cases in a file `NAME.test`. Each starts with `[.TEST]` and a title. "
            "`[.INPUT]` holds the program's stdin, `[.ARGS]` its arguments, and any other section "
            "the lines that you expect under that heading in its output:\n\n"
            "    [.TEST]\n    two numbers\n    [.INPUT]\n    1 2\n    [SUM]\n    3"
        )

    @override
    def read(self, file: SuiteFile) -> list[Case]:
        try:
            test_file = read_test_file(file.path, file.label)
            tests = build_tests(test_file)
        except UsageError as error:
            return [Case(file.label, 1, status=Status.MALFORMED, reason=str(error))]
        data_files = DataFileCache(file)
        cases = [
            _attach_data_files(_build_case(file.label, test), test, data_files) for test in tests
        ]
        # Each warning is about an intended header that was parsed as input or expected output.
        start_lines = [case.line for case in cases]
        reasons: dict[int, str] = {}  # by case index; -1 for the sections shared by all cases
        for line, warning in test_file.warnings:
            reasons.setdefault(bisect(start_lines, line) - 1, f"line {line}: {warning}")
        for index, case in enumerate(cases):
            if reason := reasons.get(-1) or reasons.get(index):
                cases[index] = replace(case, identity="", status=Status.MALFORMED, reason=reason)
        return cases

    @override
    def answer(self, case: Case, output: str) -> str | None:
        """Return the sections of `output` that the test expects, at the test's precision."""
        claimed = _parse_expected(case.claimed or "")
        sections = {
            name: _build_answer_lines(comparison)
            for name, comparison in compare_sections(claimed, output).items()
            if comparison
        }
        answer = str(ExpectedOutput(sections, claimed.unordered))
        # No test file can expect bytes that aren't UTF-8.
        is_text = answer.encode(errors="replace") == encode_output(answer)
        return answer if sections and is_text else None

    @override
    def adapt_to_generated_cases(self, examples: Sequence[Case]) -> Kind:
        kind = _GeneratedPvcheck(self.settings, self.home)
        kind.template = AnswerTemplate(case.expected or "" for case in examples)
        return kind

    @override
    def accepts(self, expected: str, output: str) -> bool:
        return are_all_sections_matching(compare_sections(_parse_expected(expected), output))

    @override
    def shown_answer(self, expected: str) -> str:
        return format_sections(_parse_expected(expected).sections)

    @override
    def difference(self, expected: str, output: str) -> list[str]:
        lines = []
        expected_output = _parse_expected(expected)
        for name, comparison in compare_sections(expected_output, output).items():
            if comparison is None:
                lines.append(f"[{name}] is missing")
            elif mismatched_rows := list_aligned_mismatches(
                comparison, name in expected_output.unordered
            ):
                count_suffix = (
                    f" (and {len(mismatched_rows) - 1} more)" if len(mismatched_rows) > 1 else ""
                )
                lines.append(f"[{name}] {describe_mismatch(*mismatched_rows[0])}{count_suffix}")
        return lines[:MAX_REPORTED_SECTIONS]

    @override
    def mismatches(self, expected: str, output: str) -> list[Mismatch]:
        expected_output = _parse_expected(expected)
        return [
            Mismatch(
                "\n".join(expected_output.sections[name]),
                "\n".join(comparison.actual) if comparison else None,
                f"section [{name}]",
            )
            for name, comparison in compare_sections(expected_output, output).items()
            if not (comparison and comparison.is_match)
        ]

    @override
    def publish(self, name: str, cases: Sequence[Case], titles: bool) -> dict[str, bytes]:
        """Put tests with data files in a directory, starting a new one when file names conflict."""
        groups: list[tuple[list[str], dict[str, bytes]]] = []
        for number, case in enumerate(cases, 1):
            if case.expected is None:
                continue
            case_files = {
                path: content for path, content in case.input.files if path != INPUT_FILE_NAME
            }
            if not groups or any(
                groups[-1][1].get(path, case_files[path]) != case_files[path] for path in case_files
            ):
                groups.append(([], {}))
            tests, data_files = groups[-1]
            tests.append(
                _format_test(case, _format_test_name(case.title if titles else "", number))
            )
            data_files |= case_files
        files = {}
        for number, (tests, data_files) in enumerate(groups, 1):
            directory = f"{name}/{number}/" if len(groups) > 1 else f"{name}/" if data_files else ""
            files[f"{directory}{name}.test"] = encode_output("\n".join(tests))
            files |= {directory + path: content for path, content in data_files.items()}
        return files


class _GeneratedPvcheck(Pvcheck):
    template: AnswerTemplate

    @override
    def answer(self, case: Case, output: str) -> str | None:
        return super().answer(replace(case, claimed=self.template.build_claim(output)), output)


def _build_case(label: str, test: PvcheckTest) -> Case:
    """Convert `test` to a case, without its data files. An invalid test gives a MALFORMED case."""
    case = Case(label, test.line, test.title or "")
    args = tuple(test.build_arguments(INPUT_FILE_NAME))
    # A program cannot locate a file that is not in its arguments, so it is not part of the input.
    files = ((INPUT_FILE_NAME, test.file.encode()),) if test.file is not None else ()
    case_input = Input(test.stdin, args, files if INPUT_FILE_NAME in args else ())
    if not test.expected.sections:
        reason = "it expects no section of output"
        return replace(case, input=case_input, status=Status.MALFORMED, reason=reason)
    if len(encode_output(" ".join(args))) > MAX_ARGUMENT_BYTES or "\0" in "".join(args):
        reason = f"arguments may be at most {MAX_ARGUMENT_BYTES:,} bytes of text"
        return replace(case, status=Status.MALFORMED, reason=reason)
    doubt = ""
    if any(map(find_bracketed_names, test.expected.sections.values())):
        doubt = "an expected line holds a name in brackets, which a program may mean as a header"
    identity, claimed = case_input.identity(), str(test.expected)
    return replace(case, input=case_input, identity=identity, claimed=claimed, doubt=doubt)


def _attach_data_files(case: Case, test: PvcheckTest, data_files: DataFileCache) -> Case:
    """Return `case` with its data files added. The identity is unchanged, since rulings use it."""
    if not case.counts:
        return case
    try:
        files = dict(data_files.get_referenced_files(test)) | dict(case.input.files)
    except UsageError as error:
        return replace(case, identity="", status=Status.MALFORMED, reason=str(error))
    return replace(case, input=replace(case.input, files=tuple(files.items())))


def _build_answer_lines(section: SectionComparison) -> list[str]:
    """Return the reference's lines of `section`, formatted at the claimed lines' precision."""
    # In an unordered section, unpaired claimed lines correspond to unpaired reference lines.
    unpaired_claimed_lines = (row.expected for row in section.rows if row.actual is None)
    return [
        _build_answer_line(row.expected or next(unpaired_claimed_lines, None) or "", row.actual)
        for row in section.rows
        if row.actual is not None
    ]


def _build_answer_line(claimed: str, actual: str) -> str:
    pairs = zip_longest(claimed.split(), actual.split(), fillvalue="")
    return " ".join(_build_answer_token(*pair) for pair in pairs if pair[1])


def _build_answer_token(claimed: str, actual: str) -> str:
    """Return the reference's token `actual`, rounded to the decimal places of `claimed`."""
    if tokens.is_token_match(claimed, actual):
        return claimed
    precision = tokens.infer_rule(claimed)
    if precision >= 0 and tokens.normalize_token(actual, precision) is not None:
        rounded = f"{float(actual):#.{precision}f}"
        return rounded if tokens.is_token_match(rounded, actual) else actual
    return actual


def _format_test_name(title: str, number: int) -> str:
    """Return `title` as one line that parses as a test name, not as a comment or a header."""
    name = " ".join(normalize_newlines(title).split("\n")).strip()
    parsed_header = parse_header(name)
    if not name or name.startswith("#") or (parsed_header and not parsed_header.prefix):
        return f"Test-{number} {name}".rstrip()
    return name


def _format_test(case: Case, title: str) -> str:
    case_input = case.input
    sections = {".TEST": [title]}
    input_file_content = dict(case_input.files).get(INPUT_FILE_NAME)
    if case_input.args:
        replacements = {} if input_file_content is None else {INPUT_FILE_NAME: FILE_ARGUMENT}
        sections[".ARGS"] = [replacements.get(argument, argument) for argument in case_input.args]
    if input_file_content is not None:
        sections[".FILE"] = decode_output(input_file_content).split("\n")[:-1]
    if case_input.stdin:
        sections[".INPUT"] = decode_output(case_input.stdin).split("\n")[:-1]
    return format_sections(sections) + (case.expected or "")
