"""Make sanitizers and Valgrind report to log files, which the program's stderr can't affect."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator, Mapping

from tournament.core.stderr.evidence import EvidenceType, format_evidence
lazy from tournament.process.sandbox.kernel import call_libc

# Matches a sanitized executable, or a command that builds one.
SANITIZER_PATTERN = re.compile(rb"-fsanitize=|__[amt]san_init")
_LOG_VARIABLE = "TOURNAMENT_MEMORY_LOG"  # each process appends ".PID" to this path
_MAX_LOG_BYTES = 32 << 10
_QUERY_PERSONALITY, _ADDR_NO_RANDOMIZE = 0xFFFFFFFF, 0x40000


def add_log_variables(env: Mapping[str, str], log_directory: str) -> dict[str, str]:
    """Return `env` with the options that send reports to files in `log_directory`.

    The options already in `env` take precedence. All override those compiled into the program.
    """
    log_path = f"{log_directory}/.memory-log"
    log_option = f'log_path="{log_path}"'
    leak_option = ":detect_leaks=1" if sys.platform == "linux" else ""  # macOS would abort
    options = {
        "ASAN_OPTIONS": log_option + leak_option,
        "LSAN_OPTIONS": log_option,
        "MSAN_OPTIONS": log_option,
        "TSAN_OPTIONS": log_option,
        # Combined with ASan, GCC's UBSan writes only this summary to the log.
        "UBSAN_OPTIONS": f"{log_option}:print_summary=1",
        "VALGRIND_OPTS": f"--log-file=%q{{{_LOG_VARIABLE}}}.%p --error-markers=BEGIN-ERROR,",
    }
    merged = {name: f"{value} {env.get(name, '')}".strip() for name, value in options.items()}
    return {**env, **merged, _LOG_VARIABLE: log_path}


def pop_log_evidence(env: Mapping[str, str] | None) -> bytes:
    """Delete the log files of a finished launch with `env`. Return them as evidence records."""
    if not (log_path := env and env.get(_LOG_VARIABLE)):
        return b""
    logs: list[bytes] = []
    directory, prefix = os.path.split(f"{log_path}.")
    try:
        names = [name for name in os.listdir(directory) if name.startswith(prefix)]
    except OSError:  # the program has removed the directory, or made it unreadable
        return b""
    for path in (f"{directory}/{name}" for name in sorted(names)):
        # The program can write there, so the path may be a symlink or a FIFO.
        with contextlib.suppress(OSError):
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                logs.append(os.read(descriptor, max(_MAX_LOG_BYTES - sum(map(len, logs)), 0)))
            finally:
                os.close(descriptor)
            os.unlink(path)
    return format_evidence(EvidenceType.MEMORY_LOG, b"".join(logs).decode(errors="replace"))


@contextlib.contextmanager
def guard_sanitizer(uses_sanitizer: bool) -> Iterator[None]:
    """If `uses_sanitizer`, start this thread's children without ASLR, where that is permitted.

    The sanitizers of GCC 12 hang or crash at random if vm.mmap_rnd_bits is 32, as on Ubuntu 24.04.
    Only root can read that setting, so the guard doesn't depend on it.
    """
    with contextlib.ExitStack() as stack:
        if uses_sanitizer and sys.platform == "linux":
            with contextlib.suppress(OSError):
                persona = call_libc("personality", _QUERY_PERSONALITY)
                call_libc("personality", persona | _ADDR_NO_RANDOMIZE)
                stack.callback(call_libc, "personality", persona)
        yield
