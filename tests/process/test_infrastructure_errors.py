"""An infrastructure error needs evidence that a program can't write."""

import resource
from dataclasses import replace

import pytest

from tournament.core.observation import Observation
from tournament.core.stderr.evidence import EvidenceType, escape_evidence, format_evidence
from tournament.process.execution_config import (
    ExecutionConfig,
    MachineInfo,
    ResourceLimits,
    SandboxFeatures,
)
from tournament.process.infrastructure_errors import FailureEvidence, diagnose_failure

LIMITS = ResourceLimits(5, 1 << 30, 1 << 20, 10, 1 << 20)
EXECUTION_CONFIG = ExecutionConfig(LIMITS, LIMITS, hidden_paths=("/tmp/class",))
CAPABLE_MACHINE = MachineInfo(SandboxFeatures(9, has_mount_namespace=True), toolchains=("ghc",))
MISSING_GHC_RECORD = format_evidence(EvidenceType.MISSING_COMMAND, "ghc").decode()


def diagnose_stderr(stderr, machine, status=1, source=b""):
    failure = FailureEvidence(
        Observation(status=status, stderr=stderr), lambda pattern: pattern.search(source)
    )
    return diagnose_failure(failure, machine, EXECUTION_CONFIG)


@pytest.mark.parametrize(
    ("stderr", "status", "limitation", "expected_text"),
    [
        (MISSING_GHC_RECORD, 127, {"toolchains": ()}, "ghc"),
        ("sh: 1: ./main: Permission denied", 126, {"allows_exec": False}, "TMPDIR"),
        (
            format_evidence(EvidenceType.DENIED_TMP_PATH, "/tmp/a").decode(),
            1,
            {"sandbox_features": SandboxFeatures(9, False)},
            "namespaces",
        ),
        ("", 139, {"low_hard_limits": ((resource.RLIMIT_STACK, 8 << 20),)}, "-s"),
        ("MemoryError", 1, {"low_hard_limits": ((resource.RLIMIT_AS, 1 << 28),)}, "-v"),
        ("", -25, {"low_hard_limits": ((resource.RLIMIT_FSIZE, 1000),)}, "-f"),
        ("Invalid cross-device link", 1, {"sandbox_features": SandboxFeatures(1, True)}, "5.19"),
        (
            "kill: Operation not permitted",
            1,
            {"sandbox_features": SandboxFeatures(3, True, False)},
            "WSL",
        ),
        (
            'File "/usr/lib/python3.14/multiprocessing/forkserver.py"\nOperation not permitted',
            1,
            {"sandbox_features": SandboxFeatures(6, True)},
            "Linux 7.1",
        ),
    ],
)
def test_each_machine_limitation_is_diagnosed(stderr, status, limitation, expected_text):
    assert expected_text in diagnose_stderr(stderr, replace(CAPABLE_MACHINE, **limitation), status)
    assert diagnose_stderr(stderr, CAPABLE_MACHINE, status) is None


@pytest.mark.parametrize(
    "stderr",
    [
        "cat: /tmp/class/suites/a.out: Permission denied",
        "cat: /etc/shadow: Permission denied",
        "cat: ../other/main.py: Permission denied",
        "cat: /tmp/never-written: No such file or directory",
        "PermissionError: [Errno 1] Operation not permitted",
        "sh: 1: ./java: not found",
        "ZeroDivisionError: division by zero",
    ],
)
def test_bugs_and_probes_are_not_infrastructure_errors(stderr):
    assert (
        diagnose_stderr(
            stderr,
            replace(
                CAPABLE_MACHINE, sandbox_features=SandboxFeatures(4, has_mount_namespace=False)
            ),
        )
        is None
    )


@pytest.mark.parametrize(
    ("stderr", "status"),
    [
        ("sh: 1: ghc: not found", 127),
        (escape_evidence(MISSING_GHC_RECORD.encode()).decode(), 127),
        ("tool: /etc/shells: Permission denied", 1),
        ("/tmp/a: Permission denied", 1),
        ("Bad system call", 1),
        ("allocated memory", 0),
        ("Invalid cross-device link", 0),
    ],
)
def test_text_alone_is_no_evidence_even_on_a_limited_machine(stderr, status):
    machine = MachineInfo(
        SandboxFeatures(1, has_mount_namespace=False),
        low_hard_limits=((resource.RLIMIT_AS, 1 << 28),),
        allows_exec=False,
    )
    assert diagnose_stderr(stderr, machine, status) is None
