"""Build a program: by its build command, or by launching one that compiles on first use."""

import posixpath
import stat

from tournament.core.case import Input
from tournament.core.entrant import ENTRY_POINT
from tournament.core.observation import Observation, TerminationReason
from tournament.core.stderr.evidence import escape_evidence
from tournament.process import bundle, command, downloads, first_use, launcher, relaunch
from tournament.process.bundle import Bundle
from tournament.process.fault_detector import FaultDetector
from tournament.process.launcher import LaunchOutcome
from tournament.process.program_context import ProgramContext
from tournament.process.start_strategy import ColdStrategy
from tournament.process.supervised_launch import LaunchSpec

_MAX_BUILD_LOG_BYTES = 16 << 10
_BLANK_LINE = Input(b"\n")  # not empty, so that a read moves the file offset


def run_build_command(
    context: ProgramContext, fault_detector: FaultDetector, build_command: str
) -> tuple[bool, str]:
    """Run `build_command` and return (succeeded, log). On success, update `context.files`."""
    argv = command.build_shell_argv(f"exec 2>&1\n{build_command}")
    spec = LaunchSpec(argv, context.execution_config.build_limits)
    with downloads.apply_network_policy(context):
        outcome = relaunch.launch_with_oom_check(context, ColdStrategy(context), spec)
        log = _format_log(outcome)
        if not outcome.ok:
            evidence = downloads.collect_network_evidence(context, outcome)
            evidence = evidence or fault_detector.prober.collect_evidence(
                spec, outcome, is_build=True
            )
            log += evidence.decode()
            fault_detector.check_failure(Observation(termination=TerminationReason.NOT_BUILT), log)
            return False, f"$ {build_command}\n{log}[{outcome.describe()}]"
        downloads.save_downloads(context)
    entry_point_path = posixpath.join(context.program_config.working_directory, ENTRY_POINT)
    context.replace_files(
        tuple(
            file._replace(mode=file.mode | stat.S_IXUSR) if file.path == entry_point_path else file
            for file in bundle.from_directory(context.workspace.program_directory)
        )
    )
    return True, f"$ {build_command}\n{log}"


def compile_on_first_use(context: ProgramContext) -> str:
    """If the program compiles on first use, launch it and add the results to `context.files`.

    Return the log if the closed network stopped the compilation, or else "".
    """
    if not first_use.is_compiled_on_first_use(context.program_config, context.files):
        return ""
    original_files = context.files
    with downloads.apply_network_policy(context):
        first_outcome, first_launch_files = _launch_to_compile(context)
        if evidence := downloads.collect_network_evidence(context, first_outcome):
            return _format_log(first_outcome) + evidence.decode()
        if first_outcome.ok:
            downloads.save_downloads(context)
    if (
        first_launch_files is None
        or first_outcome.duration_seconds >= context.execution_config.build_limits.cpu_seconds
    ):
        return ""
    context.replace_files(first_launch_files)
    second_outcome, second_launch_files = _launch_to_compile(context)
    # A script may fail on its second launch, as when it calls mkdir without -p.
    has_same_termination = (first_outcome.termination, first_outcome.status) == (
        second_outcome.termination,
        second_outcome.status,
    )
    context.replace_files(
        first_use.merge_compiled_files(original_files, first_launch_files, second_launch_files)
        if has_same_termination and second_launch_files
        else original_files
    )
    return ""


def _format_log(outcome: LaunchOutcome) -> str:
    return launcher.decode_log(
        escape_evidence(outcome.stdout[-_MAX_BUILD_LOG_BYTES:]) + outcome.stderr
    )


def _launch_to_compile(context: ProgramContext) -> tuple[LaunchOutcome, Bundle | None]:
    """Launch under the build limits. Return the outcome and the workspace's files.

    The files are None if the disk limit was exceeded.
    """
    spec = LaunchSpec(
        context.build_argv(),
        context.execution_config.build_limits,
        _BLANK_LINE,
        watchdog_type=first_use.FirstUseWatchdog,
    )
    outcome = relaunch.launch_with_oom_check(context, ColdStrategy(context), spec)
    is_over_disk_limit = outcome.termination is TerminationReason.DISK
    return outcome, None if is_over_disk_limit else context.workspace.read_files()
