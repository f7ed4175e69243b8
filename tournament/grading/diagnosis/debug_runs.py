"""Find the source line of a C or C++ failure, by repeating its case under a memory checker.

The sanitizers run first, since they are cheap. Valgrind runs only if they find nothing and there is
a sign of undefined behaviour. Output that is not text and has no such cause is traced to the line
that printed it. The results are private, and never change a verdict.
"""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tournament.core.case import Case
from tournament.core.entrant import Entrant
from tournament.core.observation import FailureDetails, Observation, SourceError, TerminationReason
from tournament.core.stderr.parser import parse_stderr
from tournament.core.text import encode_output
from tournament.core.verdict import Verdict
from tournament.course.course import Course
from tournament.course.programs import ProgramSource, get_entrant_program
from tournament.engine.engine import Engine
from tournament.grading.diagnosis.format_errors import OutputFormatError
from tournament.grading.diagnosis.source_errors import parse_source_error
from tournament.grading.fuzzing.results import FuzzResults
from tournament.grading.judging.file_conflicts import get_staff_data_file_names
from tournament.grading.results import FailureGroup, ProgramResult
from tournament.process.debug_builds import (
    OUTPUT_TRAP_SCRIPT,
    SANITIZER_SCRIPT,
    TRAP_VARIABLE,
    VALGRIND_SCRIPT,
)

_logger = logging.getLogger(__name__)

_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++")
_CRASH_VERDICTS = (Verdict.CRASH, Verdict.MEMORY_ERROR)
_ELIGIBLE_VERDICTS = (*_CRASH_VERDICTS, Verdict.WRONG, Verdict.NO_ANSWER, Verdict.BAD_OUTPUT)
_MAX_GROUPS = 10  # per program
_MAX_SEARCHED_CASES = 20  # per group
_MAX_VALGRIND_LAUNCHES = 3  # per program
_EXTRA_CPU_SECONDS, _EXTRA_MEMORY_BYTES = 5, 512 << 20  # for the checker's own use
_MIN_COMPARED_LENGTH = 2000  # characters; grading retains at least this much of an output
# Control characters other than whitespace, and bytes that are not UTF-8.
_GARBAGE_CHARACTER = re.compile("[\x00-\x08\x0e-\x1f\x7f\udc80-\udcff]")
_NOT_BUILT = Observation(termination=TerminationReason.NOT_BUILT)

type _Programs = Mapping[str, ProgramSource]  # by entrant name
type _SourcePaths = Mapping[str, Mapping[str, Path]]  # by entrant name, then by relative path


class _Failure(NamedTuple):
    name: str  # the entrant's
    case: Case
    verdict: Verdict
    observation: Observation


class ErrorLocator:
    """Adds a `SourceError` to the observations of failures, where a memory checker finds one."""

    def __init__(
        self, course: Course, engine: Engine, entrants: Sequence[Entrant], cases: Sequence[Case]
    ) -> None:
        self._course, self._engine, self._cases = course, engine, cases
        self._entrants = {entrant.name: entrant for entrant in entrants if not entrant.is_planted}
        staff = {entrant.name for entrant in entrants if entrant.is_staff}
        self._data_file_names = get_staff_data_file_names(cases, staff)

    def annotate_groups(
        self, program_results: Mapping[str, ProgramResult]
    ) -> dict[str, ProgramResult]:
        """Return `program_results` with one failure of each group annotated, as its example."""
        examples = [
            (name, group_index, index)
            for name, result in program_results.items()
            for group_index, group in enumerate(result.groups[:_MAX_GROUPS])
            if (index := _select_example(result, group)) is not None
        ]
        failures = [
            _Failure(
                name,
                self._cases[index],
                Verdict(program_results[name].verdicts[index]),
                program_results[name].observations[index],
            )
            for name, _, index in examples
        ]
        annotated_results = dict(program_results)
        for failure_index, observation in self._annotate_failures(failures).items():
            name, group_index, index = examples[failure_index]
            result = annotated_results[name]
            observations, groups = list(result.observations), list(result.groups)
            observations[index] = observation
            groups[group_index] = groups[group_index].with_example(index)
            annotated_results[name] = replace(result, observations=observations, groups=groups)
        return annotated_results

    def annotate_findings(self, fuzz_results: FuzzResults) -> FuzzResults:
        """Return `fuzz_results` with the failure of each finding annotated."""
        findings = list(fuzz_results.findings)
        failures = [_Failure(finding.name, finding.case, *finding.failure) for finding in findings]
        for index, observation in self._annotate_failures(failures).items():
            failure = findings[index].failure._replace(observation=observation)
            findings[index] = findings[index]._replace(failure=failure)
        return replace(fuzz_results, findings=findings)

    def _annotate_failures(self, failures: Sequence[_Failure]) -> dict[int, Observation]:
        """Return the annotated observation of each failure that has an error, by its index."""
        eligible = {
            index: failure
            for index, failure in enumerate(failures)
            if failure.name in self._entrants and _is_eligible(failure)
        }
        programs = {
            name: get_entrant_program(self._entrants[name], self._course, self._data_file_names)
            for name in dict.fromkeys(failure.name for failure in eligible.values())
        }
        paths = {name: program.get_submitted_paths() for name, program in programs.items()}
        pending = {
            index: failure
            for index, failure in eligible.items()
            if any(path.lower().endswith(_SOURCE_SUFFIXES) for path in paths[failure.name])
        }
        errors = dict(self._find_undefined_behaviour(programs, paths, pending))
        unexplained = {index: failure for index, failure in pending.items() if index not in errors}
        errors.update(self._trace_garbage_output(programs, paths, unexplained))
        return {index: _attach_error(failures[index].observation, e) for index, e in errors.items()}

    def _find_undefined_behaviour(
        self, programs: _Programs, paths: _SourcePaths, failures: Mapping[int, _Failure]
    ) -> Iterator[tuple[int, SourceError]]:
        suspects, suspect_counts = {}, Counter[str]()
        for key, rerun in self._rerun_failures("sanitizers", SANITIZER_SCRIPT, programs, failures):
            failure = failures[key]
            if error := parse_source_error(rerun.stderr, paths[failure.name]):
                yield key, error
            elif _has_sign_of_undefined_behaviour(failure, rerun):
                suspect_counts[failure.name] += 1
                if suspect_counts[failure.name] <= _MAX_VALGRIND_LAUNCHES:
                    suspects[key] = failure
        for key, rerun in self._rerun_failures("Valgrind", VALGRIND_SCRIPT, programs, suspects):
            if error := parse_source_error(rerun.stderr, paths[failures[key].name]):
                yield key, error

    def _trace_garbage_output(
        self, programs: _Programs, paths: _SourcePaths, failures: Mapping[int, _Failure]
    ) -> Iterator[tuple[int, SourceError]]:
        trap_bytes, trapped_failures = {}, {}
        for key, failure in failures.items():
            if (byte := _find_garbage_byte(failure)) is not None:
                case_input = failure.case.input
                case_input = replace(case_input, env=(*case_input.env, (TRAP_VARIABLE, str(byte))))
                trap_bytes[key] = byte
                trapped_failures[key] = failure._replace(
                    case=replace(failure.case, input=case_input)
                )
        for key, rerun in self._rerun_failures(
            "an output trap", OUTPUT_TRAP_SCRIPT, programs, trapped_failures
        ):
            error = parse_source_error(rerun.stderr, paths[failures[key].name])
            if error and "check_output" in rerun.stderr:
                hint = " (EOF as a character)" * (trap_bytes[key] == 0xFF)
                description = f"prints the unprintable byte {trap_bytes[key]:#04x}{hint}"
                yield key, error._replace(description=description)

    def _rerun_failures(
        self,
        tool_name: str,
        compiler_script: str,
        programs: _Programs,
        failures: Mapping[int, _Failure],
    ) -> Iterator[tuple[int, Observation]]:
        """Yield each key of `failures` with the observation of a build with `compiler_script`."""
        if not failures:
            return
        keys, indexes_by_name = list(failures), defaultdict[str, list[int]](list)
        for index, failure in enumerate(failures.values()):
            indexes_by_name[failure.name].append(index)
        runs = self._engine.run_selected_cases(
            f"Locating errors with {tool_name}",
            {n: self._create_debug_program(programs[n], compiler_script) for n in indexes_by_name},
            [failure.case for failure in failures.values()],
            indexes_by_name,
        )
        for name, run in runs.items():
            if problem := run.fault or (run.global_failure and run.build_log):
                _logger.info("%r: can't run with %s: %s", name, tool_name, problem)
            # Identical programs share one run, whose indexes may be another entrant's.
            observations = {failures[keys[i]].case: o for i, o in run.iter_observations()}
            for key in (keys[index] for index in indexes_by_name[name]):
                yield key, observations.get(failures[key].case, _NOT_BUILT)

    def _create_debug_program(self, program: ProgramSource, compiler_script: str) -> ProgramSource:
        limits = program.program_config.run_limits or self._engine.execution_config.run_limits
        run_limits = replace(
            limits,
            cpu_seconds=limits.cpu_seconds + _EXTRA_CPU_SECONDS,
            memory_bytes=limits.memory_bytes + _EXTRA_MEMORY_BYTES,
        )
        program_config = replace(
            program.program_config,
            compiler_script=compiler_script,
            run_limits=run_limits,
            is_at_fault=True,  # a debug build that fails is no infrastructure error
        )
        return replace(program, program_config=program_config)


def _select_example(result: ProgramResult, group: FailureGroup) -> int | None:
    """Return the index of an early case of `group` with unprintable output, or else of its first.

    Return None for a group that a mistake without undefined behaviour explains, to save a build.
    """
    is_settled = group.is_explained and OutputFormatError.OVERFLOW.value not in group.text
    indexes = group.case_indexes[:_MAX_SEARCHED_CASES]
    garbage_indexes = (
        i for i in indexes if _GARBAGE_CHARACTER.search(result.observations[i].output)
    )
    return next(garbage_indexes, None if is_settled else indexes[0])


def _is_eligible(failure: _Failure) -> bool:
    """Return whether the failure may be shown, can be repeated alone, and has no line yet."""
    return (
        failure.verdict in _ELIGIBLE_VERDICTS
        and not (failure.case.hidden or failure.case.unit_test or failure.observation.interactor)
        and not parse_stderr(failure.observation.stderr).crash.location
    )


def _has_sign_of_undefined_behaviour(failure: _Failure, rerun: Observation) -> bool:
    """Return whether the program crashed, or its two builds behave differently."""
    if failure.verdict in _CRASH_VERDICTS:
        return True
    original = failure.observation
    length = max(len(original.output), _MIN_COMPARED_LENGTH)
    return rerun.termination is not TerminationReason.NOT_BUILT and (
        rerun.output[:length].strip() != original.output.strip()
        or parse_stderr(rerun.stderr).memory_report is not None
    )


def _find_garbage_byte(failure: _Failure) -> int | None:
    """Return the first byte of the output that is not text, if the expected answer is text."""
    match = _GARBAGE_CHARACTER.search(failure.observation.output)
    if not match or _GARBAGE_CHARACTER.search(failure.case.expected or ""):
        return None
    byte = encode_output(match[0])[0]
    # The trap would stop at an earlier, valid character that contains the same byte.
    return None if byte in encode_output(match.string[: match.start()]) else byte


def _attach_error(observation: Observation, error: SourceError) -> Observation:
    details = observation.failure_details or FailureDetails()
    return observation._replace(failure_details=details._replace(source_error=error))
