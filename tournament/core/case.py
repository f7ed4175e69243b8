"""Test cases: their source files, inputs, expected answers and vetting status."""

from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase
from pathlib import Path
lazy import hashlib

from tournament.core.file_resolver import DiskFileResolver, FileResolver, resolve_relative_path
from tournament.core.unit_test import UnitTest

Files = tuple[tuple[str, bytes], ...]  # each file's relative POSIX path and its content
# Holds generated files, such as an inline case's source. Submission files are never copied here.
CASE_DIRECTORY = "tournament-case"
_WHITESPACE = b" \t\r\n\v\f"


@dataclass(frozen=True)
class SuiteFile:
    """A test file and its answer file, if any."""

    label: str  # public: the file name, which intake may shorten
    path: Path
    answers: Path | None = None
    name: str = ""  # private: the full path that `neighbours` uses, if it differs from `path`
    neighbours: FileResolver = field(default=DiskFileResolver(), compare=False, repr=False)

    @property
    def whole_name(self) -> str:
        return self.name or self.path.as_posix()

    def beside(self, relative: str) -> Path | None:
        """Return the submission's file at the path `relative` to this file, or None."""
        return self.neighbours.find_file(resolve_relative_path(self.whole_name, relative))

    def folder_beside(self, relative: str) -> dict[str, Path]:
        """Return all files under the submission's directory `relative`, keyed by path within it."""
        return self.neighbours.list_files(resolve_relative_path(self.whole_name, relative))

    def matches(self, pattern: str) -> bool:
        """Return whether the glob `pattern`, such as secret/*, matches the path at any depth."""
        pattern = pattern.removeprefix("./")
        globs = (pattern, f"*/{pattern}")
        return any(fnmatchcase(name, glob) for name in (self.label, self.name) for glob in globs)


@dataclass(frozen=True)
class Input:
    """Everything that a program receives for one case."""

    stdin: bytes
    args: tuple[str, ...] = ()
    files: Files = ()  # copied into the program's working directory
    env: tuple[tuple[str, str], ...] = ()
    collect: tuple[str, ...] = ()  # files or directories to read from there after the launch
    replaced_files: tuple[str, ...] = ()  # those of `files` that overwrite a program's data file
    output_limit_bytes: int = 0  # overrides the course's output limit, if it is larger

    @property
    def size(self) -> int:
        files = (content for _, content in self.files)
        return len(self.stdin) + sum(map(len, self.args)) + sum(map(len, files))

    def identity(self) -> str:
        """Return a digest of `stdin`, `args` and `files`, for use as `Case.identity`.

        Case ids derive from this digest, and users' rulings contain those ids. The encoding is
        therefore frozen: adding a field to this class must not change it.
        """
        encoding = f"Input(stdin={self.stdin!r}, args={self.args!r}, files={self.files!r})"
        return hashlib.blake2b(encoding.encode(), digest_size=16).hexdigest()


class Status(StrEnum):
    """Whether a case earns points, or why not."""

    COUNTS = "counts"
    MALFORMED = "malformed"
    UNFAIR = "unfair"  # the rules or the validator don't allow this input
    REPEATED = "repeated"
    COPIED = "copied"  # from the staff's cases, or from a classmate's published ones
    STRUCK = "struck"
    SURPLUS = "surplus"  # exceeds max_cases
    UNANSWERED = "unanswered"  # no source provides an expected answer


@dataclass(frozen=True)
class Case:
    file: str  # the label of its SuiteFile
    line: int
    title: str = ""
    input: Input = Input(b"")
    identity: str = ""  # equal for cases that test the same thing; empty if malformed
    claimed: str | None = None  # the author's answer
    expected: str | None = None  # the answer that outputs are judged against
    exit_status: int | None = None  # the required exit status, if the case specifies one
    claimed_files: Files = ()  # the output files according to the author
    expected_files: Files = ()  # the output files that a program is judged against
    checker_args: tuple[str, ...] = ()  # passed to the checker after its three paths
    status: Status = Status.COUNTS
    reason: str = ""  # public: why the case is not scored
    doubt: str = ""  # private: why the instructor should review the case
    undecided: bool = False  # `doubt` is that the kind could not decide whether the case is fair
    disputed: bool = False
    ruled: bool = False
    before_ruling: Case | None = field(default=None, compare=False, repr=False)  # private
    newline_added: bool = False  # a missing final newline was appended to a student's input
    hidden: bool = False  # scored, but students see only the number of hidden cases
    suite: str = ""  # the author's name
    number: int = 0  # 1-based, across the author's files in order
    unit_test: UnitTest | None = None

    @property
    def comparable_input(self) -> Input:
        """What copies and repeats of this case have in common."""
        return Input(self.unit_test.normalized_source.encode()) if self.unit_test else self.input

    def quotes(self, text: str) -> bool:
        """Return whether `text` occurs in the input, so that a program may just be echoing it."""
        case_input = self.input
        needle, arguments = (
            part.encode(errors="replace") for part in (text, " ".join(case_input.args))
        )
        contents = (case_input.stdin, arguments, *(content for _, content in case_input.files))
        needle = needle.translate(None, _WHITESPACE)  # a program that tokenizes drops whitespace
        return any(needle in part.translate(None, _WHITESPACE) for part in contents)

    @property
    def counts(self) -> bool:
        return self.status is Status.COUNTS

    @property
    def key(self) -> tuple[str, int]:
        """The suite and the number, which identify the case within one run."""
        return self.suite, self.number

    @property
    def has_overruled_answer(self) -> bool:
        """Whether a ruling replaced the answer with which the case would otherwise count."""
        original = self.before_ruling
        if not (original and original.counts):
            return False
        return (original.expected, original.expected_files) != (self.expected, self.expected_files)

    @property
    def id(self) -> str:
        """The stable id that rulings use. It is independent of the case's suite and position."""
        return hashlib.blake2b(self.identity.encode(), digest_size=6).hexdigest()
