"""The memory check: Valgrind's error lines become a section that must be empty."""

import errno
import os
import re
import shutil
from dataclasses import replace

from tournament.core.observation import TerminationReason
from tournament.process.launcher import Launch, LaunchOutcome
from tournament.process.unconfined import LaunchFunction

PROGRAM = "valgrind"
SECTION = "VALGRIND"
_ERROR_LINE_PATTERN = re.compile(
    r"==\d+== +(in use at exit: [1-9]"
    r"|total heap usage: (?P<allocs>[\d,]+) allocs, (?!(?P=allocs) frees)"
    r"|ERROR SUMMARY: [1-9])"
)


def run_under_valgrind(
    launch: Launch, log_path: str, run: LaunchFunction
) -> tuple[LaunchOutcome, list[str]]:
    """Run `launch` under Valgrind; return the outcome and the error lines from `log_path`."""
    program = launch.argv[0]
    if not shutil.which(program):  # otherwise Valgrind's exit status is reported as the program's
        exists = os.sep in program and os.path.exists(program)
        return LaunchOutcome(
            TerminationReason.NOT_STARTED, errno.EACCES if exists else errno.ENOENT
        ), []
    argv = [PROGRAM, f"--log-file={log_path.replace('%', '%%')}", "--", *launch.argv]
    outcome = run(replace(launch, argv=argv))
    with open(log_path, encoding="ascii", errors="replace") as lines:
        return outcome, [line.rstrip() for line in lines if _ERROR_LINE_PATTERN.match(line)]
