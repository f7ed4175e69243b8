"""Run one command in a program's workspace, under a watchdog, and collect its output files."""

import dataclasses
import shutil
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tournament.core.case import Input
from tournament.core.errors import Fault
from tournament.core.observation import TerminationReason
from tournament.process import case_files, launcher
from tournament.process.execution_config import ResourceLimits
from tournament.process.launcher import Launch, LaunchOutcome, Supervisor
from tournament.process.program_config import LaunchHints, LaunchOptions
from tournament.process.program_context import ProgramContext
from tournament.process.watchdog import Watchdog

_WALL_TIME_FACTOR = 60  # wall-clock timeout / CPU limit: a fallback for the CPU and idle limits
_MIN_WALL_SECONDS = 300
_MIN_FREE_DISK_BYTES = 16 << 20


class LaunchSpec(NamedTuple):
    """What to launch, whichever strategy starts the process."""

    argv: Sequence[str]
    limits: ResourceLimits
    case_input: Input = Input(b"")
    options: LaunchOptions = LaunchOptions()
    watchdog_type: Callable[..., Watchdog] = Watchdog
    hints: LaunchHints = LaunchHints()


def run_supervised_launch(
    context: ProgramContext, spec: LaunchSpec, supervisor: Supervisor
) -> LaunchOutcome:
    """Run `spec` once, in a process that `supervisor` spawns, and return the outcome.

    If the launch changes a file, the sandbox is closed, so that the next launch starts clean.
    """
    case_input, limits, workspace = spec.case_input, spec.limits, context.workspace
    case_files.write_input_files(case_input.files, context.cwd, case_input.replaced_files)
    max_output_bytes = max(limits.output_bytes, case_input.output_limit_bytes)
    watchdog = spec.watchdog_type(supervisor, limits, workspace, context.hooks)
    env = context.env | dict(case_input.env)
    if spec.options.hash_seed:
        env["PYTHONHASHSEED"] = str(spec.options.hash_seed)
    launch = Launch(
        spec.argv,
        case_input.stdin,
        context.cwd,
        env,
        spec.options.use_terminal,
        max(limits.cpu_seconds * _WALL_TIME_FACTOR, _MIN_WALL_SECONDS),
        max_output_bytes,
    )
    outcome = launcher.run_launch(launch, watchdog)
    has_failed = not outcome.ok and outcome.termination is not TerminationReason.DISK
    if has_failed and shutil.disk_usage(workspace.root).free < _MIN_FREE_DISK_BYTES:
        raise Fault(f"the disk that holds {workspace.root} is full")
    if spec.options.measures_cpu_time:
        outcome = dataclasses.replace(outcome, duration_seconds=watchdog.cpu_seconds)
    if case_input.collect:
        files = case_files.collect_output_files(case_input.collect, context.cwd, max_output_bytes)
        outcome = dataclasses.replace(outcome, files=files)
    if context.redirects_tmp:
        outcome = dataclasses.replace(
            outcome, stderr=outcome.stderr + context.pop_tmp_denial_message()
        )
    if watchdog.has_changed_files:
        context.close_sandbox()
    return outcome
