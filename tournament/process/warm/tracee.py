"""Control a process through ptrace: step through its system calls, or inject others. x86-64."""

import contextlib
import ctypes
import os
import signal
import struct
from typing import Self

from tournament.process.start_strategy import WarmStartError

_GET_REGISTERS, _SET_REGISTERS, _DETACH, _RUN_TO_SYSCALL = 12, 13, 17, 24
_GET_EVENT_MESSAGE, _SEIZE, _INTERRUPT, _GET_RSEQ = 0x4201, 0x4206, 0x4207, 0x420F
# PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_EXITKILL
_OPTIONS = 0x1 | 0x2 | 0x100000
# Why a process stopped, as in the upper bytes of its wait status.
_SYSCALL_STOP = signal.SIGTRAP | 0x80
_FORK_STOP = signal.SIGTRAP | 1 << 8
_EVENT_STOP = signal.SIGTRAP | 128 << 8
_GETPID, _CLONE = 39, 56
_CLONE_PARENT = 0x8000
_SYSCALL_INSTRUCTION = b"\x0f\x05"
_RSEQ_CRITICAL_SECTION = 8  # the offset of that pointer in struct rseq

_ptrace = ctypes.CDLL(None, use_errno=True).ptrace
_ptrace.argtypes = (ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p)


class Registers(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_long)
        for name in (
            "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs eflags rsp "
            "ss fs_base gs_base ds es fs gs"
        ).split()
    )

    def copy(self) -> Self:
        return type(self).from_buffer_copy(self)


class Tracee:
    """A traced process. Between method calls it is stopped, and only SIGKILL affects it."""

    def __init__(self, pid: int, resume_registers: Registers | None = None) -> None:
        self.pid = pid
        # The registers with which it resumes: about to make the deferred system call.
        self.resume_registers = resume_registers or Registers()
        self._is_reaped = False

    def attach(self) -> None:
        self._call_ptrace(_SEIZE, 0, _OPTIONS)
        self._call_ptrace(_INTERRUPT)
        self._wait_for_stop(_EVENT_STOP)

    def run_to_next_syscall(self) -> Registers:
        """Resume until the entry of the next system call, and return the registers."""
        self._run_to_stop()
        return self._get_registers()

    def finish_syscall(self) -> None:
        self._run_to_stop()

    def defer_syscall(self) -> None:
        """Defer the pending system call until `detach`. Use instead of `finish_syscall`."""
        registers = self._get_registers()
        self.resume_registers = registers.copy()
        self.resume_registers.rip -= len(_SYSCALL_INSTRUCTION)
        self.resume_registers.rax, self.resume_registers.orig_rax = registers.orig_rax, -1
        registers.orig_rax = _GETPID
        self._call_ptrace(_SET_REGISTERS, 0, ctypes.byref(registers))
        self._run_to_stop()

    def prepare_injection(self) -> None:
        """Ensure that injected system calls execute no other instruction of the program."""
        if (
            self.read_memory(self.resume_registers.rip, len(_SYSCALL_INSTRUCTION))
            != _SYSCALL_INSTRUCTION
        ):
            raise WarmStartError("the resume address is not a syscall instruction")
        # The kernel would send a process that is in a restartable sequence to its abort handler.
        rseq_config = ctypes.create_string_buffer(24)
        self._call_ptrace(_GET_RSEQ, len(rseq_config), rseq_config)
        if address := struct.unpack_from("Q", rseq_config)[0]:
            self.write_memory(address + _RSEQ_CRITICAL_SECTION, bytes(8))

    def inject_syscall(self, number: int, arg0: int = 0, arg1: int = 0, arg2: int = 0) -> int:
        """Make the process run system call `number`, and return its result."""
        self._begin_syscall(number, arg0, arg1, arg2)
        self._run_to_stop()
        result: int = self._get_registers().rax
        if result < 0:
            raise WarmStartError(f"system call {number}: {os.strerror(-result)}")
        return result

    def fork(self) -> Tracee:
        """Return a stopped copy with the same parent. Its pid comes from the kernel."""
        self._begin_syscall(_CLONE, _CLONE_PARENT | signal.SIGCHLD, 0, 0)
        self._run_to_stop(_FORK_STOP)
        pid = ctypes.c_ulong()
        self._call_ptrace(_GET_EVENT_MESSAGE, 0, ctypes.byref(pid))
        copy = Tracee(pid.value, self.resume_registers)
        try:
            self._run_to_stop()
            copy._wait_for_stop(_EVENT_STOP)
        except BaseException:
            copy.kill_and_reap()
            raise
        return copy

    def detach(self) -> None:
        self._call_ptrace(_SET_REGISTERS, 0, ctypes.byref(self.resume_registers))
        self._call_ptrace(_DETACH)

    def kill(self) -> None:
        if not self._is_reaped:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def kill_and_reap(self) -> None:
        self.kill()
        with contextlib.suppress(ChildProcessError):
            while not self._is_reaped:
                self._is_reaped = not os.WIFSTOPPED(os.waitpid(self.pid, 0)[1])

    def read_memory(self, address: int, size: int) -> bytes:
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, address)

    def write_memory(self, address: int, content: bytes) -> None:
        with open(f"/proc/{self.pid}/mem", "wb", buffering=0) as memory:
            os.pwrite(memory.fileno(), content, address)

    def _begin_syscall(self, number: int, arg0: int, arg1: int, arg2: int) -> None:
        registers = self.resume_registers.copy()
        registers.rax, registers.rdi, registers.rsi, registers.rdx = number, arg0, arg1, arg2
        self._call_ptrace(_SET_REGISTERS, 0, ctypes.byref(registers))
        self._run_to_stop()

    def _get_registers(self) -> Registers:
        registers = Registers()
        self._call_ptrace(_GET_REGISTERS, 0, ctypes.byref(registers))
        return registers

    def _run_to_stop(self, expected_stop: int = _SYSCALL_STOP) -> None:
        self._call_ptrace(_RUN_TO_SYSCALL)
        self._wait_for_stop(expected_stop)

    def _wait_for_stop(self, expected_stop: int) -> None:
        status = os.waitpid(self.pid, 0)[1]
        self._is_reaped = not os.WIFSTOPPED(status)
        if self._is_reaped or status >> 8 != expected_stop:
            raise WarmStartError(f"the tracee exited or received a signal, wait status {status:#x}")

    def _call_ptrace(self, request: int, address: object = 0, data: object = 0) -> None:
        if self._is_reaped:  # its pid may have been reused
            raise WarmStartError("the tracee has exited")
        if _ptrace(request, self.pid, address, data) < 0:
            raise WarmStartError(f"ptrace: {os.strerror(ctypes.get_errno())}")
