"""Prepare this process to be the parent of launches.

A program inherits rlimits, signal settings and a umask. None may come from the instructor's shell.
"""

import contextlib
import os
import resource
import signal
import sys
from pathlib import Path

lazy from tournament.process.sandbox import kernel

UNLIMITED = resource.RLIM_INFINITY
_MAX_OPEN_FILES = 4096  # the kernel's default hard limit, so nearly every machine allows it
_MIN_PROCESS_LIMIT = 4096  # the kernel counts all of the user's, not only a launch's
# The watchdog limits a launch as a whole, so the kernel's per-process limits are removed.
_TARGET_LIMITS = {
    resource.RLIMIT_AS: UNLIMITED,
    resource.RLIMIT_CPU: UNLIMITED,
    resource.RLIMIT_DATA: UNLIMITED,
    resource.RLIMIT_FSIZE: UNLIMITED,
    resource.RLIMIT_NPROC: UNLIMITED,
    resource.RLIMIT_NOFILE: _MAX_OPEN_FILES,
    resource.RLIMIT_CORE: 0,
}


def prepare_process() -> None:
    """Reset signals, rlimits and the umask. On Linux, also become a child subreaper."""
    _reset_signals()
    reset_limits()
    os.umask(0o022)
    if sys.platform == "linux":
        kernel.enable_subreaper()
        with contextlib.suppress(OSError):  # the OOM killer picks programs before the coordinator
            Path("/proc/self/oom_score_adj").write_text("1000")


def reset_limits() -> None:
    for limit, target in _TARGET_LIMITS.items():
        _set_limit(limit, target, target)
    _set_limit(resource.RLIMIT_STACK, resource.getrlimit(resource.RLIMIT_STACK)[0], UNLIMITED)


def set_stack_limit(size_bytes: int) -> None:
    """Set the soft stack limit. The hard one stays unlimited, since many programs raise theirs."""
    _set_limit(resource.RLIMIT_STACK, size_bytes, UNLIMITED)


def find_low_hard_limits() -> tuple[tuple[int, int], ...]:
    """Return (resource, hard limit) for each limit that `reset_limits` could not raise enough."""
    if sys.platform == "darwin":  # its limits are the same in every shell, and can't be raised
        return ()
    required_limits = _TARGET_LIMITS | {
        resource.RLIMIT_STACK: UNLIMITED,
        resource.RLIMIT_NPROC: _MIN_PROCESS_LIMIT,
    }
    hard_limits = {limit: resource.getrlimit(limit)[1] for limit in required_limits}
    return tuple(
        (limit, hard_limits[limit])
        for limit in required_limits
        if hard_limits[limit] < required_limits[limit]
    )


def _set_limit(limit: int, soft: int, hard: int) -> None:
    """Set an rlimit, clamped to the current hard limit if that can't be raised."""
    try:
        resource.setrlimit(limit, (soft, hard))
    except ValueError, OSError:
        hard = resource.getrlimit(limit)[1]
        with contextlib.suppress(ValueError, OSError):  # macOS may refuse even its own hard limit
            resource.setrlimit(limit, (min(soft, hard), hard))


def _reset_signals() -> None:
    """Unblock all signals, and handle ignored ones: SIG_IGN, as under nohup, survives exec."""
    restored_by_subprocess = (signal.SIGPIPE, signal.SIGXFSZ)
    for signal_number in signal.valid_signals():
        if (
            signal.getsignal(signal_number) is signal.SIG_IGN
            and signal_number not in restored_by_subprocess
        ):
            signal.signal(signal_number, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
