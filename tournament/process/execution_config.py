"""The configuration with which every program of a run is built and launched."""

from dataclasses import dataclass

from tournament.core.kind import Resource


@dataclass(frozen=True)
class ResourceLimits:
    """Limits on one launch, summed over all its processes."""

    cpu_seconds: float
    memory_bytes: int
    disk_bytes: int
    process_count: int
    output_bytes: int


@dataclass(frozen=True)
class SandboxFeatures:
    """The kernel features available to the sandbox."""

    landlock_abi: int
    has_mount_namespace: bool
    has_seccomp_listener: bool = (
        True  # seccomp user notification, which forwards syscalls to the worker
    )


@dataclass(frozen=True)
class MachineInfo:
    """The properties of a machine that can affect a program's behaviour."""

    sandbox_features: SandboxFeatures | None = None  # None without a sandbox
    toolchains: tuple[str, ...] = ()  # the known toolchain commands on the programs' PATH
    # (RLIMIT_* constant, hard limit) for each hard limit that can't be raised far enough.
    low_hard_limits: tuple[tuple[int, int], ...] = ()
    allows_exec: bool = True  # False if the workspaces' file system is mounted noexec


@dataclass(frozen=True)
class ExecutionConfig:
    run_limits: ResourceLimits
    build_limits: ResourceLimits
    uses_sandbox: bool = True
    resources: tuple[Resource, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    granted_paths: tuple[str, ...] = ()
    referee_packages: tuple[str, ...] = ()  # import names
    hidden_paths: tuple[str, ...] = ()  # unreadable even inside a readable directory
    unsupported_toolchains: tuple[str, ...] = ()  # their absence is no infrastructure error
    path_directories: tuple[str, ...] = ()  # directories prepended to PATH
    stack_bytes: int = 256 << 20
    machine: MachineInfo | None = None  # the grading machine; cluster workers may differ
