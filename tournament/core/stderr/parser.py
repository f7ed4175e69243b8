"""Parse a launch's stderr, or a build log, into typed findings."""

import os
import re
from collections.abc import Iterator

from tournament.core.case import Case
from tournament.core.stderr.patterns import compile_symptom_pattern, find_unechoed_match
from tournament.core.stderr.symptom import StderrSymptom
lazy from tournament.core.stderr.crashes import CrashSignature, parse_crash
lazy from tournament.core.stderr.memory_reports import MemoryReport, parse_memory_report

_MISSING_COMMAND = (
    r"(?m)(?:(?<![\w+./-])|/bin/)([\w+-]+)['\u2019]?: "
    r"(?:(?:[Cc]ommand )?not found|No such file or dir|Permission denied)"
    r"|No such file or directory: '([\w+-]+)'$"
)
_ABSOLUTE_PATH = r"(?<![\w.~/-])/[\w.+@/-]*\w"
_HOME_DIRECTORY_PATH = r"/(home|Users|root)/"


class StderrFindings:
    """The findings in one text. Each is computed on request, since most callers need only one."""

    def __init__(self, stderr: str, case: Case | None) -> None:
        self._stderr = stderr
        self._case = case

    def has_symptom(self, symptom: StderrSymptom) -> bool:
        return bool(find_unechoed_match(compile_symptom_pattern(symptom), self._stderr, self._case))

    @property
    def memory_report(self) -> MemoryReport | None:
        """The first report of a sanitizer or Valgrind."""
        return parse_memory_report(self._stderr, self._case)

    @property
    def crash(self) -> CrashSignature:
        """The name and source location of an exception or a memory error."""
        return parse_crash(self._stderr)

    @property
    def missing_commands(self) -> set[str]:
        """The names of the commands that could not be found or executed."""
        return {match[1] or match[2] for match in re.finditer(_MISSING_COMMAND, self._stderr)}

    @property
    def has_missing_home_file(self) -> bool:
        """Whether a file in a home directory, which the sandbox hides, was not found."""
        return any(
            "No such file" in line and re.search(_HOME_DIRECTORY_PATH, line)
            for line in self._stderr.splitlines()
        )

    def iter_denied_paths(self) -> Iterator[str]:
        """Yield the absolute paths on the lines that report denied permission."""
        pattern = compile_symptom_pattern(StderrSymptom.PERMISSION_DENIED)
        for line in filter(pattern.search, self._stderr.splitlines()):
            yield from map(os.path.normpath, re.findall(_ABSOLUTE_PATH, line))


def parse_stderr(stderr: str, case: Case | None = None) -> StderrFindings:
    """Return the findings in `stderr`.

    If `case` is passed, a symptom or memory report that only echoes its input is ignored.
    Otherwise a case could fail every program that logs its input.
    """
    return StderrFindings(stderr, case)
