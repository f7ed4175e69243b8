"""A private /tmp and /dev/shm where there is no mount namespace.

Landlock denies access to the real ones. When a program passes a path in them, the worker emulates
the system call on a directory of the workspace. The kernel resolves each such path with
RESOLVE_BENEATH, so no symlink that the program created can escape that directory.
"""

import contextlib
import ctypes
import errno
import os
import platform
import stat
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tournament.process.sandbox.kernel import call_libc
from tournament.process.sandbox.request import SyscallRequest
from tournament.process.sandbox.syscalls import get_syscall_number
from tournament.process.toolchains import is_within

# The index of each system call's path argument. The arguments after it match in `x` and `xat`.
_PATH_ARG_INDEX = {
    **dict.fromkeys(
        "open creat stat lstat access mkdir unlink rmdir rename link chmod readlink execve chdir "
        "mknod truncate".split(),
        0,
    ),
    **dict.fromkeys(
        "openat newfstatat statx faccessat faccessat2 mkdirat unlinkat renameat renameat2 linkat "
        "fchmodat readlinkat mknodat symlink".split(),
        1,
    ),
    "symlinkat": 2,
}
_SECOND_PATH_ARG_INDEX = {"rename": 1, "link": 1, "renameat": 3, "renameat2": 3, "linkat": 3}
REDIRECTED_SYSCALLS = tuple(_PATH_ARG_INDEX)
_STAT_SIZE = 144 if platform.machine() == "x86_64" else 128
_STATX_SIZE = 256
_AT_NOFOLLOW, _AT_REMOVEDIR, _AT_EMPTY_PATH = 0x100, 0x200, 0x1000
_RESOLVE_BENEATH = 0x08
_OPENAT2 = 437  # on every architecture
_OPEN_FLAGS = (
    os.O_ACCMODE | os.O_CREAT | os.O_EXCL | os.O_TRUNC | os.O_APPEND | os.O_NOFOLLOW | os.O_TMPFILE
)


class _RedirectedPath(NamedTuple):
    private_directory: str  # the workspace directory that replaces /tmp or /dev/shm
    path: str  # relative to `private_directory`


class TmpRedirector:
    def __init__(
        self, private_directories: Mapping[str, str], reachable_paths: Sequence[str]
    ) -> None:
        """Redirect each key of `private_directories` to its value, except for `reachable_paths`."""
        self.denied_path: str | None = None  # the path of a call that can't be emulated
        self._private_directories = private_directories
        self._exempt_paths = [
            path
            for path in reachable_paths
            if any(is_within(path, shared_directory) for shared_directory in private_directories)
        ]

    def emulate_syscall(self, request: SyscallRequest) -> int | None:
        """Emulate the system call and return its result, or None to let the kernel run it."""
        if not request.is_native or request.name not in _PATH_ARG_INDEX:
            return None
        path_index = _PATH_ARG_INDEX[request.name]
        try:
            requested_path = request.read_path_arg(path_index)
        except OSError:
            return None
        location = self._map_path(requested_path)
        if request.name in _SECOND_PATH_ARG_INDEX:
            target = self._map_path(request.read_path_arg(_SECOND_PATH_ARG_INDEX[request.name]))
            return (
                _emulate_rename_or_link(request, location, target) if location or target else None
            )
        if location is None:
            return None
        try:
            return _emulate_path_syscall(request, path_index, location)
        except NotImplementedError:
            self.denied_path = requested_path
            raise PermissionError(errno.EACCES, requested_path) from None

    def _map_path(self, requested_path: str) -> _RedirectedPath | None:
        """Return where `requested_path` is redirected to, or None if it is not redirected."""
        path = os.path.normpath(requested_path)
        for shared_directory, private_directory in self._private_directories.items():
            if path == shared_directory:
                return _RedirectedPath(private_directory, ".")
            if is_within(path, shared_directory) and not any(
                is_within(path, exempt_path) or is_within(exempt_path, path)
                for exempt_path in self._exempt_paths
            ):
                return _RedirectedPath(private_directory, path[len(shared_directory) + 1 :])
        return None


def _emulate_path_syscall(
    request: SyscallRequest, path_index: int, location: _RedirectedPath
) -> int | None:
    """Emulate a system call that takes one path. Raise NotImplementedError if unsupported."""
    trailing_args = request.args[path_index + 1 :]
    match request.name:
        case "open" | "openat":
            return _emulate_open(request, location, trailing_args[0], trailing_args[1])
        case "creat":
            return _emulate_open(
                request, location, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, trailing_args[0]
            )
        case "stat" | "lstat" | "newfstatat" | "statx":
            _emulate_stat(request, path_index, location)
        case "access" | "faccessat" | "faccessat2":
            with _open_beneath(location) as descriptor:
                call_libc(
                    "access", os.fsencode(f"/proc/self/fd/{descriptor}"), trailing_args[0] & 0o7
                )
        case "chmod" | "fchmodat":
            with _open_beneath(location) as descriptor:
                os.chmod(f"/proc/self/fd/{descriptor}", trailing_args[0] & 0o777)
        case "mkdir" | "mkdirat":
            with _open_parent(location) as (parent_descriptor, name):
                os.mkdir(name, trailing_args[0] & 0o777, dir_fd=parent_descriptor)
        case "unlink" | "unlinkat" | "rmdir":
            is_directory = request.name == "rmdir" or (
                path_index and trailing_args[0] & _AT_REMOVEDIR
            )
            with _open_parent(location) as (parent_descriptor, name):
                (os.rmdir if is_directory else os.unlink)(name, dir_fd=parent_descriptor)
        case "readlink" | "readlinkat":
            with _open_parent(location) as (parent_descriptor, name):
                target = os.readlink(os.fsencode(name), dir_fd=parent_descriptor)[
                    : trailing_args[1]
                ]
            request.write_buffer_arg(path_index + 1, target)
            return len(target)
        case "execve":
            _rewrite_exec_path(request, location)
            return None
        case _:
            raise NotImplementedError
    return 0


def _emulate_open(request: SyscallRequest, location: _RedirectedPath, flags: int, mode: int) -> int:
    open_flags = flags & _OPEN_FLAGS
    creates_file = open_flags & os.O_CREAT or open_flags & os.O_TMPFILE == os.O_TMPFILE
    # Without O_NONBLOCK, opening a named pipe would block the broker.
    with _open_beneath(
        location, open_flags | os.O_NONBLOCK, mode & 0o777 if creates_file else 0
    ) as descriptor:
        os.set_blocking(descriptor, True)
        return request.inject_descriptor(descriptor, flags)


def _emulate_stat(request: SyscallRequest, path_index: int, location: _RedirectedPath) -> None:
    flags = {"lstat": _AT_NOFOLLOW, "newfstatat": request.args[3], "statx": request.args[2]}
    nofollow_flag = os.O_NOFOLLOW if flags.get(request.name, 0) & _AT_NOFOLLOW else 0
    with _open_beneath(location, os.O_PATH | nofollow_flag) as descriptor:
        if request.name == "statx":
            stat_buffer = ctypes.create_string_buffer(_STATX_SIZE)
            call_libc(
                "syscall",
                get_syscall_number("statx"),
                descriptor,
                b"",
                _AT_EMPTY_PATH,
                request.get_int_arg(3),
                stat_buffer,
            )
            request.write_buffer_arg(4, stat_buffer.raw)
        else:
            stat_buffer = ctypes.create_string_buffer(_STAT_SIZE)
            call_libc(
                "syscall",
                get_syscall_number("newfstatat"),
                descriptor,
                b"",
                stat_buffer,
                _AT_EMPTY_PATH,
            )
            request.write_buffer_arg(path_index + 1, stat_buffer.raw)


def _emulate_rename_or_link(
    request: SyscallRequest, source: _RedirectedPath | None, target: _RedirectedPath | None
) -> int:
    if not source or not target:  # as between two file systems, or with a namespace
        raise OSError(errno.EXDEV, "only one of source and target is in a private directory")
    with (
        _open_parent(source) as (old_parent, old_name),
        _open_parent(target) as (new_parent, new_name),
    ):
        path_args = (old_parent, os.fsencode(old_name), new_parent, os.fsencode(new_name))
        if request.name.startswith("link"):
            return call_libc("linkat", *path_args, 0)
        flags = request.args[4] & 0x3 if request.name == "renameat2" else 0  # no whiteouts
        return call_libc("syscall", get_syscall_number("renameat2"), *path_args, flags)


def _rewrite_exec_path(request: SyscallRequest, location: _RedirectedPath) -> None:
    """Overwrite execve's path in the caller's memory, since only the caller can exec."""
    with _open_beneath(location) as descriptor:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise PermissionError(errno.EACCES, "not a file")
    relative_path = os.path.relpath(
        os.path.join(*location), os.readlink(f"/proc/{request.pid}/cwd")
    )
    if len(relative_path) > len(request.read_path_arg(0)):
        raise NotImplementedError
    request.write_buffer_arg(0, os.fsencode(relative_path) + b"\0")


@contextlib.contextmanager
def _open_parent(location: _RedirectedPath) -> Iterator[tuple[int, str]]:
    """Yield (parent descriptor, base name), for calls that don't follow a final symlink."""
    directory, name = os.path.split(location.path)
    with _open_beneath(
        _RedirectedPath(location.private_directory, directory or "."), os.O_PATH | os.O_DIRECTORY
    ) as descriptor:
        yield descriptor, name


@contextlib.contextmanager
def _open_beneath(
    location: _RedirectedPath, flags: int = os.O_PATH, mode: int = 0
) -> Iterator[int]:
    """Yield a descriptor for `location`, resolved strictly beneath its private directory."""
    open_how = struct.pack("QQQ", flags | os.O_CLOEXEC, mode, _RESOLVE_BENEATH)
    root_descriptor = os.open(location.private_directory, os.O_PATH | os.O_NOFOLLOW)
    try:
        descriptor = call_libc(
            "syscall",
            _OPENAT2,
            root_descriptor,
            os.fsencode(location.path),
            open_how,
            len(open_how),
        )
    finally:
        os.close(root_descriptor)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
