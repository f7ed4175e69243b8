"""Convert a course's settings to the `ExecutionConfig` with which its programs run."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path

from tournament.core.errors import UsageError
from tournament.course.course import Course
from tournament.course.settings import Settings
from tournament.process import machine, toolchains
from tournament.process.execution_config import ExecutionConfig, ResourceLimits

# A build is not under test, so its limits (except the timeout) are the run limits times this.
BUILD_LIMIT_FACTOR = 2


def build_execution_config(
    course: Course, use_sandbox: bool, hidden_paths: Iterable[Path] = ()
) -> ExecutionConfig:
    """Return the `ExecutionConfig` for `course`, hiding `hidden_paths` and the home directory."""
    settings = course.settings
    granted_paths, path_directories = (
        _resolve_paths(paths, course.base_directory) for paths in (settings.grant, settings.path)
    )
    for path in granted_paths:
        if use_sandbox and not os.path.exists(path):
            raise UsageError(f"grant: {path} does not exist")
    for path in path_directories:
        if use_sandbox and not os.path.isdir(path):
            raise UsageError(f"path: {path} is not a directory; name the commands' directory")
        if os.pathsep in path:
            raise UsageError(f'path: {path} contains a colon; use a list: ["one", "another"]')
    limits = settings.limits
    run_limits = ResourceLimits(
        limits.timeout,
        limits.memory_mb << 20,
        limits.disk_mb << 20,
        limits.processes,
        limits.output_kb << 10,
    )
    build_limits = ResourceLimits(
        limits.build_timeout,
        *(limit * BUILD_LIMIT_FACTOR for limit in dataclasses.astuple(run_limits)[1:]),
    )
    execution_config = ExecutionConfig(
        run_limits,
        build_limits,
        use_sandbox,
        resources=tuple(course.kind.resources()),
        env=tuple(settings.env.items()),
        granted_paths=granted_paths,
        referee_packages=tuple(course.kind.referee_packages()),
        hidden_paths=tuple(os.path.realpath(path) for path in (*hidden_paths, Path.home())),
        unsupported_toolchains=settings.unsupported,
        path_directories=path_directories,
        stack_bytes=limits.stack_mb << 20,
    )
    built_resources = course.kind.build_resources(toolchains.get_search_path(execution_config))
    execution_config = dataclasses.replace(
        execution_config, resources=(*execution_config.resources, *built_resources)
    )
    return dataclasses.replace(execution_config, machine=machine.probe_machine(execution_config))


def find_missing_toolchains(settings: Settings, base_directory: Path) -> set[str]:
    """Return the known toolchains that sandboxed programs lack, or that are `unsupported`."""
    search_path = toolchains.get_sandbox_search_path(
        _resolve_paths(settings.path, base_directory),
        _resolve_paths(settings.grant, base_directory),
    )
    installed_names = toolchains.find_installed_toolchains(search_path)
    return {*toolchains.TOOLCHAINS} - {*installed_names} | {*settings.unsupported}


def _resolve_paths(paths: Iterable[str], base_directory: Path) -> tuple[str, ...]:
    return tuple(os.path.abspath(base_directory / os.path.expanduser(path)) for path in paths)
