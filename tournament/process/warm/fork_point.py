"""Find the fork point: a program's first system call that may differ between launches.

Until then it only computes and reads static files. Any other system call, such as using a standard
stream, writing, starting a thread or requesting randomness, is deferred to each fork.
"""

import ctypes
import fcntl
import os
from pathlib import Path

from tournament.process.sandbox.syscalls import get_syscall_number
from tournament.process.start_strategy import WarmStartError
from tournament.process.toolchains import is_within
from tournament.process.warm.tracee import Registers, Tracee
from tournament.process.workspace import get_workspaces_directory

STANDARD_STREAMS = (0, 1, 2)
_MAX_TRACED_SYSCALLS = (
    20_000  # each costs two ptrace stops; importing NumPy and pandas takes 10,000
)
_VOLATILE_DIRECTORIES = (b"/proc", b"/dev", b"/sys")
_WRITE_FLAGS = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC
_MAP_SHARED = 1
_FUTEX_WAKE_PRIVATE = 129
_TERMINAL_QUERIES = (0x5401, 0x802C542A, 0x5413)  # TCGETS, TCGETS2 and TIOCGWINSZ


def _resolve_syscall_numbers(names: str) -> frozenset[int]:
    return frozenset(map(get_syscall_number, names.split()))


_DETERMINISTIC_SYSCALLS = _resolve_syscall_numbers(
    "brk munmap mremap mprotect madvise getcwd getuid geteuid getgid getegid uname sysinfo "
    "rt_sigaction prlimit64 getrlimit"
)
_DESCRIPTOR_SYSCALLS = _resolve_syscall_numbers("read pread64 lseek fstat close getdents64 ioctl")
_PATH_SYSCALLS = _resolve_syscall_numbers("stat lstat access readlink chdir")
_DIRFD_PATH_SYSCALLS = _resolve_syscall_numbers("newfstatat statx readlinkat faccessat faccessat2")
_OPENAT, _MMAP, _FCNTL, _FUTEX, _READ, _IOCTL = map(
    get_syscall_number, "openat mmap fcntl futex read ioctl".split()
)


def run_to_fork_point(tracee: Tracee) -> None:
    """Step `tracee` to its fork point. It must be about to read the handshake reply on stderr."""
    is_handshake_complete = False
    with open(f"/proc/{tracee.pid}/mem", "rb", buffering=0) as memory:
        for _ in range(_MAX_TRACED_SYSCALLS):
            registers = tracee.run_to_next_syscall()
            if not is_handshake_complete and (registers.orig_rax, registers.rdi) == (_READ, 2):
                is_handshake_complete = True
            elif not _is_repeatable(registers, memory.fileno()):
                break
            tracee.finish_syscall()
        else:
            tracee.run_to_next_syscall()
    tracee.defer_syscall()


def _is_repeatable(registers: Registers, memory_descriptor: int) -> bool:
    """Return whether the pending system call has the same effect in every launch."""
    syscall_number = registers.orig_rax
    if syscall_number == _IOCTL and ctypes.c_uint(registers.rsi).value in _TERMINAL_QUERIES:
        return True  # all launches of one fork server have a terminal, or none has
    if syscall_number in _DESCRIPTOR_SYSCALLS:
        return not _is_standard_stream(registers.rdi)
    if syscall_number in _DIRFD_PATH_SYSCALLS or (
        syscall_number == _OPENAT and not registers.rdx & _WRITE_FLAGS
    ):
        return not _is_standard_stream(registers.rdi) and _is_static_path(
            registers.rsi, memory_descriptor
        )
    if syscall_number in _PATH_SYSCALLS:
        return _is_static_path(registers.rdi, memory_descriptor)
    if syscall_number == _MMAP:
        return not _is_standard_stream(registers.r8) and not registers.r10 & _MAP_SHARED
    if syscall_number == _FCNTL:
        return not _is_standard_stream(registers.rdi) and registers.rsi in (
            fcntl.F_GETFD,
            fcntl.F_SETFD,
        )
    if syscall_number == _FUTEX:
        return bool(registers.rsi == _FUTEX_WAKE_PRIVATE)
    return syscall_number in _DETERMINISTIC_SYSCALLS


def _is_standard_stream(register: int) -> bool:
    return ctypes.c_int(register).value in STANDARD_STREAMS


def _is_static_path(address: int, memory_descriptor: int) -> bool:
    return address > 0 and not os.pread(memory_descriptor, 8, address).startswith(
        _VOLATILE_DIRECTORIES
    )


def check_no_shared_state(pid: int, stream_stats: list[os.stat_result]) -> None:
    """Raise WarmStartError if forks of process `pid` would share any mutable state."""
    open_descriptors = sorted(map(int, os.listdir(f"/proc/{pid}/fd")))
    if tuple(open_descriptors) != STANDARD_STREAMS:
        raise WarmStartError("the process has open descriptors other than 0, 1 and 2")
    for descriptor, expected_stat in zip(STANDARD_STREAMS, stream_stats, strict=True):
        if not os.path.samestat(os.stat(f"/proc/{pid}/fd/{descriptor}"), expected_stat):
            raise WarmStartError(f"standard stream {descriptor} was redirected")
    for line in Path(f"/proc/{pid}/maps").read_bytes().splitlines():
        _, permissions, *other_fields = line.split(None, 5)
        # The C library shares its read-only tables.
        if permissions.endswith(b"s") and not _is_system_file(os.fsdecode(other_fields[-1])):
            raise WarmStartError("the process has a shared memory mapping")
    # A blocked signal would stay pending in the fork server, where a later fork could detect it.
    if int(read_process_status(pid)["SigBlk"], 16):
        raise WarmStartError("the process has a non-empty signal mask")


def _is_system_file(path: str) -> bool:
    is_system_path = is_within(path, "/usr") or is_within(path, "/nix/store")
    return is_system_path and not is_within(path, get_workspaces_directory())


def read_process_status(pid: int) -> dict[str, str]:
    lines = Path(f"/proc/{pid}/status").read_text(errors="replace").split("\n")
    return {name: value for name, _, value in (line.partition(":") for line in lines)}
