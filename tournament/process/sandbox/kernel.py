"""The few system calls that Python doesn't wrap."""

import contextlib
import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)
_PR_SET_DUMPABLE = 4
_PR_SET_SECUREBITS, _SECBIT_NOROOT = 28, 1
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522


def call_libc(function_name: str, *args: object) -> int:
    """Call a C library function and return its result. Raise OSError if that is negative."""
    c_args = [ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args]
    result: int = getattr(_libc, function_name)(*c_args)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function_name}: {os.strerror(ctypes.get_errno())}")
    return result


def enable_subreaper() -> None:
    call_libc("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def disable_tracing() -> None:
    """Stop unprivileged processes from reading this one's memory, descriptors or environment."""
    call_libc("prctl", _PR_SET_DUMPABLE, 0, 0, 0, 0)


def drop_privileges() -> None:
    """Drop all capabilities of this thread and its children. Not even root regains any by exec."""
    call_libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    # Otherwise each exec by root counts as an attempt to gain some, which resets the personality.
    with contextlib.suppress(PermissionError):
        call_libc("prctl", _PR_SET_SECUREBITS, _SECBIT_NOROOT, 0, 0, 0)
    call_libc("capset", (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)())
