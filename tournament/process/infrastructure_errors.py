"""Detect launch failures that the machine caused, and describe how to fix them.

A program can print anything, so its text alone never counts. A cause needs an evidence record (see
`failure_probes`), or else both an abnormal termination and a limitation that `machine` measured.
"""

import os
import re
import resource
import signal
import stat
from collections.abc import Callable
from typing import NamedTuple

from tournament.core.case import Case
from tournament.core.observation import Observation, TerminationReason
from tournament.core.stderr.evidence import EvidenceType, parse_evidence
from tournament.core.stderr.symptom import StderrSymptom
from tournament.process import toolchains
from tournament.process.bundle import Bundle
from tournament.process.execution_config import ExecutionConfig, MachineInfo, SandboxFeatures
from tournament.process.program_config import ProgramConfig
from tournament.process.sandbox import abi
from tournament.process.toolchains import is_within
from tournament.process.workspace import get_workspaces_directory
lazy from tournament.core.stderr.parser import StderrFindings, parse_stderr

SHARED_DIRECTORIES = ("/tmp", "/dev/shm")
# Matches a program's source if it probably uses those directories.
TMP_USAGE_PATTERN = re.compile(
    rb"/tmp(?![\w.-])|/dev/shm|tmpfile|tmpnam|sem_open|shm_open|multiprocessing|ProcessPool"
)
_TOOLCHAIN_DIRECTORIES = ("/etc", "/opt", "/snap", "/sys", "/var/cache", "/var/lib")
COMMAND_NOT_FOUND_STATUS = 127
EXEC_FAILURE_STATUSES = (126, COMMAND_NOT_FOUND_STATUS)


class _RlimitInfo(NamedTuple):
    option: str  # of ulimit
    description: str
    symptom: StderrSymptom


_LIMITS = {
    resource.RLIMIT_AS: _RlimitInfo("-v", "address space", StderrSymptom.OUT_OF_MEMORY),
    resource.RLIMIT_DATA: _RlimitInfo("-d", "data size", StderrSymptom.OUT_OF_MEMORY),
    resource.RLIMIT_CPU: _RlimitInfo("-t", "CPU time", StderrSymptom.CPU_LIMIT),
    resource.RLIMIT_FSIZE: _RlimitInfo("-f", "file size", StderrSymptom.FILE_SIZE_LIMIT),
    resource.RLIMIT_NOFILE: _RlimitInfo("-n", "open files", StderrSymptom.OPEN_FILE_LIMIT),
    resource.RLIMIT_NPROC: _RlimitInfo("-u", "processes", StderrSymptom.PROCESS_LIMIT),
    resource.RLIMIT_STACK: _RlimitInfo("-s", "stack size", StderrSymptom.SETRLIMIT_FAILED),
}
NAMESPACES_HINT = (
    "Run as root, or allow user namespaces (on Ubuntu: "
    "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0)"
)
_TMP_MESSAGE = f"it uses /tmp or /dev/shm in a way that needs a mount namespace. {NAMESPACES_HINT}"
NETWORK_MESSAGE = (
    "its build needs the network, which is closed. Set build_network = true in tournament.toml, "
    "or have its dependencies vendored in the submission"
)
NOEXEC_MESSAGE = (
    "the temporary directory is mounted noexec. Set TMPDIR to a directory on another disk"
)
NO_LISTENER_MESSAGE = (
    "since another program holds the one seccomp listener. On WSL, set networkingMode=nat in "
    ".wslconfig"
)


class FailureEvidence(NamedTuple):
    """The evidence from which a failure is attributed to the program or to the machine."""

    observation: Observation
    source_contains: Callable[[re.Pattern[bytes]], bool]  # searches its files and commands
    build_log: str = ""
    passes_other_cases: bool = False
    case: Case | None = None  # text that only echoes its input is ignored

    @property
    def error_output(self) -> str:
        """The build log, or the output and exit status, with the name of any fatal signal."""
        observation = self.observation
        if observation.termination is TerminationReason.NOT_BUILT:
            return self.build_log
        termination_text = observation.describe()
        if (
            observation.termination is TerminationReason.EXITED
            and 0 < observation.status - 128 < signal.NSIG
        ):
            termination_text = observation.termination.describe(
                128 - observation.status
            )  # 128 + signal
        return "\n".join(
            [
                observation.stderr,
                "" if observation.ok else observation.output[-2000:],
                termination_text,
            ]
        )


def diagnose_failure(
    failure: FailureEvidence, machine: MachineInfo, execution_config: ExecutionConfig
) -> str | None:
    """Return the cause of `failure` and its fix, or None if the program itself is at fault."""
    observation = failure.observation
    is_build = observation.termination is TerminationReason.NOT_BUILT
    log = failure.build_log if is_build else observation.stderr
    # A program that passes other cases can work without the command, unless it failed to execute.
    if not failure.passes_other_cases or observation.status in (0, *EXEC_FAILURE_STATUSES):
        for name in parse_evidence(log, EvidenceType.MISSING_COMMAND):
            if name not in (*machine.toolchains, *execution_config.unsupported_toolchains):
                return format_missing_toolchain(name)
    if parse_evidence(log, EvidenceType.DENIED_NETWORK):
        return NETWORK_MESSAGE
    if paths := parse_evidence(log, EvidenceType.HIDDEN_FILE):
        return (
            f"its toolchain needs {paths[0]}, which the sandbox hides. If that holds no secret, "
            f"add it to `grant` in tournament.toml"
        )
    features = machine.sandbox_features
    if (
        features
        and not features.has_mount_namespace
        and parse_evidence(log, EvidenceType.DENIED_TMP_PATH)
    ):
        return _TMP_MESSAGE
    if observation.ok:
        return None
    findings = parse_stderr(failure.error_output, None if is_build else failure.case)
    if not machine.allows_exec and (
        _was_exec_denied(observation, findings)
        or (is_build and findings.has_symptom(StderrSymptom.PERMISSION_DENIED))
        or findings.has_symptom(StderrSymptom.MAPPING_FAILED)
    ):
        return NOEXEC_MESSAGE
    for limit, hard_limit in machine.low_hard_limits:
        is_stack_limited = (
            limit == resource.RLIMIT_STACK and hard_limit < execution_config.stack_bytes
        )
        if findings.has_symptom(_LIMITS[limit].symptom) or (
            is_stack_limited and findings.has_symptom(StderrSymptom.STACK_OVERFLOW)
        ):
            return format_low_limit(limit)
    return _diagnose_kernel_limitation(failure, findings, features) if features else None


def format_missing_toolchain(name: str) -> str:
    return (
        f"it needs {name}, which programs can't find on this machine. Install it, or add its "
        f"directory to `path` in tournament.toml; if the course doesn't offer it, set "
        f'unsupported = ["{name}"]'
    )


def format_low_limit(limit: int) -> str:
    option, description, _ = _LIMITS[limit]
    return (
        f"the parent shell sets a hard limit on {description}, which can't be raised. Start from a "
        f"shell in which `ulimit -H {option}` is higher"
    )


def search_program_source(
    program_config: ProgramConfig, files: Bundle, pattern: re.Pattern[bytes]
) -> bool:
    """Return whether `pattern` occurs in the program's commands or in its directory's files."""
    commands = f"{program_config.build_command or ''}\n{program_config.run_command or ''}".encode()
    file_contents = (file.content for file in files if not file.path.startswith("../"))
    return any(map(pattern.search, (commands, *file_contents)))


def is_system_file(path: str, execution_config: ExecutionConfig) -> bool:
    """Return whether `path` is a world-readable toolchain file that the sandbox doesn't allow."""
    real_path = os.path.realpath(path)
    try:
        is_public = os.stat(real_path).st_mode & stat.S_IROTH
    except OSError:
        return False
    excluded_paths = (
        *execution_config.hidden_paths,
        *toolchains.get_readable_paths(execution_config),
    )
    return (
        bool(is_public)
        and any(
            is_within(real_path, system_directory) and real_path != system_directory
            for system_directory in _TOOLCHAIN_DIRECTORIES
        )
        and not any(
            is_within(real_path, directory) or is_within(directory, real_path)
            for directory in excluded_paths
        )
    )


def was_denied_tmp(error_output: str, execution_config: ExecutionConfig) -> bool:
    """Return whether `error_output` reports denied access to the shared /tmp or /dev/shm."""
    private_paths = (
        *execution_config.hidden_paths,
        get_workspaces_directory(),
        *toolchains.get_readable_paths(execution_config),
    )
    findings = parse_stderr(error_output)
    if findings.has_symptom(StderrSymptom.SEMAPHORE_DENIED):
        return True
    return any(
        any(is_within(path, directory) for directory in SHARED_DIRECTORIES)
        and not any(is_within(path, directory) for directory in private_paths)
        for path in findings.iter_denied_paths()
    )


def _diagnose_kernel_limitation(
    failure: FailureEvidence, findings: StderrFindings, features: SandboxFeatures
) -> str | None:
    """Return a message if a missing kernel feature caused the abnormal `failure`, else None."""
    not_permitted = findings.has_symptom(StderrSymptom.NOT_PERMITTED)
    if not features.has_mount_namespace and (
        findings.has_symptom(StderrSymptom.SOCKET_DIRECTORY_MISSING)
        # Without a listener, the sandbox can't record a denied call.
        or (not features.has_seccomp_listener and failure.source_contains(TMP_USAGE_PATTERN))
    ):
        return _TMP_MESSAGE
    was_operation_denied = not_permitted and (
        (not features.has_mount_namespace and findings.has_symptom(StderrSymptom.MENTIONS_CHMOD))
        or (
            features.landlock_abi < abi.WITH_SIGNALS
            and findings.has_symptom(StderrSymptom.MENTIONS_SIGNAL)
        )
    )
    if not features.has_seccomp_listener and (
        was_operation_denied
        or (not features.has_mount_namespace and _was_exec_denied(failure.observation, findings))
    ):
        return f"it may not signal a process or change a file's mode here, {NO_LISTENER_MESSAGE}"
    if (
        features.landlock_abi < abi.WITH_UNIX_SOCKETS
        and not_permitted
        and findings.has_symptom(StderrSymptom.POOL_SOCKET)
    ):
        return (
            "multiprocessing's fork server or manager opens a socket, which the sandbox can allow "
            "only on Linux 7.1 or later"
        )
    if features.landlock_abi < abi.WITH_REFER and findings.has_symptom(
        StderrSymptom.CROSS_DEVICE_LINK
    ):
        return (
            "it moves a file between directories, which the sandbox can allow only from Linux 5.19"
        )
    is_build = failure.observation.termination is TerminationReason.NOT_BUILT
    if failure.observation.status in (-signal.SIGSYS, 128 + signal.SIGSYS) or (
        is_build and findings.has_symptom(StderrSymptom.BAD_SYSTEM_CALL)
    ):
        return (
            "it is built for a kind of processor that the sandbox can't filter. Install a 64-bit "
            "build of its toolchain"
        )
    return None


def _was_exec_denied(observation: Observation, findings: StderrFindings) -> bool:
    failed_to_start = (
        observation.termination is TerminationReason.NOT_STARTED
        or observation.status in EXEC_FAILURE_STATUSES
    )
    return failed_to_start and findings.has_symptom(StderrSymptom.PERMISSION_DENIED)
