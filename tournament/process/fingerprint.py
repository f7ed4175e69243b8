"""A hash of everything in the machine and the execution config that can affect a launch."""

import contextlib
import dataclasses
import hashlib
import itertools
import os
import stat
import sys
from collections.abc import Iterable, Iterator

from tournament.process import bundle, environment, machine, referee, toolchains
from tournament.process.execution_config import ExecutionConfig

# Increment it when the same launch would record something else, such as a new evidence record.
_LAUNCH_PROTOCOL_VERSION = 4
_MAX_GRANTED_FILES = 2000
# These change whenever the system's packages or time zone do.
_SYSTEM_STATE_FILES = (
    "/etc/ld.so.cache /etc/localtime /var/lib/dpkg/status /var/lib/rpm/rpmdb.sqlite "
    "/var/lib/pacman/local /lib/apk/db/installed"
).split()
# Relative to the parent of a PATH directory: libraries, and a version manager's shim targets.
_INSTALLATION_PATTERNS = (
    "pyvenv.cfg conda-meta/history lib/python*/*-packages/*-info lib/node_modules/*/package.json "
    "version versions/*/bin/* versions/*/lib/python*/*-packages/*-info installs/*/*/bin/*"
).split()

_FileState = tuple[str, int, int]  # path, size, mtime


def compute_fingerprint(execution_config: ExecutionConfig) -> str:
    """Return the hash that is part of every stored launch's key. It differs per cluster worker."""
    components = (
        _LAUNCH_PROTOCOL_VERSION,
        dataclasses.replace(
            execution_config, resources=(), hidden_paths=(), unsupported_toolchains=(), machine=None
        ),
        [
            (resource.variable, hashlib.sha256(resource.content).digest())
            for resource in execution_config.resources
        ],
        machine.probe_machine(execution_config),
        None
        if execution_config.uses_sandbox
        else sorted(environment.get_inherited_variables().items()),
        list(_iter_file_states(_iter_toolchain_files(execution_config))),
        [
            _list_granted_file_states(path, execution_config.hidden_paths)
            for path in execution_config.granted_paths
        ],
    )
    return hashlib.sha256(
        ascii(components).encode()
    ).hexdigest()  # the environment may hold secrets


def _iter_toolchain_files(execution_config: ExecutionConfig) -> Iterator[str]:
    """Yield the paths of toolchain files in PATH order, which decides between equal names."""
    search_path = toolchains.get_search_path(execution_config)
    directories = [*search_path.split(":"), f"{sys.base_prefix}/bin"]
    for directory in dict.fromkeys(map(os.path.realpath, directories)):
        if not directory.endswith("/shims"):  # each new shell may rewrite the shims
            yield from toolchains.find_matching_paths(directory, ["*"])
        yield from toolchains.find_matching_paths(
            os.path.dirname(directory), _INSTALLATION_PATTERNS
        )
    for home, directory in toolchains.find_toolchain_homes(search_path):
        yield from toolchains.find_matching_paths(directory, home.fingerprint_patterns.split())
    for package in referee.find_package_directories(execution_config.referee_packages):
        yield from toolchains.find_matching_paths(package, ["*.py"])
    yield from _SYSTEM_STATE_FILES


def _iter_file_states(paths: Iterable[str]) -> Iterator[_FileState]:
    for path in paths:
        with contextlib.suppress(OSError):
            stat_result = os.stat(path)
            yield path, stat_result.st_size, stat_result.st_mtime_ns


def _list_granted_file_states(granted_path: str, hidden_paths: tuple[str, ...]) -> list[_FileState]:
    """Return the states of up to `_MAX_GRANTED_FILES` files in `granted_path` that are visible."""
    real_path = os.path.realpath(granted_path)
    excluded_paths = [
        directory for directory in hidden_paths if toolchains.is_within(directory, real_path)
    ]
    try:
        file_states = (
            (path, stat_result.st_size, stat_result.st_mtime_ns)
            for path, stat_result in itertools.chain(
                [(real_path, os.stat(real_path))], bundle.walk_tree(real_path)
            )
            if not stat.S_ISDIR(stat_result.st_mode)
            and not any(toolchains.is_within(path, directory) for directory in excluded_paths)
        )
        return sorted(itertools.islice(file_states, _MAX_GRANTED_FILES))
    except OSError:
        return []
