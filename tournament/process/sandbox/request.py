"""A system call that seccomp has suspended until the worker responds."""

import ctypes
import fcntl
import os
import struct

from tournament.process.sandbox import syscalls

_RECEIVE, _SEND, _IS_VALID, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
_REQUEST = struct.Struct("QIIiIQ6Q")
_RESPONSE = struct.Struct("QqiI")
_FLAG_CONTINUE = 1
_MAX_PATH_LENGTH = 4096


class SyscallRequest:
    """Each method raises FileNotFoundError if the caller was interrupted or has died."""

    def __init__(self, listener: int) -> None:
        received = bytearray(_REQUEST.size)
        fcntl.ioctl(listener, _RECEIVE, received)
        self._listener = listener
        self._id, pid, _, number, architecture, _, *args = _REQUEST.unpack(received)
        self.pid: int = pid
        self.args: list[int] = args
        self.name = syscalls.get_syscall_name(architecture, number)
        self.is_native = syscalls.is_native(architecture)

    def get_int_arg(self, index: int) -> int:
        return ctypes.c_int(self.args[index]).value

    def read_path_arg(self, index: int) -> str:
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            raw = os.pread(memory.fileno(), _MAX_PATH_LENGTH, self.args[index])
        return os.fsdecode(raw.partition(b"\0")[0])

    def write_buffer_arg(self, index: int, content: bytes) -> None:
        with open(f"/proc/{self.pid}/mem", "r+b", buffering=0) as memory:
            # If the request is still valid, the caller is alive and its pid was not reused.
            fcntl.ioctl(self._listener, _IS_VALID, struct.pack("Q", self._id))
            os.pwrite(memory.fileno(), content, self.args[index])

    def inject_descriptor(self, descriptor: int, flags: int) -> int:
        """Duplicate `descriptor` into the calling process, and return its number there."""
        addfd_request = bytearray(
            struct.pack("QIIII", self._id, 0, descriptor, 0, flags & os.O_CLOEXEC)
        )
        return int(fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, addfd_request))

    def send_response(self, result: int | None, error: int = 0) -> None:
        """Resume the caller. If `result` is None and `error` is 0, the kernel runs the call."""
        flags = _FLAG_CONTINUE if result is None and not error else 0
        fcntl.ioctl(self._listener, _SEND, _RESPONSE.pack(self._id, result or 0, -error, flags))
