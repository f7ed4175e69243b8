"""Launch one program as a worker would, simulating a kernel with fewer sandbox features."""

import dataclasses
import json
import os
import sys
from pathlib import Path

from tournament.core.case import Input
from tournament.core.errors import Fault
from tournament.core.kind import Resource
from tournament.course.intake.files import iter_program_files
from tournament.process import bundle, toolchains
from tournament.process.execution_config import (
    ExecutionConfig,
    MachineInfo,
    ResourceLimits,
    SandboxFeatures,
)
from tournament.process.program_config import ProgramConfig
from tournament.process.program_context import ProgramContext
from tournament.process.runner import ProgramRunner
from tournament.process.sandbox import kernel, sandbox
from tournament.process.watchdog import WatchdogHooks
from tournament.process.workspace import open_workspace


def exec_as_ordinary_user():
    """Re-exec as uid 1000 with no capabilities. It owns root's files, including this Python."""
    try:
        kernel.call_libc("unshare", 0x10000000)
    except OSError:
        sys.exit(77)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text("1000 0 1")
    Path("/proc/self/gid_map").write_text("1000 0 1")
    os.execv(sys.executable, [sys.executable, *sys.argv])


def main(job):
    if job.get("user") and os.getuid() == 0:
        exec_as_ordinary_user()
    kernel.enable_subreaper()
    available_features = sandbox.detect_features()
    available_features = SandboxFeatures(
        min(available_features.landlock_abi, job.get("abi", 99)),
        available_features.has_mount_namespace and job.get("namespace", True),
        available_features.has_seccomp_listener and job.get("listener", True),
    )
    sandbox.detect_features = lambda: available_features
    small_limits = ResourceLimits(job.get("cpu_seconds", 10), 140 << 20, 10 << 20, 40, 1 << 20)
    large_limits = ResourceLimits(60, 1 << 30, 100 << 20, 200, 1 << 20)
    files = bundle.from_submission(iter_program_files(Path(job["directory"])))
    granted_paths, hidden_paths = tuple(job.get("granted", ())), tuple(job.get("hidden", ()))
    limits = small_limits if len(files) == 1 else large_limits
    execution_config = ExecutionConfig(
        limits,
        large_limits,
        granted_paths=granted_paths,
        hidden_paths=hidden_paths,
        path_directories=tuple(job.get("path", ())),
    )
    if "grading_toolchains" in job:  # as on a cluster, where another machine does the grading
        grading_machine = MachineInfo(
            available_features, toolchains=tuple(job["grading_toolchains"])
        )
        execution_config = dataclasses.replace(execution_config, machine=grading_machine)
    if job.get("deleted_path"):  # deleted between the scan of readable paths and the launch
        toolchains.get_readable_paths(execution_config)
        os.unlink(job["deleted_path"])
    with open_workspace("program", [Resource("TOURNAMENT_WORDS", "words", b"horn\n")]) as workspace:
        context = ProgramContext(
            files,
            ProgramConfig(is_at_fault=job.get("at_fault", False)),
            execution_config,
            workspace,
            WatchdogHooks(),
            log=lambda message: None,
        )
        runner = ProgramRunner(context, warm_strategy_types=())
        if job.get("build"):
            is_built, log = runner.build(job["build"])
            assert is_built, log
        for _ in range(job.get("launches", 1)):
            try:
                outcome = runner.launch(Input(b"input\n"))
            except Fault as fault:
                yield {"fault": str(fault)}
                break
            yield {
                "output": outcome.stdout[:1000].decode(),
                "stderr": outcome.stderr.decode(),
                "termination": outcome.describe(),
            }
        runner.close()


if __name__ == "__main__":
    print(json.dumps(list(main(json.loads(sys.argv[1])))))
