"""Run each language's echo program in the sandbox, adjusting the settings until it passes."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tournament.core.case import Case, Input
from tournament.core.languages.language import ProbeProgram, split_words
from tournament.core.languages.registry import LANGUAGES
from tournament.core.observation import Observation, TerminationReason
from tournament.core.stderr.parser import parse_stderr
from tournament.course.course import Course
from tournament.course.execution_config import build_execution_config
from tournament.course.programs import ProgramSource, compute_download_cache_key
from tournament.course.settings import MAX_TIMEOUT_SECONDS, Settings
from tournament.engine.engine import Engine
from tournament.engine.executor import LocalExecutor
from tournament.engine.progress import Progress, ignore_progress
from tournament.engine.store import Store
from tournament.process import infrastructure_errors, toolchains
from tournament.process.execution_config import ExecutionConfig
from tournament.process.program_config import ProgramConfig

_ECHO_LINE = "echo\n"
_MAX_ITERATIONS = 5
_LIMIT_FACTOR = 4
_LIMIT_SETTING_BY_TERMINATION = {
    TerminationReason.TIME: "timeout",
    TerminationReason.MEMORY: "memory_mb",
    TerminationReason.DISK: "disk_mb",
    TerminationReason.PROCESSES: "processes",
}
# Directories where installers put commands without always adding them to PATH.
_COMMON_INSTALL_DIRECTORIES = split_words(language.install_directories for language in LANGUAGES)


@dataclass(frozen=True)
class ToolchainResult:
    language: ProbeProgram
    executable_path: str | None  # the executable found on the sandbox's PATH
    instructor_directory: str | None  # set if the instructor's shell finds a different installation
    error_output: str = ""  # empty on success
    termination: TerminationReason = TerminationReason.EXITED
    suggested_fix: str | None = None


@dataclass(frozen=True)
class ToolchainReport:
    before: Sequence[ToolchainResult]
    after: Sequence[ToolchainResult]  # the same languages, run with `suggested_settings`
    suggested_settings: Settings


def check_toolchains(
    course: Course, languages: Iterable[ProbeProgram], progress: Progress
) -> ToolchainReport:
    """Test the installed `languages`, and return the results with the settings that fail least."""
    search_path = toolchains.get_search_path(_build_sandbox_config(course))
    installed = [
        language
        for language in languages
        if language.command not in course.settings.unsupported
        and (
            shutil.which(language.command, path=search_path)
            or resolve_instructor_command(language.command)
        )
    ]
    before = latest = _run_echo_programs(course, installed, progress)
    best = ToolchainReport(before, before, course.settings)
    for _ in range(_MAX_ITERATIONS):
        settings = course.settings
        for result in latest:
            if result.error_output:
                settings = _adjust_settings(settings, result, course)
        if settings == course.settings:
            break
        course = replace(course, settings=settings)
        latest = _run_echo_programs(
            course, installed, progress
        )  # rerun all: a new `path` can break any of them
        if _count_failures(latest) < _count_failures(best.after):
            best = ToolchainReport(before, latest, settings)
    return best


def resolve_instructor_command(command: str) -> str | None:
    """Return the path that `command` resolves to in the instructor's shell, or None."""
    fallback_path = os.pathsep.join(map(os.path.expanduser, _COMMON_INSTALL_DIRECTORIES))
    executable = shutil.which(command) or shutil.which(command, path=fallback_path)
    if not executable or Path(executable).parent.name != "shims":
        return executable
    # A shim is slow and needs its owner's home directory, so ask the version manager to resolve it.
    root = Path(executable).parent.parent
    manager = root.name.lstrip(".")
    for program in filter(None, [shutil.which(manager), shutil.which(root / "bin" / manager)]):
        process = subprocess.run([program, "which", command], capture_output=True, text=True)
        return process.stdout.strip() if process.returncode == 0 else None
    return executable


def _count_failures(results: Sequence[ToolchainResult]) -> int:
    return sum(bool(result.error_output) for result in results)


def _build_sandbox_config(course: Course) -> ExecutionConfig:
    return build_execution_config(course, use_sandbox=True, hidden_paths=[course.base_directory])


def _run_echo_programs(
    course: Course, languages: Sequence[ProbeProgram], progress: Progress
) -> list[ToolchainResult]:
    """Build and run each language's echo program in the sandbox, and return the results."""
    execution_config = _build_sandbox_config(course)
    with contextlib.ExitStack() as stack:
        scratch_directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="tournament-"))
        store = stack.enter_context(contextlib.closing(Store(":memory:")))
        executor = stack.enter_context(contextlib.closing(LocalExecutor(1)))
        engine = Engine(store, executor, execution_config, ignore_progress)
        results = []
        for index, language in enumerate(languages):
            progress("Trying toolchains", index, len(languages), language.name)
            directory = Path(scratch_directory, str(index))
            directory.mkdir()
            (directory / language.file_name).write_text(f"{language.source}\n")
            if language.manifest:
                (directory / language.manifest[0]).write_text(f"{language.manifest[1]}\n")
            program_config = ProgramConfig(
                language.build_command,
                language.run_command,
                download_cache_key=compute_download_cache_key(course, "doctor"),
            )
            program = ProgramSource(directory, program_config)
            run = engine.run_per_case(
                language.name, program, [Case("", 0, input=Input(_ECHO_LINE.encode()))]
            )
            observed = next(
                (observation for _, observation in run.iter_observations()),
                Observation(stderr=run.fault),
            )
            results.append(
                _build_toolchain_result(language, observed, run.build_log, execution_config)
            )
        return results


def _build_toolchain_result(
    language: ProbeProgram, observed: Observation, build_log: str, execution_config: ExecutionConfig
) -> ToolchainResult:
    """Return the result for `language`, with a suggested fix if `observed` is a failure."""
    command = shutil.which(language.command, path=toolchains.get_search_path(execution_config))
    instructor_command = resolve_instructor_command(language.command)
    is_configured = os.path.dirname(command or "") in execution_config.path_directories
    is_different = (
        _identify_installation(instructor_command) != _identify_installation(command)
        and not is_configured
    )
    directory = os.path.dirname(instructor_command) if instructor_command and is_different else None
    if observed.ok and observed.output.split() == _ECHO_LINE.split():
        return ToolchainResult(language, command, directory)
    assert execution_config.machine
    source = language.source.encode()
    failure = infrastructure_errors.FailureEvidence(
        observed, lambda sign: bool(sign.search(source)), build_log
    )
    termination = observed.termination
    if (
        termination is TerminationReason.NOT_BUILT
    ):  # only the log says whether the build exceeded a limit
        exceeded_limits = (
            reason
            for reason in _LIMIT_SETTING_BY_TERMINATION
            if build_log.endswith(f"[{reason.describe(0)}]")
        )
        termination = next(exceeded_limits, termination)
    suggested_fix = infrastructure_errors.diagnose_failure(
        failure, execution_config.machine, execution_config
    )
    return ToolchainResult(
        language, command, directory, failure.error_output.strip(), termination, suggested_fix
    )


def _identify_installation(command: str | None) -> str | None:
    """Return a path that identifies the installation of `command`.

    Virtual environments are distinguished, although their interpreters link to the same file.
    """
    if command and (Path(command).parent.parent / "pyvenv.cfg").exists():
        return os.path.dirname(command)
    return command and os.path.realpath(command)


def _adjust_settings(settings: Settings, result: ToolchainResult, course: Course) -> Settings:
    """Return `settings` with the change most likely to fix `result`. A rerun must confirm it."""
    execution_config = _build_sandbox_config(course)
    if result.instructor_directory:
        return _append_paths(settings, "path", [result.instructor_directory])
    if result.suggested_fix == infrastructure_errors.NETWORK_MESSAGE:
        return settings.model_copy(update={"build_network": True})
    denied_paths = parse_stderr(result.error_output).iter_denied_paths()
    if required_paths := [
        path
        for path in denied_paths
        if infrastructure_errors.is_system_file(path, execution_config)
    ]:
        return _append_paths(settings, "grant", required_paths)
    if limit := _LIMIT_SETTING_BY_TERMINATION.get(result.termination):
        is_build = limit == "timeout" and result.error_output.startswith("$ ")
        limit = "build_timeout" if is_build else limit
        raised_limit = getattr(course.settings.limits, limit) * _LIMIT_FACTOR
        raised_limit = (
            min(raised_limit, MAX_TIMEOUT_SECONDS)
            if result.termination is TerminationReason.TIME
            else raised_limit
        )
        limits = settings.limits.model_copy(update={limit: raised_limit})
        return settings.model_copy(update={"limits": limits})
    return settings


def _append_paths(settings: Settings, name: str, paths: Iterable[str]) -> Settings:
    """Return `settings` with `paths` appended to the setting `name`, abbreviated with "~"."""
    home_directory = os.path.expanduser("~")
    abbreviated_paths = (
        f"~{path[len(home_directory) :]}" if path.startswith(f"{home_directory}/") else path
        for path in paths
    )
    merged = tuple(dict.fromkeys([*getattr(settings, name), *abbreviated_paths]))
    return settings.model_copy(update={name: merged})
