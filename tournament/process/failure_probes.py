"""Test whether the machine caused a failure, by repeating the launch with one thing changed.

The program's error output only selects a probe. A confirmed cause becomes an evidence record.
"""

import dataclasses
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from tournament.core.case import Case
from tournament.core.observation import TerminationReason
from tournament.core.stderr.evidence import EvidenceType, format_evidence
from tournament.process import case_files, infrastructure_errors, launcher, scripts
from tournament.process.infrastructure_errors import COMMAND_NOT_FOUND_STATUS, EXEC_FAILURE_STATUSES
from tournament.process.launcher import LaunchOutcome
from tournament.process.program_context import ProgramContext
from tournament.process.start_strategy import ColdStrategy
from tournament.process.supervised_launch import LaunchSpec
from tournament.process.toolchains import TOOLCHAINS
from tournament.process.workspace import remove_tree
lazy from tournament.core.stderr.parser import parse_stderr

_MAX_GRANT_ROUNDS = 5  # a toolchain reports one hidden file at a time
_MAX_SEARCHED_BYTES = 16 << 10
_SHELL_SYNTAX_ERROR_STATUS = 2


class FailureProber:
    """Runs the probes for one program."""

    def __init__(self, context: ProgramContext) -> None:
        self._context = context
        self._evidence_cache: dict[object, bytes] = {}

    def collect_evidence(
        self, spec: LaunchSpec, outcome: LaunchOutcome, is_build: bool = False
    ) -> bytes:
        """Return the evidence record for the confirmed cause of `outcome`, or b"" if there is none.

        The stdout of a build is its log. A launch that answered and exited with 0 is not probed.
        """
        if (
            self._context.program_config.is_at_fault
            or outcome.termination is not TerminationReason.EXITED
            or (outcome.ok and (outcome.stdout or not outcome.stderr))
        ):
            return b""
        commands = self._list_missing_commands(spec, outcome, is_build)
        paths = self._list_hidden_files(spec, outcome)
        if not (commands or paths):
            return b""
        key = (commands, paths, outcome.status, bool(outcome.stdout), outcome.stderr)
        if key not in self._evidence_cache:
            self._evidence_cache[key] = self._probe_missing_commands(
                spec, outcome, commands
            ) or self._probe_hidden_files(spec, outcome, paths)
        return self._evidence_cache[key]

    def _list_missing_commands(
        self, spec: LaunchSpec, outcome: LaunchOutcome, is_build: bool
    ) -> tuple[str, ...]:
        """Return the toolchain commands that are not on PATH, and that the launch may have run."""
        context = self._context
        if outcome.stdout.strip() and not is_build:
            stdout_text = launcher.decode_log(outcome.stdout[-_MAX_SEARCHED_BYTES:])
            if not parse_stderr(stdout_text).missing_commands:
                return ()
        names = parse_stderr(_get_error_output(outcome)).missing_commands.intersection(TOOLCHAINS)
        if not names and outcome.status != COMMAND_NOT_FOUND_STATUS:
            return ()
        referenced_names = scripts.find_referenced_toolchains(context.program_config, context.files)
        if not is_build:  # a case must not choose the command, as it can if the program is a shell
            case = Case("", 0, input=spec.case_input)
            names = {
                name
                for name in names
                if name in referenced_names
                or (context.search_source(_compile_word(name)) and not case.quotes(name))
            }
        if outcome.status == COMMAND_NOT_FOUND_STATUS:  # the message may have been discarded
            names.update(referenced_names)
        return tuple(name for name in sorted(names) if not self._find_command(name))

    def _probe_missing_commands(
        self, spec: LaunchSpec, outcome: LaunchOutcome, names: Sequence[str]
    ) -> bytes:
        """Return a record if the launch executes one of `names` and has no fallback for it."""
        if not names or self._has_shell_syntax_error(spec, outcome):
            return b""
        calls = self._trace_commands(spec, names, COMMAND_NOT_FOUND_STATUS)
        culprit = next((name for name in calls if name in names), None)
        if culprit:
            # In `pypy3 x || python3 x`, an installed command runs only if the missing one fails.
            later_calls = set(calls[calls.index(culprit) :]).difference(names)
            if later_calls and later_calls.difference(self._trace_commands(spec, names, 0)):
                return b""
        elif outcome.status in EXEC_FAILURE_STATUSES:  # an absolute path bypasses the stubs
            culprit = next(
                (n for n in names if self._context.search_source(_compile_word(f"bin/{n}"))), None
            )
        return format_evidence(EvidenceType.MISSING_COMMAND, culprit or "")

    def _has_shell_syntax_error(self, spec: LaunchSpec, outcome: LaunchOutcome) -> bool:
        """Return whether the shell ran a file that it can't parse, such as Python source."""
        if spec.argv[0] != "/bin/sh" or outcome.status != _SHELL_SYNTAX_ERROR_STATUS:
            return False
        return not self._launch(spec._replace(argv=["/bin/sh", "-n", *spec.argv[1:]])).ok

    def _trace_commands(
        self, spec: LaunchSpec, missing_names: Sequence[str], stub_status: int
    ) -> list[str]:
        """Launch `spec` with stubs for `missing_names`. Return the toolchain commands that ran."""
        context = self._context
        stub_directory = Path(context.workspace.read_only_directory, "stubs")
        log_path = Path(context.workspace.tmp_directory, ".commands")
        actions = dict.fromkeys(missing_names, f"exit {stub_status}")
        for name in scripts.find_referenced_toolchains(context.program_config, context.files):
            if location := self._find_command(name):
                actions[name] = f'exec {shlex.quote(location)} "$@"'
        context.close_sandbox()
        stub_directory.mkdir()
        try:
            for name, action in actions.items():
                stub_path = stub_directory / name
                stub_path.write_text(
                    f"#!/bin/sh\necho {name} >> {shlex.quote(str(log_path))}\n{action}\n"
                )
                stub_path.chmod(0o755)
            case_input = dataclasses.replace(
                spec.case_input,
                env=(*spec.case_input.env, ("PATH", f"{stub_directory}:{context.env['PATH']}")),
            )
            self._launch(spec._replace(case_input=case_input))
        finally:
            remove_tree(str(stub_directory))
        files = case_files.collect_output_files(
            (log_path.name,), str(log_path.parent), _MAX_SEARCHED_BYTES
        )
        return [name for _, log in files for name in log.decode(errors="replace").split()]

    def _list_hidden_files(self, spec: LaunchSpec, outcome: LaunchOutcome) -> tuple[str, ...]:
        """Return the denied public system files that neither the case nor the source names."""
        context = self._context
        if not context.execution_config.uses_sandbox:
            return ()
        case = Case("", 0, input=spec.case_input)
        return tuple(
            path
            for path in dict.fromkeys(parse_stderr(_get_error_output(outcome)).iter_denied_paths())
            if infrastructure_errors.is_system_file(path, context.execution_config)
            and not case.quotes(path)
            and not context.search_source(re.compile(re.escape(os.fsencode(path))))
        )

    def _probe_hidden_files(
        self, spec: LaunchSpec, outcome: LaunchOutcome, paths: Sequence[str]
    ) -> bytes:
        """Return a record if the launch ends differently when it may read `paths`."""
        context, original_config = self._context, self._context.execution_config
        try:
            for _ in range(_MAX_GRANT_ROUNDS):
                if not paths:
                    break
                context.execution_config = dataclasses.replace(
                    original_config, granted_paths=(*context.execution_config.granted_paths, *paths)
                )
                retry = self._launch(spec)
                if retry.status != outcome.status or bool(retry.stdout) > bool(outcome.stdout):
                    return format_evidence(EvidenceType.HIDDEN_FILE, paths[0])
                paths = self._list_hidden_files(spec, retry)
        finally:
            context.execution_config = original_config
        return b""

    def _launch(self, spec: LaunchSpec) -> LaunchOutcome:
        """Launch `spec` cold, in a sandbox that no other launch uses."""
        self._context.close_sandbox()
        try:
            return ColdStrategy(self._context).launch(spec)
        finally:
            self._context.close_sandbox()

    def _find_command(self, name: str) -> str | None:
        return shutil.which(name, path=self._context.env["PATH"])


def _get_error_output(outcome: LaunchOutcome) -> str:
    stdout_tail = b"" if outcome.ok else outcome.stdout[-_MAX_SEARCHED_BYTES:]
    return launcher.decode_log(outcome.stderr + b"\n" + stdout_tail)


def _compile_word(word: str) -> re.Pattern[bytes]:
    return re.compile(rb"\b" + re.escape(word.encode()) + rb"(?![\w+-])")
