"""What `tournament check` shows."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text

from tournament.core.case import Case, Status
from tournament.core.entrant import ENTRY_POINT
from tournament.core.kind import Kind, TypicalBug
from tournament.core.text import decode_output
from tournament.core.verdict import Verdict
from tournament.engine.delivery import get_delivery_strategy
from tournament.grading.check.submission_check import CaseSetResult, SubmissionCheckResult
from tournament.grading.results import FailureGroup
from tournament.grading.review.items import format_disputed_answers
from tournament.report.feedback.failure_text import (
    NEWLINE_ADDED_MESSAGE,
    describe_group,
    format_failure,
    format_labelled_text,
    prefix_lines,
    truncate_middle,
)
from tournament.report.formatting import format_count
from tournament.report.terminal.summary import to_plain_text

_MAX_GROUPS = 5
_MAX_EXAMPLES = 3  # per group without a known cause
_MAX_LISTED_CASES = 10  # cases listed after a group's examples
_LOG_END_LENGTH = 800  # characters from each end
_INDENT = " " * 7
_MISSING_SETTING_MESSAGES = {
    "validator": "The course's validator is not here, so it may yet reject some of your cases.",
    "checker": (
        "The course's checker is not here, so outputs were compared with your own answers. "
        "It may accept others, and reject yours."
    ),
    "provide": (
        "The files that the course provides are not here, so only your own were used. "
        "In the tournament, the course's replace those of the same names."
    ),
    "reference": (
        "The course's reference is not here, so your tests were trusted. In the tournament, it "
        "decides what is right."
    ),
    "planted": "The course's planted programs are not here, so your tests were not rated on them.",
}


def format_check_report(
    checkup: SubmissionCheckResult, kind: Kind, missing_settings: Sequence[str] = ()
) -> Iterator[Text]:
    """Yield the lines of the report. `missing_settings` name directories the student lacks."""
    if checkup.scored_count:  # first, so that the failures stay on screen
        yield from _format_bug_coverage(checkup.typical_bugs, "typical bugs")
        yield from _format_bug_coverage(checkup.planted_bugs, "planted bugs")
    yield from (to_plain_text(problem, "yellow") for problem in checkup.entrant.problems)
    yield to_plain_text("Your tests", "bold")
    yield from _format_suite_section(checkup, kind)
    if checkup.case_set_results or checkup.lacks_program:
        yield to_plain_text("\nYour program", "bold")
    if checkup.lacks_program:
        yield _format_status_line(
            False, f"there is no {ENTRY_POINT}, no Makefile and no source file to start"
        )
    for trial in checkup.case_set_results:
        yield from _format_trial(trial, kind)
    remarks = (
        remark
        for trial in checkup.case_set_results
        for remark in (*trial.program_result.notes, *trial.program_result.advice)
    )
    yield from (to_plain_text(f"  {remark}", "yellow") for remark in dict.fromkeys(remarks))
    yield from (
        to_plain_text(_MISSING_SETTING_MESSAGES[setting], "yellow") for setting in missing_settings
    )
    if checkup.is_ready:
        yield to_plain_text("\nReady to hand in.", "bold green")
    else:
        yield to_plain_text("\nNot ready to hand in.", "bold red")


def _format_bug_coverage(bugs: Sequence[TypicalBug], label: str) -> Iterator[Text]:
    """Yield how many of `bugs` the student's tests catch, and a line for each one they miss."""
    if not bugs:
        return
    missed_bugs = [bug for bug in bugs if not bug.caught]
    yield to_plain_text(
        f"Your tests would catch {len(bugs) - len(missed_bugs)} of {len(bugs)} {label}", "bold"
    )
    for bug in missed_bugs:
        if bug.description:
            hint = f"\n    {bug.hint}" if bug.hint else ""
            yield to_plain_text(f"  - Missed: a program that {bug.description}.{hint}", "dim")
    yield to_plain_text("")


def _format_status_line(is_ok: bool, message: str) -> Text:
    return to_plain_text(
        "  ok   " if is_ok else "  FAIL ", "green" if is_ok else "bold red"
    ) + to_plain_text(message)


def format_case_location(case: Case) -> str:
    title = f" ({case.title})" if case.title else ""
    return f"{case.file}:{case.line}: case {case.number}{title}"


def describe_invalid_case(case: Case, kind: Kind) -> str:
    if not case.counts:
        return f"{format_case_location(case)} is {case.status}: {case.reason}"
    claimed, expected = format_disputed_answers(kind, case)
    detail = f"you say {claimed}, and the right answer is {expected}"
    return f"{format_case_location(case)} is disputed: {detail}"


def describe_case_count(checkup: SubmissionCheckResult) -> str:
    return (
        f"{checkup.scored_count} of {len(checkup.cases)} cases count; you need {checkup.min_cases}"
    )


def _format_suite_section(checkup: SubmissionCheckResult, kind: Kind) -> Iterator[Text]:
    for case in checkup.invalid_cases:
        yield _format_status_line(False, describe_invalid_case(case, kind))
    unscored_cases = [
        case for case in checkup.cases if case.status in (Status.COPIED, Status.SURPLUS)
    ]
    for case in unscored_cases[:_MAX_LISTED_CASES]:
        yield to_plain_text(
            f"  note {format_case_location(case)} earns nothing: {case.reason}", "yellow"
        )
    if omitted_count := len(unscored_cases[_MAX_LISTED_CASES:]):
        yield to_plain_text(
            f"  note nor do {omitted_count:,} more copies or surplus cases", "yellow"
        )
    for case in checkup.cases:
        if case.status in (Status.COPIED, Status.SURPLUS):
            continue
        if case.doubt and case.counts and case.doubt not in checkup.suite_errors:
            yield to_plain_text(f"  note {format_case_location(case)}: {case.doubt}", "yellow")
        elif case.newline_added:
            yield to_plain_text(
                f"  note {format_case_location(case)}: {NEWLINE_ADDED_MESSAGE}", "yellow"
            )
    yield from (_format_status_line(False, mistake) for mistake in checkup.suite_errors)
    if checkup.marked_case_count:
        yield to_plain_text(
            f"  note {format_count(checkup.marked_case_count, 'case')} came from the site's "
            "downloads, and count only for their author; pass --name to check that",
            "yellow",
        )
    yield _format_status_line(
        checkup.scored_count >= checkup.min_cases
        and bool(checkup.scored_count or checkup.case_set_results),
        describe_case_count(checkup),
    )


def _format_trial(trial: CaseSetResult, kind: Kind) -> Iterator[Text]:
    program_result = trial.program_result
    if program_result.fault:
        yield _format_status_line(False, f"it could not be run: {program_result.fault}")
        return
    if trial.cases:
        pass_count = int((program_result.verdicts == Verdict.PASS).sum())
        nondeterminism_note = (
            ", but its output varies from launch to launch" * program_result.is_nondeterministic
        )
        yield _format_status_line(
            trial.has_passed,
            f"{trial.title}: {pass_count} of {len(trial.cases)} right{nondeterminism_note}",
        )
    else:
        advice = "add a test with its expected output, such as one of the course's examples"
        yield _format_status_line(
            False, f"it was run on no case, so it may not work at all: {advice}"
        )
    if program_result.global_failure and program_result.build_log.strip():
        yield _indent_lines(
            prefix_lines(truncate_middle(program_result.build_log.strip("\n"), _LOG_END_LENGTH))
        )
    groups = program_result.groups[: 1 if trial.is_rearranged else _MAX_GROUPS]
    for group in groups:
        yield from _format_failure_group(trial, group, kind)
    if groups and trial.is_rearranged:
        input_suffix = trial.cases[groups[0].case_indexes[0]].input.stdin.decode()[-60:]
        yield to_plain_text(f"{_INDENT}The input ends in {input_suffix!r}.")
        yield to_plain_text(
            f"{_INDENT}The assignment says that whitespace carries no meaning. A tournament sends "
            "only the usual layout, so this costs no points there.",
            "yellow",
        )
    elif omitted_count := sum(
        len(group.case_indexes) for group in program_result.groups[len(groups) :]
    ):
        yield to_plain_text(f"{_INDENT}and {format_count(omitted_count, 'other failure')}")


def _format_failure_group(trial: CaseSetResult, group: FailureGroup, kind: Kind) -> Iterator[Text]:
    program_result = trial.program_result
    if program_result.verdicts[group.case_indexes[0]] == Verdict.NOT_BUILT:
        return
    if not trial.is_rearranged:
        yield to_plain_text(f"{_INDENT}{describe_group(group)}", "yellow")
    example_indexes = group.case_indexes[
        : 1 if group.is_cause or trial.is_rearranged else _MAX_EXAMPLES
    ]
    for index in example_indexes:
        case, verdict = trial.cases[index], Verdict(program_result.verdicts[index])
        has_extra_output = (
            verdict is Verdict.BAD_OUTPUT and get_delivery_strategy(kind).has_one_line_answers
        )
        advice = ": one line is expected (debug to stderr instead)" * has_extra_output
        yield to_plain_text(f"{_INDENT}{format_case_location(case)}: {verdict.label}{advice}")
        yield _indent_lines(format_failure(kind, case, verdict, program_result.observations[index]))
        if shrunk := trial.shrunk_cases.get(index):
            yield to_plain_text(f"{_INDENT}It fails on this smaller input too:")
            input_lines = format_labelled_text("input", decode_output(shrunk.case.input.stdin))
            yield _indent_lines([*input_lines, *format_failure(kind, *shrunk)])
    if remaining_indexes := group.case_indexes[len(example_indexes) :]:
        case_numbers = ", ".join(
            str(trial.cases[index].number) for index in remaining_indexes[:_MAX_LISTED_CASES]
        )
        yield to_plain_text(
            f"{_INDENT}Also case "
            f"{case_numbers}{', ...' * (len(remaining_indexes) > _MAX_LISTED_CASES)}"
        )


def _indent_lines(lines: Iterable[str]) -> Text:
    return to_plain_text(textwrap.indent("\n".join(lines), _INDENT), "dim")
