"""A mount namespace, where the kernel allows one: a private /tmp, and all else read-only."""

import contextlib
import ctypes
import os
import stat
from collections.abc import Sequence
from pathlib import Path

from tournament.process.sandbox.kernel import call_libc
from tournament.process.toolchains import is_within
from tournament.process.workspace import Workspace

_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_BIND, _MS_REC, _MS_PRIVATE = 0x1000, 0x4000, 0x40000
_MOUNT_SETATTR = 442  # on every architecture
_AT_FDCWD, _AT_RECURSIVE = -100, 0x8000


def acquire_mount_capability() -> bool:
    """Try to gain the right to mount, and return whether that worked. Call it with one thread."""
    # Ubuntu lets a user enter a namespace but not mount in it, so test in a child process first.
    if pid := os.fork():
        if os.waitpid(pid, 0)[1]:
            return False
        _enter_user_namespace()
        return True
    status = 1
    try:
        _enter_user_namespace()
        _unshare_mounts()
        _set_read_only("/", True)
        status = 0
    finally:
        os._exit(status)


def _enter_user_namespace() -> None:
    uid, gid = os.getuid(), os.getgid()
    if uid != 0:
        call_libc("unshare", _CLONE_NEWUSER)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
        Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")


def _unshare_mounts() -> None:
    call_libc("unshare", _CLONE_NEWNS)
    call_libc("mount", None, b"/", None, _MS_REC | _MS_PRIVATE, None)


def enter_mount_namespace(
    workspace: Workspace, readable_paths: Sequence[str], withheld_paths: Sequence[str]
) -> list[str]:
    """Move the calling thread into a new mount namespace. Return the writable directories."""
    _unshare_mounts()
    private_directories = {
        mount_point: source
        for mount_point, source in workspace.private_directories.items()
        if os.path.isdir(mount_point)
    }
    # Readable paths that the private directories would hide are bind-mounted again on top of them.
    required_paths = {
        variant for path in readable_paths for variant in (path, os.path.realpath(path))
    }
    shadowed_paths = (
        path
        for path in required_paths
        if any(is_within(path, mount_point) for mount_point in private_directories)
    )
    remounted_paths = sorted(filter(os.path.exists, shadowed_paths))
    # Landlock allows everything beneath a private directory, so there a mount must mask secrets.
    masked_paths = [
        path + withheld_path[len(real_path) :]
        for path in remounted_paths
        for withheld_path in withheld_paths
        if is_within(withheld_path, real_path := os.path.realpath(path))
    ]
    bind_mounts = [
        *private_directories.items(),
        *((path, path) for path in (*remounted_paths, *workspace.writable_directories)),
    ]
    source_descriptors = [os.open(source, os.O_PATH) for _, source in bind_mounts]
    try:
        for (mount_point, _), source in zip(bind_mounts, source_descriptors, strict=True):
            if not os.path.exists(mount_point):
                is_directory = stat.S_ISDIR(os.fstat(source).st_mode)
                os.makedirs(
                    mount_point if is_directory else os.path.dirname(mount_point), exist_ok=True
                )
                if not is_directory:
                    Path(mount_point).touch()
            source_path = f"/proc/self/fd/{source}".encode()
            flags = _MS_BIND | (_MS_REC if mount_point in remounted_paths else 0)
            call_libc("mount", source_path, os.fsencode(mount_point), None, flags, None)
    finally:
        for source in source_descriptors:
            os.close(source)
    for path in filter(os.path.exists, masked_paths):
        if os.path.isdir(path):
            call_libc("mount", b"none", os.fsencode(path), b"tmpfs", 0, None)
        else:
            call_libc("mount", b"/dev/null", os.fsencode(path), None, _MS_BIND, None)
    # Landlock forbids tracing outside the launch, so this hides all other processes. Only root may
    # mount it; the engine keeps hidden cases apart from visible ones on every machine.
    with contextlib.suppress(PermissionError):
        call_libc("mount", b"proc", b"/proc", b"proc", 0, b"hidepid=ptraceable")
    writable_directories = [*private_directories, *workspace.writable_directories]
    _set_read_only("/", True)
    for mount_point in writable_directories:
        _set_read_only(mount_point, False)
    return writable_directories


def _set_read_only(mount_point: str, read_only: bool) -> None:
    mount_attr = (ctypes.c_uint64 * 4)(read_only, not read_only, 0, 0)
    flags = _AT_RECURSIVE if read_only else 0
    call_libc("syscall", _MOUNT_SETATTR, _AT_FDCWD, os.fsencode(mount_point), flags, mount_attr, 32)
