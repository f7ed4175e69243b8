"""How one program is built and started, and the options of a single launch."""

from dataclasses import dataclass
from typing import NamedTuple

from tournament.process.execution_config import ResourceLimits


@dataclass(frozen=True)
class ProgramConfig:
    build_command: str | None = None  # shell commands
    run_command: str | None = None  # None for ./run-stdin-test
    working_directory: str = ""  # of both commands, relative to the program's root
    can_access_referee: bool = False  # whether it may run or import the kind's referee
    is_at_fault: bool = False  # if true, no failure counts as an infrastructure error
    run_limits: ResourceLimits | None = None  # replace the course's, as for a package's validator
    # If set, the build may use the network, and its downloads are cached under this name.
    download_cache_key: str = ""
    compiler_script: str = ""  # shell code that replaces the C and C++ compilers in a debug build


class LaunchHints(NamedTuple):
    """Facts that select a launch's server. They don't affect its outcome or its cache key."""

    is_hidden: bool = False  # a server that has seen a hidden case never runs a visible one
    queued_count: int = 0  # how many more launches of the program follow at once


class LaunchOptions(NamedTuple):
    use_terminal: bool = False  # stdout on a pseudo-terminal, so that most runtimes flush each line
    extra_seconds: float = 0  # added to the time limit
    hash_seed: int = 0
    force_cold: bool = False  # start a new process even if a warm start is possible
    measures_cpu_time: bool = False  # the outcome's duration is CPU time, which load can't inflate
    # It tests for nondeterminism, so it must vary in every way that a new process would.
    is_repeat: bool = False
