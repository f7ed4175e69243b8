"""Locate the referee and the sample solutions among the paths that programs may read."""

import functools
import importlib.util
import os
import sys

from tournament.core.entrant import ENTRY_POINT
from tournament.process import toolchains
from tournament.process.execution_config import ExecutionConfig

_TOURNAMENT_PACKAGES = ("tournament", "tournament_sample_implementations")


@functools.cache
def find_package_directories(names: tuple[str, ...]) -> tuple[str, ...]:
    specs = filter(None, map(importlib.util.find_spec, names))
    directories = [
        directory for spec in specs for directory in spec.submodule_search_locations or ()
    ]
    return tuple(filter(os.path.isdir, directories))


def get_withheld_paths(execution_config: ExecutionConfig) -> tuple[str, ...]:
    """Return the paths that a student's program may not read, in any installation on its PATH."""
    names = (*execution_config.referee_packages, *_TOURNAMENT_PACKAGES)
    return _find_withheld_paths(names, toolchains.get_search_path(execution_config))


@functools.cache
def _find_withheld_paths(names: tuple[str, ...], search_path: str) -> tuple[str, ...]:
    paths = list(find_package_directories(names))
    bin_directories = [*search_path.split(":"), f"{sys.base_prefix}/bin"]
    for prefix in map(os.path.dirname, bin_directories):
        for dist_info in toolchains.find_matching_paths(
            prefix, ["lib/python*/*-packages/tournament-*-info"]
        ):
            paths += toolchains.find_matching_paths(os.path.dirname(dist_info), names)
            paths += toolchains.find_matching_paths(
                prefix, [f"bin/{ENTRY_POINT}", "bin/tournament"]
            )
    return tuple(dict.fromkeys(map(os.path.realpath, paths)))
