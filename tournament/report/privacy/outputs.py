"""Redact and truncate programs' wrong outputs for the public site."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import zip_longest

from tournament.core.case import Case
from tournament.core.entrant import Entrant
from tournament.core.kind import Kind
from tournament.core.observation import FailureDetails, Observation
from tournament.core.safe_text import escape_unprintable
from tournament.core.unit_test import UnitFailure
from tournament.core.verdict import Verdict
from tournament.grading.judging.judge import describe_differences
from tournament.grading.results import ProgramResult, Results
from tournament.report.formatting import truncate_text
from tournament.report.privacy.scrub import Scrubber, extract_words, redact_unlisted_words
from tournament.report.privacy.source_leaks import SourceLeakDetector

_MAX_LINE_LENGTH = 40  # for kinds whose answer is one line
_MAX_TEXT_LENGTH, _MAX_LINES = 1200, 24  # for kinds with free-text answers
_CONTEXT_LINES, _VISIBLE_LINES = 3, 10  # context before the first difference; lines in view
# Characters per program, so that huge outputs increase neither page size nor generation time.
_OUTPUT_BUDGET = 100_000
_MIN_OUTPUT_COST = 400
_UNIT_TEST_VALUE_WORDS = {"true", "false", "none", "null", "no", "exception"}
_NUMBER = re.compile(r"[-+]?[0-9.]{0,20}")


@dataclass(frozen=True)
class DisplayedOutput:
    """What a page displays of a program's output on one failed case."""

    text: str = ""
    difference: tuple[str, ...] = ()
    withheld_reason: str = ""  # the reason that `text` is empty
    termination: str = ""  # describes an abnormal termination
    is_correct: bool = False  # the output is correct, so only the termination failed the case
    # If a long output first differs far from its start, both texts begin just before that line.
    skipped_line_count: int = 0
    expected: str = ""  # the expected output after the skipped lines


_WITHHELD_SOURCE = DisplayedOutput(withheld_reason="not shown: it quotes the program's source")
_WITHHELD_OVER_BUDGET = DisplayedOutput(
    withheld_reason="not shown here: your instructor has it in failures.csv"
)
_WITHHELD_PERSONAL = DisplayedOutput(withheld_reason="not shown: this case holds personal details")


def get_case_text(case: Case) -> str:
    """Return all the text that publishing `case` reveals: inputs, files and expected output."""
    case_input = case.input
    files = (
        name.encode(errors="replace") + b"\n" + data
        for name, data in (*case_input.files, *case.expected_files)
    )
    texts = (part.decode(errors="replace") for part in (case_input.stdin, *files))
    support_texts = [case.unit_test.suite.support_text] if case.unit_test else []
    return "\n".join([*texts, *case_input.args, case.expected or "", *support_texts])


def build_output_comparison(
    kind: Kind, case: Case, verdict: Verdict, observation: Observation
) -> DisplayedOutput:
    """Return an excerpt of the output around its first difference from `case.expected`."""
    output = observation.output
    if case.unit_test:
        return _build_unit_test_comparison(UnitFailure.parse_output(output))
    has_answer = bool(output) or verdict is Verdict.WRONG
    lines = describe_differences(kind, case, observation) if has_answer else []
    difference = tuple(escape_unprintable(truncate_text(line, 300)) for line in lines[:_MAX_LINES])
    if output and verdict is not Verdict.WRONG and kind.accepts(case.expected or "", output):
        return DisplayedOutput(_format_excerpt(output), difference, is_correct=True)
    expected_lines, actual_lines = (
        kind.shown_answer(case.expected or "").split("\n"),
        output.split("\n"),
    )
    pairs = enumerate(zip_longest(expected_lines, actual_lines, fillvalue=""))
    first_difference_index = next(
        (
            index
            for index, (expected_line, actual_line) in pairs
            if expected_line.split() != actual_line.split()
        ),
        0,
    )
    if (
        first_difference_index < _VISIBLE_LINES
        and sum(map(len, actual_lines[:first_difference_index])) < _MAX_TEXT_LENGTH // 2
    ):
        return DisplayedOutput(_format_excerpt(output), difference)
    skipped_line_count = max(first_difference_index - _CONTEXT_LINES, 0)
    expected_excerpt, actual_excerpt = (
        _format_excerpt("\n".join(side[skipped_line_count:]))
        for side in (expected_lines, actual_lines)
    )
    return DisplayedOutput(
        actual_excerpt, difference, skipped_line_count=skipped_line_count, expected=expected_excerpt
    )


def _build_unit_test_comparison(failure: UnitFailure) -> DisplayedOutput:
    summary, assertion, expected, actual = map(_format_excerpt, failure)
    difference = (f"It {summary}.", assertion) if summary else ()
    return DisplayedOutput(actual, tuple(filter(None, difference)), expected=expected)


def with_termination(displayed: DisplayedOutput, observation: Observation) -> DisplayedOutput:
    """Return `displayed`, with a description of the termination if that was abnormal."""
    return displayed if observation.ok else replace(displayed, termination=observation.describe())


def _format_excerpt(text: str) -> str:
    return escape_unprintable(truncate_text(text, _MAX_TEXT_LENGTH, _MAX_LINES))


class OutputRedactor:
    """Removes source code and personal data from outputs, and limits their total size."""

    def __init__(
        self, results: Results, scrubber: Scrubber, anonymous: bool, personal_indexes: set[int]
    ) -> None:
        self._results = results
        self._scrubber = scrubber
        self._anonymous = anonymous
        self._personal_indexes = personal_indexes
        self._get_case_text = cache(lambda index: get_case_text(results.cases[index]))
        self._get_case_words = cache(lambda index: set(extract_words(self._get_case_text(index))))
        answers = (case.expected or "" for case in results.cases if not case.hidden)
        self._answers = set() if results.kind.free_text else set(answers)
        self._answer_words = set(extract_words(" ".join(self._answers)))

    def redact_outputs(
        self, entrant: Entrant, failed_indexes: Sequence[int]
    ) -> tuple[list[DisplayedOutput], list[int]]:
        """Return the distinct redacted outputs, and an index into them for each failed case."""
        program_result = self._results.program_results[entrant.name]
        redact = self._redact_texts if self._results.kind.free_text else self._redact_lines
        outputs = redact(program_result, failed_indexes, SourceLeakDetector(entrant))
        index_by_output: dict[DisplayedOutput, int] = {}
        output_indexes = []
        for index, displayed in zip(failed_indexes, outputs, strict=True):
            displayed = with_termination(displayed, program_result.observations[index])
            output_indexes.append(index_by_output.setdefault(displayed, len(index_by_output)))
        return list(index_by_output), output_indexes

    def _redact_lines(
        self,
        program_result: ProgramResult,
        failed_indexes: Sequence[int],
        leak_detector: SourceLeakDetector,
    ) -> Iterator[DisplayedOutput]:
        redact_line = cache(lambda prefix: self._redact_line(prefix, leak_detector))
        # Take far more than is displayed, so that an address is not truncated before it is matched.
        return (
            redact_line(program_result.observations[index].output[: 8 * _MAX_LINE_LENGTH])
            for index in failed_indexes
        )

    def _redact_line(self, output: str, leak_detector: SourceLeakDetector) -> DisplayedOutput:
        text = output.strip()
        if text in self._answers or _NUMBER.fullmatch(text):
            return DisplayedOutput(self._scrubber.scrub_output(text))
        if leak_detector.contains_source(text, ""):
            return _WITHHELD_SOURCE
        text = self._scrubber.scrub_prose(text)
        if self._anonymous:
            text = redact_unlisted_words(text, self._answer_words)
        return DisplayedOutput(
            escape_unprintable(truncate_text(text, _MAX_LINE_LENGTH, max_lines=1))
        )

    def _redact_texts(
        self,
        program_result: ProgramResult,
        failed_indexes: Sequence[int],
        leak_detector: SourceLeakDetector,
    ) -> list[DisplayedOutput]:
        """Return the redacted output of each failed case, within the program's size budget."""
        # The author sees each group's first case first, so those cases have priority.
        priority_indexes = {group.case_indexes[0] for group in program_result.groups}
        displayed_by_index: dict[int, DisplayedOutput] = {}
        remaining_budget = _OUTPUT_BUDGET
        for index in sorted(failed_indexes, key=lambda index: index not in priority_indexes):
            observation = program_result.observations[index]
            output, verdict = observation.output, Verdict(program_result.verdicts[index])
            if index in self._personal_indexes:
                displayed_by_index[index] = _WITHHELD_PERSONAL
            elif not output and verdict is not Verdict.WRONG:
                displayed_by_index[index] = DisplayedOutput()
            elif remaining_budget <= 0:
                displayed_by_index[index] = _WITHHELD_OVER_BUDGET
            else:
                displayed = displayed_by_index[index] = self._redact_text(
                    index, verdict, observation, leak_detector
                )
                size = (
                    len(displayed.text)
                    + len(displayed.expected)
                    + sum(map(len, displayed.difference))
                )
                remaining_budget -= max(
                    _MIN_OUTPUT_COST, size, (len(output) + len(self._get_case_text(index))) // 8
                )
        return [displayed_by_index[index] for index in failed_indexes]

    def _redact_text(
        self,
        index: int,
        verdict: Verdict,
        observation: Observation,
        leak_detector: SourceLeakDetector,
    ) -> DisplayedOutput:
        """Return the redacted output of case `index`, and its difference from the answer."""
        case, public_text = self._results.cases[index], self._get_case_text(index)
        if case.unit_test:
            return self._redact_unit_test_failure(index, observation, leak_detector)
        if leak_detector.contains_source(observation.output, public_text):
            return _WITHHELD_SOURCE
        text = self._scrubber.scrub_output(observation.output, public_text)
        if self._anonymous:
            text = redact_unlisted_words(text, self._get_case_words(index))
        lines = observation.failure_details.differences if observation.failure_details else None
        if lines is not None:
            may_quote_files = bool(case.expected_files) and (
                self._anonymous or leak_detector.contains_source("\n".join(lines), public_text)
            )
            if text == observation.output and not may_quote_files:
                lines = tuple(self._scrubber.scrub_output(line, public_text) for line in lines)
            else:
                # These lines quote fragments, which no pattern would match. So recompute the
                # difference from the scrubbed output, unless that would require the checker.
                lines = () if self._results.settings.checker else None
                case = replace(case, expected_files=())
        observation = observation._replace(output=text, failure_details=FailureDetails(lines))
        return build_output_comparison(self._results.kind, case, verdict, observation)

    def _redact_unit_test_failure(
        self, index: int, observation: Observation, leak_detector: SourceLeakDetector
    ) -> DisplayedOutput:
        """Return the failure of case `index`. Only its values come from the program."""
        failure, public_text = (
            UnitFailure.parse_output(observation.output),
            self._get_case_text(index),
        )
        values = [failure.expected, failure.actual]
        if leak_detector.contains_source("\n".join(values).replace("\\n", "\n"), public_text):
            return _WITHHELD_SOURCE
        values = [self._scrubber.scrub_output(value, public_text) for value in values]
        if self._anonymous:
            allowed_words = self._get_case_words(index) | _UNIT_TEST_VALUE_WORDS
            values = [redact_unlisted_words(value, allowed_words) for value in values]
        summary = self._scrubber.scrub_prose(failure.summary)
        assertion = self._scrubber.scrub_prose(failure.assertion)
        return _build_unit_test_comparison(UnitFailure(summary, assertion, *values))
