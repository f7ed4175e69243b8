"""Handle the system calls that this kernel can't confine: chmod, signals and access to /tmp.

It also records whether a build asks for an Internet socket.

Forks are never routed here: a signal interrupts a suspended call, and shells don't retry a fork.
"""

import contextlib
import errno
import os
import select
import threading
from collections.abc import Sequence

from tournament.process.network_policy import NetworkPolicy
from tournament.process.sandbox.redirect import TmpRedirector
from tournament.process.sandbox.request import SyscallRequest
from tournament.process.sandbox.syscalls import CHMOD_SYSCALLS, SIGNAL_SYSCALLS
from tournament.process.toolchains import is_within

_AT_FDCWD = -100


class SyscallBroker:
    """Serves seccomp notifications on its own thread, since the others may block on the program."""

    def __init__(
        self,
        listener: int,
        group_id: int,
        writable_directories: Sequence[str],
        redirector: TmpRedirector | None,
        network_policy: NetworkPolicy | None,
    ) -> None:
        self._listener = listener
        self._group_id = group_id
        self._writable_directories = writable_directories
        self._redirector = redirector
        self._network_policy = network_policy
        self._stop_reader, self._stop_writer = os.pipe()
        self._thread = threading.Thread(target=self._serve_requests, daemon=True)
        self._thread.start()

    def close(self) -> None:
        os.write(self._stop_writer, b".")
        self._thread.join()
        for descriptor in (self._listener, self._stop_reader, self._stop_writer):
            os.close(descriptor)

    def _serve_requests(self) -> None:
        poller = select.poll()
        for descriptor in (self._listener, self._stop_reader):
            poller.register(descriptor, select.POLLIN)
        while True:
            events = dict(poller.poll())
            if self._stop_reader in events or events[self._listener] & select.POLLHUP:
                return
            if events[self._listener] & select.POLLIN:
                with contextlib.suppress(OSError):  # the caller was interrupted, or has died
                    self._handle_request(SyscallRequest(self._listener))

    def _handle_request(self, request: SyscallRequest) -> None:
        try:
            result = self._emulate_syscall(request)
        except OSError as error:
            request.send_response(None, error.errno or errno.EPERM)
        except OverflowError, ValueError:
            request.send_response(None, errno.EFAULT)
        else:
            request.send_response(result)

    def _emulate_syscall(self, request: SyscallRequest) -> int | None:
        """Emulate the system call and return its result, or None to let the kernel run it."""
        if self._network_policy and request.name in ("socket", "socketcall"):
            self._network_policy.was_requested = True
            # The arguments of socketcall are in memory, where the filter can't check them.
            if request.name == "socket" and self._network_policy.is_allowed:
                return None
            raise PermissionError(errno.EPERM, "the network is closed")
        if request.name in SIGNAL_SYSCALLS:
            target = request.get_int_arg(0)
            if target and (-target if target < 0 else os.getpgid(target)) != self._group_id:
                raise PermissionError(errno.EPERM, "outside the launch")
            return None
        result = self._redirector.emulate_syscall(request) if self._redirector else None
        if result is None and request.name in CHMOD_SYSCALLS:
            _emulate_chmod(request, self._writable_directories)
            return 0
        return result


def _emulate_chmod(request: SyscallRequest, writable_directories: Sequence[str]) -> None:
    """Emulate chmod through an open descriptor, so the file can't be swapped after the check."""
    proc_directory = f"/proc/{request.pid}"
    if request.name == "fchmod":
        path, mode = f"{proc_directory}/fd/{request.get_int_arg(0)}", request.args[1]
    else:
        directory, path_index = (
            (request.get_int_arg(0), 1) if request.name == "fchmodat" else (_AT_FDCWD, 0)
        )
        base_directory = "cwd" if directory == _AT_FDCWD else f"fd/{directory}"
        requested_path = request.read_path_arg(path_index).replace(
            "/proc/self/", f"{proc_directory}/"
        )
        path, mode = (
            os.path.join(f"{proc_directory}/{base_directory}", requested_path),
            request.args[path_index + 1],
        )
    descriptor = os.open(path, os.O_PATH)
    try:
        descriptor_path = f"/proc/self/fd/{descriptor}"
        if not any(
            is_within(os.readlink(descriptor_path), directory) for directory in writable_directories
        ):
            raise PermissionError(errno.EPERM, "outside the workspace")
        os.chmod(descriptor_path, mode & 0o777)
    finally:
        os.close(descriptor)
