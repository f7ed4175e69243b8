"""What reports need to know about a case that is a unit test, and about a failure of one."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

PASSED = "passed"  # the expected answer of every unit test
ASSERTION_SUMMARY = "fails an assertion"  # its verdict is WRONG; that of other failures is CRASH


@dataclass(frozen=True, eq=False)
class UnitSuite:
    """The tests that share a process, with their helpers and data files."""

    files: dict[str, bytes]  # by path relative to the project's root; sources are UTF-8
    test_spans: dict[str, set[tuple[int, int]]]  # the offsets of the tests in each source file
    support_text: str  # all that publishing one test reveals besides the test
    launch_input: bytes
    test_count: int  # in `launch_input`
    needs_own_launch: bool
    uses_randomness: bool


@dataclass(frozen=True)
class UnitTest:
    """The case's `input.stdin` is the test's source."""

    suite: UnitSuite = field(repr=False)
    index: int  # among the tests that the suite runs
    path: str  # of the file that defines it
    span: tuple[int, int]
    collected_path: str  # of the test file; differs from `path` if the test is inherited
    normalized_source: str  # without its name, comments and layout; with its parameters
    language: str  # the name of a Pygments lexer
    command: str  # runs it in the suite's download, unpacked in a program's directory


class UnitFailure(NamedTuple):
    """The public part of a failure, as `Observation.output` holds it: one field on each line.

    The exception's message and the program's frames are private, in `Observation.stderr`.
    """

    summary: str  # completes "It ..."
    assertion: str = ""  # the statement of the test that failed
    expected: str = ""
    actual: str = ""

    def format_output(self) -> str:
        lines = (" ".join(text.splitlines()) for text in self)
        labelled = zip(("", "at: ", "expected: ", "actual: "), lines, strict=True)
        return "\n".join(label + line for label, line in labelled if line)

    @classmethod
    def parse_output(cls, output: str) -> Self:
        summary, *lines = output.split("\n")
        values = {label: text for label, _, text in (line.partition(": ") for line in lines)}
        return cls(summary, *(values.get(label, "") for label in ("at", "expected", "actual")))
