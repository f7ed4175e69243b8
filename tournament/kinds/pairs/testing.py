"""Implementation of the `testing` command: run one program on a directory of cases."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tournament.core.case import Case, Input, SuiteFile
from tournament.core.code_files import is_code
from tournament.core.comparison import quote_text
from tournament.core.kind import Kind
from tournament.core.observation import Observation
from tournament.core.stderr.parser import parse_stderr
from tournament.core.text import to_os_string
from tournament.core.verdict import Verdict
from tournament.grading.judging import checker_protocol
from tournament.grading.judging.checker_protocol import CheckerDecision
from tournament.grading.judging.judge import (
    describe_differences,
    describe_status_and_file_differences,
    get_execution_failure,
    judge_observation,
)
from tournament.process import case_files
from tournament.process.launcher import Launch
from tournament.process.unconfined import LaunchFunction

OUTPUT_MARGIN_BYTES = 8 << 20  # added to twice the expected output size to give the output limit
MAX_STDERR_LINES = 3


@dataclass(frozen=True)
class CaseTestResult:
    name: str
    verdict: Verdict
    detail_lines: Sequence[str] = ()  # failure details, or a note on a passing case


@dataclass(frozen=True)
class ProgramTester:
    program: str
    kind: Kind
    timeout_seconds: float
    checker: str | None = None

    def run_case(self, file: SuiteFile, run: LaunchFunction) -> CaseTestResult:
        """Run the program on the case in `file`, and return the verdict with its details."""
        (case,) = self.kind.read(file)
        if case.claimed is None:
            return CaseTestResult(file.label, Verdict.UNJUDGED, [case.reason])
        case = replace(case, expected=case.claimed)
        base_limit_bytes = 2 * (
            len(case.claimed or "") + sum(len(content) for _, content in case.expected_files)
        )
        # There is no run command that could expand $CASE, so its path is also an argument.
        case_input = replace(case.input, args=(*case.input.args, *dict(case.input.env).values()))
        observation = self._run_program(
            self.program, case_input, base_limit_bytes + OUTPUT_MARGIN_BYTES, run
        )
        decision = None
        if self.checker and not get_execution_failure(self.kind, case, observation):
            checker_input = checker_protocol.build_checker_input(case, observation.output)
            decision = checker_protocol.parse_decision(
                self._run_program(self.checker, checker_input, OUTPUT_MARGIN_BYTES, run)
            )
            if decision.fault:
                error_message = f"the checker {self.checker} failed: {decision.describe_fault()}"
                return CaseTestResult(file.label, Verdict.UNJUDGED, [error_message])
        verdict = judge_observation(
            self.kind, case, observation, decision.is_accepted if decision else None
        )
        return CaseTestResult(
            file.label, verdict, self._describe_verdict(case, observation, verdict, decision)
        )

    def _describe_verdict(
        self,
        case: Case,
        observation: Observation,
        verdict: Verdict,
        decision: CheckerDecision | None,
    ) -> list[str]:
        """Return the lines that explain `verdict`; empty for a pass with a normal exit."""
        termination_text = observation.describe()
        if verdict is Verdict.PASS:
            is_normal_exit = observation.ok or case.exit_status is not None
            return [] if is_normal_exit else [f"right output, but {termination_text}"]
        if verdict is Verdict.TIMEOUT:
            return [f"timeout: still running after {self.timeout_seconds:g} s"]
        if verdict is Verdict.MEMORY_ERROR and (
            report := parse_stderr(observation.stderr, case).memory_report
        ):
            return [f"memory error: {report.headline}", *report.stack]
        if verdict is Verdict.WRONG:
            return self._describe_differences(case, observation, decision)
        if verdict is Verdict.CRASH:
            lines = (
                self._describe_differences(case, observation, decision)
                if observation.status > 0
                else []
            )
            return [f"crash: {termination_text}", *lines, *_format_stderr_tail(observation)]
        return [
            termination_text if not observation.ok else verdict.label,
            *_format_stderr_tail(observation),
        ]

    def _describe_differences(
        self, case: Case, observation: Observation, decision: CheckerDecision | None
    ) -> list[str]:
        if not self.checker:
            return describe_differences(self.kind, case, observation)
        checker_lines = (
            [*decision.describe_rejection(), *decision.staff_message.splitlines()]
            if decision
            else []
        )
        return [*checker_lines, *describe_status_and_file_differences(self.kind, case, observation)]

    def _run_program(
        self, program: str, case_input: Input, max_output_bytes: int, run: LaunchFunction
    ) -> Observation:
        """Run `program` on `case_input`; return its observation, including the output files."""
        with _create_working_directory(case_input) as directory:
            argv = [
                os.path.abspath(program) if directory else program,
                *map(to_os_string, case_input.args),
            ]
            env = os.environ | dict(case_input.env) | {"PWD": directory} if directory else None
            launch = Launch(
                argv, case_input.stdin, directory, env, timeout_seconds=self.timeout_seconds
            )
            observation = run(replace(launch, max_output_bytes=max_output_bytes)).to_observation()
            files = (
                case_files.collect_output_files(case_input.collect, directory, max_output_bytes)
                if directory
                else ()
            )
        return observation._replace(files=files)


@contextlib.contextmanager
def _create_working_directory(case_input: Input) -> Iterator[str | None]:
    """Yield a temporary working directory, or None if `case_input` uses no files.

    This protects the user's files from being overwritten. The directory has symlinks to the other
    entries of the current directory, which the program may need.
    """
    names = {name.partition("/")[0] for name in (*dict(case_input.files), *case_input.collect)}
    if not names:
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="testing-", ignore_cleanup_errors=True) as directory:
        for name in os.listdir():
            if name not in names or (is_code(name) and name not in case_input.collect):
                os.symlink(os.path.abspath(name), os.path.join(directory, name))
        case_files.write_input_files(case_input.files, directory)
        yield directory


def _format_stderr_tail(observation: Observation) -> list[str]:
    lines = observation.stderr.strip().splitlines()
    return [f"stderr: {quote_text(line, 200)}" for line in lines[-MAX_STDERR_LINES:]]
