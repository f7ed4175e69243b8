"""Run one test and judge it."""

import errno
import os
import signal
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from enum import IntEnum
from typing import NamedTuple

from tournament.core.case import Case, Input
from tournament.core.observation import TerminationReason
from tournament.core.text import decode_output, to_os_string
from tournament.core.verdict import Verdict
from tournament.grading.judging.judge import judge_observation
from tournament.kinds.pvcheck import valgrind
from tournament.kinds.pvcheck.kind import Pvcheck
from tournament.kinds.pvcheck.matcher import (
    SectionComparison,
    are_all_sections_matching,
    compare_sections,
)
from tournament.kinds.pvcheck.suite import ExpectedOutput, PvcheckTest, format_sections
from tournament.process.launcher import Launch, LaunchOutcome
from tournament.process.unconfined import LaunchFunction

TEMP_FILE_PLACEHOLDER = "<temp.file>"
# Runaway output may contain no newline, so the byte count is limited as well as the line count.
OUTPUT_MARGIN_BYTES = 8 << 20
BYTES_PER_LINE = 100
MAX_TRUNCATED_OUTPUT_BYTES = 1 << 20
_KIND = Pvcheck()


class ExecutionCode(IntEnum):
    """The outcome of executing the program. The values appear in the CSV report."""

    RAN = 0
    TIMEOUT = 1
    SEGFAULT = 2
    FAILED = 3
    NOT_FOUND = 4
    OUTPUT_LIMIT = 5


class PvcheckGrade(IntEnum):
    """The grade of a section or a test, ordered from best to worst."""

    SUCCESS = 0
    WARNING = 1  # a section is missing
    ERROR = 2


class PvcheckRunConfig(NamedTuple):
    command: Sequence[str]
    timeout_seconds: float
    max_output_lines: int
    use_valgrind: bool = False
    executable: str | None = None  # path of `command[0]`, resolved on PATH


class PvcheckResult(NamedTuple):
    test: PvcheckTest
    command_line: Sequence[str]
    code: ExecutionCode
    message: str
    return_code: int
    output: str
    sections: Mapping[str, SectionComparison | None]  # None if missing, or if the execution failed
    passed: bool
    stderr: str
    partial_output: str  # stdout up to a timeout, in which case `output` omits it

    def get_section_grade(self, name: str) -> PvcheckGrade:
        if section := self.sections[name]:
            return PvcheckGrade.SUCCESS if section.is_match else PvcheckGrade.ERROR
        return PvcheckGrade.WARNING if self.code is ExecutionCode.RAN else PvcheckGrade.ERROR

    @property
    def grade(self) -> PvcheckGrade:
        if self.code is not ExecutionCode.RAN:
            return PvcheckGrade.ERROR
        return max(map(self.get_section_grade, self.sections), default=PvcheckGrade.SUCCESS)


def run_test(config: PvcheckRunConfig, test: PvcheckTest, run: LaunchFunction) -> PvcheckResult:
    """Run the configured command on `test`, and compare its output with the expected sections."""
    expected_size = sum(len(line) for lines in test.expected.sections.values() for line in lines)
    max_output_bytes = (
        OUTPUT_MARGIN_BYTES + BYTES_PER_LINE * config.max_output_lines + 4 * expected_size
    )
    valgrind_errors: list[str] = []
    with ExitStack() as cleanup:
        path = "" if test.file is None else _create_temporary_file(test.file, cleanup)
        launch = Launch(
            [to_os_string(argument) for argument in test.build_arguments(path, config.command)],
            test.stdin,
            timeout_seconds=config.timeout_seconds,
            max_output_bytes=max_output_bytes,
            max_output_lines=config.max_output_lines,
            executable=None if config.use_valgrind else config.executable,
        )
        if config.use_valgrind:
            outcome, valgrind_errors = valgrind.run_under_valgrind(
                launch, _create_temporary_file("", cleanup), run
            )
        else:
            outcome = run(launch)
    code, message = _classify_execution(outcome, launch)
    was_killed = code in (ExecutionCode.TIMEOUT, ExecutionCode.OUTPUT_LIMIT)
    stdout_text = decode_output(
        outcome.stdout[: MAX_TRUNCATED_OUTPUT_BYTES if was_killed else None]
    )
    output, partial_output = (
        ("", stdout_text) if code is ExecutionCode.TIMEOUT else (stdout_text, "")
    )
    sections = _compare_if_executed(test.expected, output, code)
    observation = outcome.to_observation()
    case = Case("", test.line, input=Input(test.stdin, test.args or ()))
    verdict = judge_observation(
        _KIND, case, observation, accepted=are_all_sections_matching(sections)
    )
    passed = verdict is Verdict.PASS
    if code is ExecutionCode.RAN and verdict not in (Verdict.PASS, Verdict.WRONG):
        code, message = (
            ExecutionCode.FAILED,
            f"PROCESS REPORTED A FAILURE ON STDERR ({verdict.name})",
        )
        sections = _compare_if_executed(test.expected, output, code)
    if config.use_valgrind:
        # Compared separately, so that a VALGRIND section printed by the program masks no error.
        valgrind_output = format_sections({valgrind.SECTION: valgrind_errors})
        expected_lines = test.expected.sections.get(valgrind.SECTION, [])
        valgrind_sections = _compare_if_executed(
            ExpectedOutput({valgrind.SECTION: expected_lines}), valgrind_output, code
        )
        sections = (
            valgrind_sections | sections | valgrind_sections
        )  # ordered first, and takes precedence
        passed &= are_all_sections_matching(valgrind_sections)
        output += f"\n{valgrind_output}"
    return_code = outcome.status if outcome.termination is TerminationReason.EXITED else 0
    command_line = test.build_arguments(TEMP_FILE_PLACEHOLDER, config.command)
    execution_fields = (code, message, return_code)
    return PvcheckResult(
        test,
        command_line,
        *execution_fields,
        output,
        sections,
        passed,
        observation.stderr,
        partial_output,
    )


def _compare_if_executed(
    expected: ExpectedOutput, output: str, code: ExecutionCode
) -> dict[str, SectionComparison | None]:
    return (
        compare_sections(expected, output)
        if code is ExecutionCode.RAN
        else dict.fromkeys(expected.sections)
    )


def _classify_execution(outcome: LaunchOutcome, launch: Launch) -> tuple[ExecutionCode, str]:
    """Return the execution code and its message. Scripts parse the message in the JSON report."""
    if outcome.ok:
        return ExecutionCode.RAN, "ok"
    if outcome.termination is TerminationReason.TIME:
        return ExecutionCode.TIMEOUT, "TIMEOUT EXPIRED: PROCESS TERMINATED"
    if outcome.termination is TerminationReason.OUTPUT:
        if len(outcome.stdout) < launch.max_output_bytes:
            return ExecutionCode.OUTPUT_LIMIT, "TOO MANY OUTPUT LINES"
        return (
            ExecutionCode.OUTPUT_LIMIT,
            f"TOO MUCH OUTPUT (over {launch.max_output_bytes >> 20} MB)",
        )
    if outcome.termination is TerminationReason.NOT_STARTED:
        program = launch.argv[0]
        code = ExecutionCode.NOT_FOUND if outcome.status == errno.ENOENT else ExecutionCode.FAILED
        return (
            code,
            f"FAILED TO RUN THE FILE '{program}' "
            f"({_describe_start_error(program, outcome.status)})",
        )
    if outcome.status == -signal.SIGSEGV:
        return ExecutionCode.SEGFAULT, "PROCESS ENDED WITH A FAILURE (SEGMENTATION FAULT)"
    return ExecutionCode.FAILED, f"PROCESS ENDED WITH A FAILURE (ERROR CODE {outcome.status})"


def _describe_start_error(program: str, error_number: int) -> str:
    if error_number == errno.ENOENT and os.path.isfile(program):
        if os.sep not in program:
            return f"it is not on PATH: try ./{program}"
        return "its interpreter does not exist: check its #! line and its line ends"
    if error_number == errno.EACCES and os.path.isdir(program):
        return "it is a directory"
    return {
        errno.ENOENT: "the file does not exist",
        errno.EACCES: "it is not executable",
        errno.ENOEXEC: "it is neither a program for this machine nor a script with a #! line",
    }.get(error_number, os.strerror(error_number))


def _create_temporary_file(text: str, cleanup: ExitStack) -> str:
    descriptor, path = tempfile.mkstemp(".pvcheck.tmp")
    cleanup.callback(_remove_file, path)
    with open(descriptor, "wb") as file:
        file.write(text.encode())
    return path


def _remove_file(path: str) -> None:
    if os.path.isfile(path):  # the program may have removed it
        os.unlink(path)
