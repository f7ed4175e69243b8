"""Landlock: which files a program may read and write."""

import contextlib
import functools
import os
import stat
from collections.abc import Iterable, Iterator, Sequence

from py_landlock import (
    AccessFs,
    PathBeneathAttr,
    RulesetAttr,
    RulesetFd,
    Scope,
    add_rule,
    create_ruleset,
)

from tournament.process.sandbox import abi as versions
from tournament.process.toolchains import is_within

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_READ_ACCESS = AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.READ_DIR
_FILE_ACCESS = AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
_ALL_ACCESS = AccessFs(AccessFs.TRUNCATE * 2 - 1)
_WRITE_ACCESS = _ALL_ACCESS & ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK)
_RESOLVE_UNIX = 1 << 16  # never granted, so a launch can reach only sockets that it created


def build_ruleset(
    abi: int,
    readable_paths: Iterable[str],
    listable_paths: Iterable[str],
    writable_paths: Sequence[str],
) -> RulesetFd:
    """Return a Landlock ruleset that allows these paths, with the rights that `abi` supports."""
    handled_access = int(_ALL_ACCESS)
    if abi < versions.WITH_TRUNCATE:
        handled_access &= ~int(AccessFs.TRUNCATE)
    if abi < versions.WITH_REFER:
        handled_access &= ~int(AccessFs.REFER)
    if abi >= versions.WITH_UNIX_SOCKETS:
        handled_access |= _RESOLVE_UNIX
    scoped = Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET if abi >= versions.WITH_SIGNALS else 0
    rules = create_ruleset(RulesetAttr(handled_access, 0, scoped))
    for paths, access in (
        (listable_paths, AccessFs.READ_DIR),
        (readable_paths, _READ_ACCESS),
        ((*writable_paths, *_DEVICES), _WRITE_ACCESS),
    ):
        directory_access = int(access) & handled_access
        file_access = directory_access & int(_FILE_ACCESS)
        for path in paths:
            try:
                descriptor = os.open(path, os.O_PATH)
            except FileNotFoundError, NotADirectoryError, PermissionError:
                continue  # a package upgrade may remove a file at any moment
            is_directory = stat.S_ISDIR(os.fstat(descriptor).st_mode)
            if allowed_access := directory_access if is_directory else file_access:
                add_rule(rules, PathBeneathAttr(allowed_access, descriptor))
            os.close(descriptor)
    return rules


@functools.lru_cache(64)
def exclude_paths(paths: tuple[str, ...], hidden_paths: tuple[str, ...]) -> tuple[str, ...]:
    """Return paths that cover `paths` except for `hidden_paths`.

    Landlock has only allow rules, so an ancestor of a hidden path is replaced by its entries.
    """

    def iter_allowed_paths(path: str, real_path: str) -> Iterator[str]:
        if not any(is_within(hidden_path, real_path) for hidden_path in hidden_paths):
            yield path
        elif real_path not in hidden_paths:
            with contextlib.suppress(OSError):
                for entry in os.scandir(real_path):
                    if not entry.is_symlink():
                        yield from iter_allowed_paths(entry.path, entry.path)

    allowed_paths = (
        allowed_path
        for path in paths
        for allowed_path in iter_allowed_paths(path, os.path.realpath(path))
    )
    return tuple(dict.fromkeys(allowed_paths))
