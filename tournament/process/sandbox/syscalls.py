"""seccomp filters for the system calls through which a program could bypass Landlock."""

import ctypes
import errno
import fcntl
import functools
import os
import socket
import struct
from collections.abc import Iterable

import pyseccomp
from pyseccomp import EQ, GT, MASKED_EQ, NE, Arch, Arg

from tournament.process.execution_config import SandboxFeatures
from tournament.process.launcher import create_anonymous_file
from tournament.process.network_policy import NetworkPolicy
from tournament.process.sandbox import abi
from tournament.process.sandbox.kernel import call_libc, drop_privileges

CHMOD_SYSCALLS = ("chmod", "fchmod", "fchmodat")
SIGNAL_SYSCALLS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
# Networking, objects that outlive a process, new namespaces, and access to other processes.
_DENIED_SYSCALLS = (
    "socketcall io_uring_setup ipc shmget shmat shmctl semget semop semtimedop semtimedop_time64 "
    "semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink add_key request_key keyctl unshare setns "
    "bpf perf_event_open userfaultfd syslog process_vm_writev pidfd_getfd"
).split()
_UNSUPPORTED_SYSCALLS = (
    "fallocate setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"
).split()
# These report success and do nothing, since ordinary tools abort when they fail. Landlock doesn't
# restrict owners, timestamps or other processes' priorities; and as no process can leave its
# group, one signal kills them all.
_IGNORED_SYSCALLS = (
    "chown fchown lchown chown32 fchown32 lchown32 fchownat utime utimes futimesat utimensat "
    "utimensat_time64 setsid setpriority ioprio_set sched_setaffinity sched_setscheduler "
    "sched_setparam sched_setattr"
).split()
# Calls newer than this list, fchmodat2 among them. C libraries fall back to the older ones.
# libseccomp can't name them, so these BPF instructions go before its own.
_REJECT_NEWER_SYSCALLS_BPF = b"".join(
    struct.pack("HBBI", *instruction)
    for instruction in (
        (0x20, 0, 0, 0),  # load the call's number
        (0x35, 0, 2, 452),  # if it is at least this,
        (0x35, 1, 0, 512),  # and less than this,
        (0x06, 0, 0, pyseccomp.ERRNO(errno.ENOSYS)),  # return
    )
)
_32_BIT_ARCHITECTURES = {Arch.X86_64: Arch.X86, Arch.AARCH64: Arch.ARM}
_CLONE_NEWUSER = 0x10000000
_LOW_32_BITS = 0xFFFFFFFF  # the kernel ignores the rest of an int argument
_SOCKET_TYPE_MASK = 0xF
_SET_FILE_FLAGS = (0x40086602, 0x40046602, 0x401C5820)
_SET_SIGNAL_OWNER = (fcntl.F_SETOWN, 15)
_SET_SOCKET_SIGNAL_OWNER = (0x8901, 0x8902)
_SET_MODE_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 8, 32
_RETURN_EPERM, _RETURN_SUCCESS = pyseccomp.ERRNO(errno.EPERM), pyseccomp.ERRNO(0)
_RETURN_ENOSYS = pyseccomp.ERRNO(errno.ENOSYS)


@functools.cache
def get_syscall_number(name: str) -> int:
    return int(pyseccomp.resolve_syscall(Arch.NATIVE, name))


@functools.cache
def get_syscall_name(architecture: int, syscall: int) -> str:
    return str(pyseccomp.resolve_syscall(architecture, syscall).decode())


def is_native(architecture: int) -> bool:
    return bool(architecture == pyseccomp.system_arch())


def can_install_listener() -> bool:
    """Return whether a seccomp listener can be installed. Permanently restricts this thread.

    A thread may have only one listener, and WSL's mirrored networking already installs one.
    """
    drop_privileges()
    try:
        os.close(_load_bpf(_export_bpf(pyseccomp.SyscallFilter(pyseccomp.ALLOW)), _NEW_LISTENER))
    except OSError:
        return False
    return True


def block_signals_to_worker(thread_id: int) -> None:
    """Stop the calling thread's children from signalling it, which would affect the worker."""
    rules = _create_filter()
    for name in SIGNAL_SYSCALLS:
        for target in (thread_id, os.getpid()):
            rules.add_rule(_RETURN_EPERM, name, Arg(0, MASKED_EQ, _LOW_32_BITS, target))
    rules.load()


def install_filters(
    features: SandboxFeatures,
    group_id: int,
    redirected_syscalls: tuple[str, ...] = (),
    network_policy: NetworkPolicy | None = None,
) -> int | None:
    """Filter the calling thread and its children. Return the listener descriptor, if any."""
    if features.landlock_abi < abi.WITH_TRUNCATE:
        _load_bpf(_compile_truncation_filter(), 0)
    internet_action = _RETURN_EPERM
    if network_policy and features.has_seccomp_listener:
        internet_action = pyseccomp.NOTIFY
    elif network_policy and network_policy.is_allowed:
        internet_action = pyseccomp.ALLOW
    program = _compile_main_filter(features, group_id, redirected_syscalls, internet_action)
    if not features.has_seccomp_listener or (
        features.has_mount_namespace
        and features.landlock_abi >= abi.WITH_SIGNALS
        and not network_policy
    ):
        _load_bpf(program, 0)
        return None
    # With the second flag (Linux 5.19), a signal can't interrupt a call that is being emulated.
    return _load_bpf(
        program, _NEW_LISTENER | (_WAIT_KILLABLE if features.landlock_abi >= abi.WITH_REFER else 0)
    )


def _load_bpf(program: bytes, flags: int) -> int:
    code = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    return call_libc("syscall", get_syscall_number("seccomp"), _SET_MODE_FILTER, flags, header)


def _create_filter() -> pyseccomp.SyscallFilter:
    """Return an allow-all filter for native and 32-bit programs, such as Debian's SML/NJ.

    A process of any other architecture is killed.
    """
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    rules.add_arch(_32_BIT_ARCHITECTURES[pyseccomp.system_arch()])
    return rules


@functools.cache
def _compile_main_filter(
    features: SandboxFeatures,
    group_id: int,
    redirected_syscalls: tuple[str, ...],
    internet_action: int,
) -> bytes:
    """Return the BPF program of the main filter. `internet_action` applies to IP sockets."""
    rules = _create_filter()

    def add_rules(action: int, names: Iterable[str], *conditions: Arg) -> None:
        for name in names:
            rules.add_rule(action, name, *conditions)

    notify_action = pyseccomp.NOTIFY if features.has_seccomp_listener else _RETURN_EPERM
    add_rules(_RETURN_EPERM, _DENIED_SYSCALLS)
    add_rules(_RETURN_SUCCESS, _IGNORED_SYSCALLS)
    add_rules(pyseccomp.ERRNO(errno.EOPNOTSUPP), _UNSUPPORTED_SYSCALLS)
    add_rules(_RETURN_ENOSYS, ["clone3", "pidfd_send_signal"])
    add_rules(
        notify_action,
        () if features.has_mount_namespace else sorted({*CHMOD_SYSCALLS, *redirected_syscalls}),
    )
    add_rules(_RETURN_SUCCESS, ["setpgid"], Arg(1, NE, group_id))
    add_rules(_RETURN_EPERM, ["clone"], Arg(0, MASKED_EQ, _CLONE_NEWUSER, _CLONE_NEWUSER))
    add_rules(_RETURN_EPERM, ["prlimit64"], Arg(0, NE, 0), Arg(2, NE, 0))
    actions_by_family: dict[int, int] = {
        socket.AF_INET: internet_action,
        socket.AF_INET6: internet_action,
    }
    if features.landlock_abi >= abi.WITH_UNIX_SOCKETS:  # Landlock blocks external sockets
        actions_by_family[socket.AF_UNIX] = pyseccomp.ALLOW
    add_rules(_RETURN_EPERM, ["socket"], Arg(0, GT, max(actions_by_family)))
    for family in range(max(actions_by_family) + 1):
        if (action := actions_by_family.get(family, _RETURN_EPERM)) != pyseccomp.ALLOW:
            add_rules(action, ["socket"], Arg(0, EQ, family))
    for datagram in (socket.SOCK_DGRAM, socket.SOCK_RAW):  # these can send to any named socket
        add_rules(_RETURN_EPERM, ["socketpair"], Arg(1, MASKED_EQ, _SOCKET_TYPE_MASK, datagram))
    for command in _SET_SIGNAL_OWNER:
        add_rules(_RETURN_EPERM, ["fcntl", "fcntl64"], Arg(1, MASKED_EQ, _LOW_32_BITS, command))
    for request in (*_SET_FILE_FLAGS, *_SET_SOCKET_SIGNAL_OWNER):
        add_rules(_RETURN_EPERM, ["ioctl"], Arg(1, MASKED_EQ, _LOW_32_BITS, request))
    if features.landlock_abi < abi.WITH_SIGNALS:
        add_rules(notify_action, SIGNAL_SYSCALLS, Arg(0, NE, 0))
    return _REJECT_NEWER_SYSCALLS_BPF + _export_bpf(rules)


@functools.cache
def _compile_truncation_filter() -> bytes:
    """Return a separate BPF program that denies truncation, overriding the redirect of `open`."""
    rules = _create_filter()
    rules.add_rule(_RETURN_ENOSYS, "openat2")
    for name in ("truncate", "truncate64"):
        rules.add_rule(_RETURN_EPERM, name)
    for name, flags_index in (("open", 1), ("openat", 2)):
        for mode in (os.O_RDONLY, os.O_ACCMODE):  # O_TRUNC works without the right to write
            truncation_condition = Arg(
                flags_index, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, mode | os.O_TRUNC
            )
            rules.add_rule(_RETURN_EPERM, name, truncation_condition)
    return _export_bpf(rules)


def _export_bpf(rules: pyseccomp.SyscallFilter) -> bytes:
    with create_anonymous_file() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
