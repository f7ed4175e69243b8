"""Launch programs as a worker would, in a subprocess, since that changes a process permanently."""

import os
import pickle
import stat
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import SkipTest

import psutil

from tournament.process.bundle import BundleFile
from tournament.process.execution_config import ExecutionConfig, ResourceLimits, SandboxFeatures
from tournament.process.parent import prepare_process
from tournament.process.program_config import ProgramConfig
from tournament.process.program_context import ProgramContext
from tournament.process.runner import ProgramRunner
from tournament.process.watchdog import WatchdogHooks
from tournament.process.workspace import open_workspace

SKIP_EXIT_STATUS = 77


class WarmJob(NamedTuple):
    files: dict
    launches: list  # tuples of arguments for ProgramRunner.launch
    run_command: str | None = None
    cpu_seconds: float = 10
    memory_megabytes: int = 300
    build_command: str | None = None


class WarmJobResult(NamedTuple):
    outcomes: list
    server_start_count: int
    cold_reason: str
    leaked_process_count: int  # after the runner is closed
    log_messages: list


def make_python_program(source):
    return {"run-stdin-test": f"#!/usr/bin/env python3\n{source}\n"}


def run_jobs(*jobs, is_restricted=False):
    """Run `jobs` in a subprocess and return their results.

    `is_restricted` runs them as an ordinary user, with no mount namespace and an old Landlock.
    """
    request = pickle.dumps([tuple(job) for job in jobs])
    argv = [sys.executable, "-m", __name__, *["restricted"] * is_restricted]
    completed = subprocess.run(
        argv, input=request, capture_output=True, cwd=Path(__file__).parents[3]
    )
    if completed.returncode == SKIP_EXIT_STATUS:
        raise SkipTest("root can't become an ordinary user here")
    assert completed.returncode == 0, completed.stderr.decode()
    return [WarmJobResult(*fields) for fields in pickle.loads(completed.stdout)]


def _run_job_in_process(job):
    mode, mtime = stat.S_IFREG | 0o755, 1_700_000_000 * 10**9
    files = tuple(
        BundleFile(name, mode, mtime, os.fsencode(content)) for name, content in job.files.items()
    )
    limits = ResourceLimits(job.cpu_seconds, job.memory_megabytes << 20, 10 << 20, 40, 1 << 20)
    path = tuple(filter(None, [os.environ.get("WARM_PYTHON_DIRECTORY")]))  # for another Python
    execution_config = ExecutionConfig(
        limits, ResourceLimits(60, 1 << 30, 100 << 20, 200, 1 << 20), path_directories=path
    )
    program_config, log_messages = ProgramConfig(job.build_command, job.run_command), []
    with open_workspace("warm-test", ()) as workspace:
        context = ProgramContext(
            files, program_config, execution_config, workspace, WatchdogHooks(), log_messages.append
        )
        runner = ProgramRunner(context)
        is_built, build_log = runner.build(job.build_command)
        assert is_built, build_log
        outcomes = [runner.launch(*launch) for launch in job.launches]
        runner.close()
    children = psutil.Process().children()
    # The process group's keeper, which runs with -I, is not a leak.
    leaked_processes = [c for c in children if c.status() == "zombie" or "-I" not in c.cmdline()]
    selector = runner.strategy_selector
    start_count = selector.warm_strategy.server_start_count if selector.warm_strategy else 0
    return outcomes, start_count, selector.cold_reason, len(leaked_processes), log_messages


def _simulate_restricted_machine():
    from tests.process.run_confined import exec_as_ordinary_user
    from tournament.process.sandbox import sandbox

    if os.getuid() == 0:
        sys.argv[:1] = ["-m", __spec__.name]
        exec_as_ordinary_user()
    available_features = SandboxFeatures(
        min(sandbox.detect_features().landlock_abi, 3), has_mount_namespace=False
    )
    sandbox.detect_features = lambda: available_features


if __name__ == "__main__":
    if sys.argv[1:]:
        _simulate_restricted_machine()
    prepare_process()
    jobs = pickle.load(sys.stdin.buffer)
    pickle.dump([_run_job_in_process(WarmJob(*job)) for job in jobs], sys.stdout.buffer)
