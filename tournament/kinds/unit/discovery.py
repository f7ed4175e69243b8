"""Compile each suite against the first reference and run it there, to find its cases."""

import copy
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tournament.core.case import Case, Input, Status, SuiteFile
from tournament.core.entrant import Entrant
from tournament.core.errors import Fault, UsageError
from tournament.core.unit_test import PASSED, UnitSuite, UnitTest
from tournament.course.course import Course
from tournament.course.intake.suites import MAX_SUITE_BYTES
from tournament.course.programs import ProgramSource, get_entrant_program
from tournament.engine.engine import Engine
from tournament.grading.vetting.answers import get_reference_programs
from tournament.grading.vetting.patterns import matches_pattern
from tournament.grading.vetting.suites import MAX_INPUT_BYTES
from tournament.kinds.unit.delivery import DiscoveryDelivery
from tournament.kinds.unit.kind import UnitTestKind
from tournament.kinds.unit.layout import SuiteSources
from tournament.kinds.unit.protocol import (
    MAX_TESTS,
    FailureEvent,
    Transcript,
    UnitTestResult,
    format_record,
)
from tournament.kinds.unit.validity import (
    REFERENCE_TIME_SHARE,
    apply_discovery_result,
    describe_abort,
    describe_error,
)

type FileCases = list[tuple[SuiteFile, Case]]

_MIN_COMPILE_TIMEOUT_SECONDS = 30
_RANDOMNESS = re.compile(rb"random|uuid|secrets|shuffle", re.IGNORECASE)


@dataclass
class _SuiteDraft:
    """A suite whose cases are being discovered."""

    author: Entrant
    sources: SuiteSources
    test_paths: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    compiled: Transcript = field(default_factory=Transcript)
    errors: FileCases = field(default_factory=list)

    def add_error(self, path: str, line: str, reason: str) -> None:
        """Record a malformed case. An error in a helper is attached to the first test file."""
        test_files = self.sources.test_files
        file = test_files.get(path) or next(iter(test_files.values()))
        if path and path not in test_files:
            reason, line = f"in {path}, line {line}: {reason}", "1"
        line_number = max(int(line), 1) if line.isdecimal() else 1
        case = Case(file.label, line_number, status=Status.MALFORMED, reason=reason[:500])
        self.errors.append((file, case))


class SuiteDiscoverer:
    def __init__(
        self, course: Course, entrants: Sequence[Entrant], engine: Engine, self_check: bool
    ) -> None:
        assert isinstance(course.kind, UnitTestKind)
        self._kind, self._settings, self._engine = course.kind, course.settings, engine
        self._authors = [entrant for entrant in entrants if entrant.suite_files]
        self._has_reference = bool(course.settings.reference) and not self_check
        self._program = self._select_program(course, entrants, self_check)

    def _select_program(
        self, course: Course, entrants: Sequence[Entrant], self_check: bool
    ) -> ProgramSource:
        if self._has_reference:
            return next(iter(get_reference_programs(course, entrants).values()))
        for entrant in entrants:
            if entrant.program and not entrant.is_planted and (self_check or entrant.is_staff):
                return get_entrant_program(entrant, course)
        raise UsageError(
            f"{self._kind.name} tests are discovered by running them on a program: "
            + ("check your whole directory, or add --reference" if self_check else "set reference")
        )

    def discover_cases(self) -> dict[str, FileCases]:
        """Return each author's cases, including one malformed case for each file-level error."""
        bundle = self._kind.prepare_program(self._program).build_bundle()
        reference_names = {file.path.rpartition("/")[2] for file in bundle}
        drafts = [
            _SuiteDraft(
                author, SuiteSources(author.suite_files, self._kind.naming, reference_names)
            )
            for author in self._authors
        ]
        for draft in drafts:
            self._select_files(draft, {})
        cases = self._discover_drafts(drafts)
        # A launch of visible tests must hold nothing of a hidden one, so those are removed.
        hidden_cases = {d.author.name: self._mark_hidden_cases(d, cases) for d in drafts}
        split_drafts = [
            self._remove_tests(draft, hidden_cases[draft.author.name], cases[draft.author.name])
            for draft in drafts
            if 0 < len(hidden_cases[draft.author.name]) < len(cases[draft.author.name])
        ]
        for name, visible_cases in self._discover_drafts(split_drafts).items():
            cases[name] = [*visible_cases, *hidden_cases[name]]
        return cases

    def _select_files(self, draft: _SuiteDraft, edited_tests: Mapping[str, str | None]) -> None:
        """Read the files of `draft`. `edited_tests` has a source's new text, or None to omit it."""
        omitted_paths = [path for path, text in edited_tests.items() if text is None]
        draft.test_paths = [path for path in draft.sources.test_files if path not in omitted_paths]
        try:
            tests = {path: draft.sources.read_source(path) for path in draft.test_paths}
            tests |= {path: text for path, text in edited_tests.items() if text is not None}
            draft.files = draft.sources.select_files(tests, omitted_paths)
            if sum(map(len, draft.files.values())) > MAX_SUITE_BYTES:
                raise UsageError(f"a suite and its data may hold {MAX_SUITE_BYTES >> 20} MB")
        except UsageError as error:
            draft.test_paths, draft.files = [], {}
            draft.add_error("", "1", str(error))

    def _mark_hidden_cases(self, draft: _SuiteDraft, cases: Mapping[str, FileCases]) -> FileCases:
        """Return the hidden cases. Hiding one parameter of a test hides all of them."""
        patterns = self._settings.hidden if draft.author.is_staff else ()
        file_cases = cases[draft.author.name]
        hidden_locations = {
            _get_location(case)
            for file, case in file_cases
            if any(matches_pattern(file, case, pattern) for pattern in patterns)
        }
        return [
            (file, replace(case, hidden=True))
            for file, case in file_cases
            if _get_location(case) in hidden_locations
        ]

    def _remove_tests(self, draft: _SuiteDraft, hidden: FileCases, cases: FileCases) -> _SuiteDraft:
        """Return a new draft without the tests `hidden`, or files that have no other of `cases`."""
        spans = defaultdict[str, set[tuple[int, int]]](set)
        for _, case in hidden:
            if case.unit_test:
                spans[case.unit_test.path].add(case.unit_test.span)
        edited_tests: dict[str, str | None] = {
            path: self._kind.remove_definitions(draft.files[path].decode(), path_spans)
            for path, path_spans in spans.items()
        }
        hidden_locations = {_get_location(case) for _, case in hidden}
        visible_files = {file for file, c in cases if _get_location(c) not in hidden_locations}
        hidden_files = {file for file, _ in hidden} - visible_files
        edited_tests |= {p: None for p, f in draft.sources.test_files.items() if f in hidden_files}
        edited_tests |= dict.fromkeys(draft.sources.list_matching_files(self._settings.hidden))
        visible_draft = _SuiteDraft(draft.author, draft.sources)
        self._select_files(visible_draft, edited_tests)
        return visible_draft

    def _discover_drafts(self, drafts: Sequence[_SuiteDraft]) -> dict[str, FileCases]:
        for draft, transcript in zip(drafts, self._run_jobs("compile", drafts), strict=True):
            draft.compiled = transcript
            for path, line, message in transcript.list_texts("compile-error"):
                draft.add_error(path, line, f"the file does not compile: {message}")
                draft.files.pop(path, None)
            for path, line, *fields in transcript.list_texts("member-error"):
                draft.add_error(path, line, describe_error(FailureEvent(*fields)))
            draft.files |= {path.decode(): text for path, text in transcript.list_fields("source")}
            if transcript.abort:
                draft.add_error("", "1", f"compiling failed: {describe_abort(transcript)}")
                draft.files.clear()
        transcripts = self._run_jobs("discover", drafts)
        return {
            draft.author.name: self._build_cases(draft, transcript)
            for draft, transcript in zip(drafts, transcripts, strict=True)
        }

    def _run_jobs(self, command: str, drafts: Sequence[_SuiteDraft]) -> list[Transcript]:
        """Run `command` for each of `drafts` on the reference, and return the transcripts."""
        if not drafts:
            return []
        kind = copy.copy(self._kind)
        kind.delivery = delivery = DiscoveryDelivery(kind.prepare_program, kind.max_batch_size)
        delivery.isolated_authors = frozenset(
            draft.author.name
            for draft in drafts
            # Hidden tests never share a process with a student's.
            if draft.compiled.list_fields("isolate")
            or (draft.author.is_staff and self._settings.hidden)
        )
        jobs = [
            Case("", 0, input=Input(self._format_job(command, draft)), suite=draft.author.name)
            for draft in drafts
        ]
        title = "Compiling tests" if command == "compile" else "Discovering tests"
        label = "the reference" if self._has_reference else "the program"
        (run,) = self._engine.observe_programs(title, {label: self._program}, jobs, kind).values()
        if run.fault:
            raise Fault(f"{label} could not be run: {run.fault}")
        if run.global_failure:
            raise UsageError(f"{label} does not build:\n{run.build_log}")
        return delivery.transcripts

    def _format_job(self, command: str, draft: _SuiteDraft, extra_records: bytes = b"") -> bytes:
        limits = self._engine.execution_config.run_limits
        load_seconds = test_seconds = limits.cpu_seconds
        if command == "compile":
            load_seconds = max(load_seconds, _MIN_COMPILE_TIMEOUT_SECONDS)
        elif command == "discover":
            load_seconds *= 2  # time to report too many parameters as such
            if self._has_reference and not draft.author.is_staff:
                test_seconds *= REFERENCE_TIME_SHARE
        records = [
            format_record("timeouts", load_seconds, test_seconds),
            format_record("memory", limits.memory_bytes),
            format_record("trusted", int(draft.author.is_staff)),
            *(format_record("file", *item) for item in draft.files.items()),
            *(format_record("test-file", p) for p in draft.test_paths if p in draft.files),
            *(
                format_record(name, *fields)
                for name, fields in draft.compiled.events
                if name in ("code", "interface")
            ),
        ]
        return b"".join([*records, extra_records, format_record(command)])

    def _build_cases(self, draft: _SuiteDraft, transcript: Transcript) -> FileCases:
        for path, *fields in transcript.list_texts("load-error"):
            failure = FailureEvent(*fields[: len(FailureEvent._fields)] or ["absent"])
            line = failure.line if failure.path == path else "1"
            draft.add_error(path, line, f"the file can't be loaded: {describe_error(failure)}")
        if transcript.abort:
            draft.add_error("", "1", f"the suite can't be run: {describe_abort(transcript)}")
        located_cases = list(self._iter_located_cases(draft, transcript))
        # Only tests that can count are run again, so that no other one affects them.
        run_results = [
            result
            for result, case, _ in located_cases
            if case.counts
            or (case.status is Status.UNANSWERED and case.id in self._settings.rulings)
        ]
        records = [format_record("test", result.test.key) for result in run_results]
        records += [format_record("interface", *f) for f in transcript.list_fields("interface")]
        test_spans = defaultdict[str, set[tuple[int, int]]](set)
        for result, _, span in located_cases:
            test_spans[result.test.path].add(span)
        support_files = self._kind.select_published_files(draft.files, test_spans)
        suite = UnitSuite(
            draft.files,
            dict(test_spans),
            "\n".join(f"{p}\n{data.decode(errors='replace')}" for p, data in support_files.items()),
            self._format_job("run", draft, b"".join(records)),
            len(run_results),
            bool(draft.compiled.list_fields("isolate")),
            any(map(_RANDOMNESS.search, draft.files.values())),
        )
        indexes = {id(result): index for index, result in enumerate(run_results)}
        file_cases = []
        for result, case, span in located_cases:
            test, collected_path = result.test, self._get_collected_path(draft, result)
            tokens = self._kind.split_tokens(case.input.stdin.decode())
            function_name = test.definition.rpartition(".")[2]
            unit_test = UnitTest(
                suite,
                indexes.get(id(result), -1),
                test.path,
                span,
                collected_path,
                " ".join([*(token for token in tokens if token != function_name), test.parameters]),
                self._kind.language,
                self._kind.format_command(test),
            )
            file_cases.append(
                (draft.sources.test_files[collected_path], replace(case, unit_test=unit_test))
            )
        return [*draft.errors, *file_cases]

    def _iter_located_cases(
        self, draft: _SuiteDraft, transcript: Transcript
    ) -> Iterator[tuple[UnitTestResult, Case, tuple[int, int]]]:
        """Yield each test that the suite's own source defines, with its case and its offsets."""
        spans = {
            (path, name): (int(start), int(end))
            for path, name, start, end in draft.compiled.list_texts("definition")
        }
        texts = {path: draft.files[path].decode() for path, _ in spans if path in draft.files}
        is_confirmed = bool(transcript.list_fields("canary-failed"))
        source_length = 0
        for result in () if transcript.abort else transcript.results[:MAX_TESTS]:
            test = result.test
            file = draft.sources.test_files[self._get_collected_path(draft, result)]
            if not (span := spans.get((test.path, test.definition))) or test.path not in texts:
                draft.add_error("", "1", f"{test.title} is not a function of the suite's source")
                continue
            text = texts[test.path]
            # Each parameter repeats the source. `read_suite` drops the cases after this limit.
            is_dropped = source_length > MAX_INPUT_BYTES and not draft.author.is_staff
            source = "" if is_dropped else textwrap.dedent(text[slice(*span)]).strip("\n") + "\n"
            source_length += len(source)
            name = f"{self._kind.get_qualified_name(test)} {test.parameters}"
            identity = " ".join([name, *self._kind.split_tokens(source)])
            line = text.count("\n", 0, span[0]) + 1
            case = Case(file.label, line, test.title, Input(source.encode()), identity, PASSED)
            failure = result.failure or (None if is_confirmed else FailureEvent("tampered"))
            case = apply_discovery_result(
                case, failure, draft.files, self._kind, self._has_reference, draft.author.is_staff
            )
            yield result, case, span

    def _get_collected_path(self, draft: _SuiteDraft, result: UnitTestResult) -> str:
        paths = (result.test.key.partition("::")[0], result.test.path, *draft.test_paths)
        return next(path for path in paths if path in draft.sources.test_files)


def _get_location(case: Case) -> object:
    return (case.unit_test.path, case.unit_test.span) if case.unit_test else (case.file, case.line)
