"""Report what the sandbox enforces on this machine, and which features programs cannot use."""

from collections.abc import Iterator
from typing import NamedTuple

from tournament.process import infrastructure_errors
from tournament.process.execution_config import ExecutionConfig, SandboxFeatures
from tournament.process.sandbox import abi


class SandboxCheckResult(NamedTuple):
    is_ok: bool
    text: str


def check_sandbox(execution_config: ExecutionConfig) -> Iterator[SandboxCheckResult]:
    """Yield the status of each sandbox feature, and each restriction of this machine."""
    machine = execution_config.machine
    assert machine
    if machine.sandbox_features:
        yield from _check_kernel_features(machine.sandbox_features)
    if not machine.allows_exec:
        yield SandboxCheckResult(
            False, f"Compiled programs can't start: {infrastructure_errors.NOEXEC_MESSAGE}."
        )
    for limit, hard_limit in machine.low_hard_limits:
        yield SandboxCheckResult(
            False,
            f"A hard limit stands at {hard_limit:,}: "
            f"{infrastructure_errors.format_low_limit(limit)}.",
        )


def _check_kernel_features(features: SandboxFeatures) -> Iterator[SandboxCheckResult]:
    yield SandboxCheckResult(
        True,
        "Files: a program reads only its own, the system's and what you grant, and writes only "
        f"its own (Landlock {features.landlock_abi}).",
    )
    yield SandboxCheckResult(True, "Network: closed, to 32-bit programs too (seccomp).")
    if features.landlock_abi >= abi.WITH_SIGNALS or features.has_seccomp_listener:
        yield SandboxCheckResult(True, "Signals: a program reaches only its own processes.")
    else:
        yield SandboxCheckResult(
            False, f"Signals: a program can send none, {infrastructure_errors.NO_LISTENER_MESSAGE}."
        )
    if features.has_mount_namespace:
        yield SandboxCheckResult(
            True, "/tmp and /dev/shm: each launch has its own (a mount namespace)."
        )
    elif features.has_seccomp_listener:
        yield SandboxCheckResult(
            False,
            "/tmp and /dev/shm: each launch has its own for files, but with no mount namespace a "
            f"program that does more, such as `cd /tmp`, is left unjudged. "
            f"{infrastructure_errors.NAMESPACES_HINT}.",
        )
    else:
        yield SandboxCheckResult(
            False,
            "/tmp, /dev/shm and chmod: closed, so a program that needs them is left unjudged. "
            f"{infrastructure_errors.NAMESPACES_HINT}.",
        )
    if features.landlock_abi < abi.WITH_REFER:
        yield SandboxCheckResult(
            False, "Before Linux 5.19, a program can't move a file between directories."
        )
