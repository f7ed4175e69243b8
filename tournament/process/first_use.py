"""Programs that compile when they are first started, such as a script that calls `go run`.

Each launch starts from a clean copy, so such a program would compile every time. Instead it is
launched once under the build limits, and the compiled files are added to its bundle.
"""

import os
import re
import resource
import subprocess

from tournament.core.languages.language import join_patterns
from tournament.core.languages.registry import LANGUAGES
from tournament.core.observation import TerminationReason
from tournament.process import scripts
from tournament.process.bundle import Bundle
from tournament.process.launcher import Launch
from tournament.process.program_config import ProgramConfig
from tournament.process.watchdog import Watchdog

_COMPILER_COMMANDS = join_patterns(language.compiler_pattern for language in LANGUAGES)
_COMPILER = re.compile(rf"(?<![\w.-])({_COMPILER_COMMANDS})(?![\w./-])".encode())
_TIMEOUT_AFTER_READ_SECONDS = 10


def is_compiled_on_first_use(program_config: ProgramConfig, files: Bundle) -> bool:
    """Return whether the run command, or a shell script that it names, calls a compiler."""
    return any(map(_COMPILER.search, scripts.iter_startup_scripts(program_config, files)))


def merge_compiled_files(
    original_files: Bundle, first_launch_files: Bundle, second_launch_files: Bundle
) -> Bundle:
    """Return `original_files` plus the files of one launch that the next did not rewrite.

    Rewritten files are the program's output, or are recompiled on every launch anyway.
    """
    unchanged_keys = {file[:3] for file in first_launch_files} & {
        file[:3] for file in second_launch_files
    }
    compiled_files = {file.path: file for file in first_launch_files if file[:3] in unchanged_keys}
    return tuple(({file.path: file for file in original_files} | compiled_files).values())


class FirstUseWatchdog(Watchdog):
    """Shortens the build timeout once the program reads stdin, since it has compiled by then."""

    _first_read_time: float | None = None

    def spawn(
        self, launch: Launch, stdin: int, stdout: int, stderr: int
    ) -> subprocess.Popen[bytes]:
        self._stdin_file = open(os.dup(stdin), "rb", buffering=0)  # noqa: SIM115
        return super().spawn(launch, stdin, stdout, stderr)

    def check_limits(self, pid: int, elapsed_seconds: float) -> TerminationReason | None:
        if self._first_read_time is None and self._stdin_file.tell():
            self._first_read_time = elapsed_seconds
        if (
            self._first_read_time is not None
            and elapsed_seconds - self._first_read_time > _TIMEOUT_AFTER_READ_SECONDS
        ):
            return TerminationReason.TIME
        return super().check_limits(pid, elapsed_seconds)

    def finish_launch(self, usage: resource.struct_rusage) -> TerminationReason | None:
        self._stdin_file.close()
        return super().finish_launch(usage)
