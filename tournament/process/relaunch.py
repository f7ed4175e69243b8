"""Repeat a launch that the machine may have caused to fail: a memory kill, or a denied /tmp."""

import os
import re
import signal
from pathlib import Path

from tournament.core.errors import Fault
from tournament.process import infrastructure_errors, launcher
from tournament.process.launcher import LaunchOutcome
from tournament.process.program_context import ProgramContext
from tournament.process.start_strategy import StartStrategy
from tournament.process.supervised_launch import LaunchSpec

_MAX_SEARCHED_STDOUT_BYTES = 16 << 10


def launch_with_retries(
    context: ProgramContext, strategy: StartStrategy, spec: LaunchSpec
) -> LaunchOutcome:
    """Launch `spec`, and again if it was denied /tmp or received an unexplained SIGKILL."""
    outcome = launch_with_tmp_retry(context, strategy, spec)
    if outcome.status not in (-signal.SIGKILL, 128 + signal.SIGKILL):
        return outcome
    # The watchdog didn't send SIGKILL. If the OOM killer did, a retry may succeed.
    context.log("relaunching after SIGKILL, which the kernel's out-of-memory killer may have sent")
    return launch_with_oom_check(context, strategy, spec)


def launch_with_oom_check(
    context: ProgramContext, strategy: StartStrategy, spec: LaunchSpec
) -> LaunchOutcome:
    """Call `launch_with_tmp_retry`, and raise Fault if it fails while the OOM killer is active."""
    oom_kill_counters = _read_oom_kill_counters()
    outcome = launch_with_tmp_retry(context, strategy, spec)
    if not outcome.ok and _read_oom_kill_counters() != oom_kill_counters:
        raise Fault("this machine ran out of memory; try fewer jobs with -j")
    return outcome


def launch_with_tmp_retry(
    context: ProgramContext, strategy: StartStrategy, spec: LaunchSpec
) -> LaunchOutcome:
    """Launch `spec`. If it was denied /tmp, redirect /tmp from now on and launch it again."""
    outcome = strategy.launch(spec)
    if not _needs_tmp_redirect(context, outcome):
        return outcome
    context.log("relaunching with /tmp redirected, after access to it was denied")
    context.redirects_tmp = True
    context.close_sandbox()
    return strategy.launch(spec)


def _needs_tmp_redirect(context: ProgramContext, outcome: LaunchOutcome) -> bool:
    """Return whether the launch was denied /tmp, as when a library uses it and not the source."""
    error_output = outcome.stderr + (
        b"" if outcome.ok else outcome.stdout[-_MAX_SEARCHED_STDOUT_BYTES:]
    )
    if context.redirects_tmp or not (error_output and context.can_redirect_tmp()):
        return False
    return infrastructure_errors.was_denied_tmp(
        launcher.decode_log(error_output), context.execution_config
    )


def _read_oom_kill_counters() -> list[str]:
    vmstat_path = Path("/proc/vmstat")
    return (
        re.findall(r"oom_kill \d+", vmstat_path.read_text()) if os.path.exists(vmstat_path) else []
    )
