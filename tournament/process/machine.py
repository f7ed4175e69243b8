"""Detect the sandbox features, toolchains and limits that this machine offers to programs."""

import contextlib
import functools
import os
import pickle
import subprocess
import sys
import tempfile
from dataclasses import replace

from tournament.core.errors import Fault, SandboxUnavailableError
from tournament.process import parent, toolchains
from tournament.process.execution_config import ExecutionConfig, MachineInfo, SandboxFeatures


def probe_machine(execution_config: ExecutionConfig) -> MachineInfo:
    """Return the machine info that a worker started by this process would see."""
    return _add_toolchain_info(
        _probe_in_subprocess(execution_config.uses_sandbox), execution_config
    )


def probe_machine_in_worker(execution_config: ExecutionConfig) -> MachineInfo:
    """Return the machine info that this process sees. Call it only in a worker."""
    return _add_toolchain_info(
        _probe_current_process(execution_config.uses_sandbox), execution_config
    )


def detect_sandbox_features() -> SandboxFeatures:
    """Return the available sandbox features, or raise NoSandbox.

    Call it only in a worker, while that has one thread: detection changes the process's namespace.
    """
    if sys.platform != "linux":
        raise SandboxUnavailableError("it needs Linux")
    try:
        from tournament.process.sandbox import sandbox
    except RuntimeError as error:  # pyseccomp raises this if libseccomp is missing
        raise SandboxUnavailableError(str(error)) from error
    return sandbox.detect_features()


def _add_toolchain_info(machine: MachineInfo, execution_config: ExecutionConfig) -> MachineInfo:
    mount_flags = os.statvfs(tempfile.gettempdir()).f_flag
    return replace(
        machine,
        toolchains=tuple(
            toolchains.find_installed_toolchains(toolchains.get_search_path(execution_config))
        ),
        allows_exec=not mount_flags & getattr(os, "ST_NOEXEC", 0),
    )


def _probe_current_process(uses_sandbox: bool) -> MachineInfo:
    features = None
    with contextlib.suppress(SandboxUnavailableError):  # the first launch reports it
        features = detect_sandbox_features() if uses_sandbox else None
    return MachineInfo(features, low_hard_limits=parent.find_low_hard_limits())


@functools.cache
def _probe_in_subprocess(uses_sandbox: bool) -> MachineInfo:
    argv = [sys.executable, "-P", "-m", __name__, *(["sandbox"] if uses_sandbox else [])]
    completed = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if not completed.stdout:
        error_line = completed.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Fault(f"this machine could not start a worker process: {error_line}")
    machine: MachineInfo = pickle.loads(completed.stdout)
    return machine


if __name__ == "__main__":
    parent.prepare_process()
    pickle.dump(_probe_current_process("sandbox" in sys.argv), sys.stdout.buffer)
