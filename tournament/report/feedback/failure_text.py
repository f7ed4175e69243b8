"""Failures in plain text, as feedback and `tournament check` show them."""

from collections.abc import Iterator

from tournament.core.case import Case
from tournament.core.kind import Kind
from tournament.core.observation import Observation
from tournament.core.stderr.parser import parse_stderr
from tournament.core.text import decode_output
from tournament.core.unit_test import UnitFailure
from tournament.core.verdict import Verdict
from tournament.grading.judging.judge import describe_differences
from tournament.grading.results import FailureGroup
from tournament.report.formatting import format_count, truncate_text

NEWLINE_ADDED_MESSAGE = "its input lacked a final newline, so one was added"
_VERDICTS_WITH_POSSIBLE_ANSWER = (Verdict.CRASH, Verdict.MEMORY_ERROR)


def describe_group(group: FailureGroup) -> str:
    location = f", at {group.private_detail}" if group.private_detail else ""
    return f"{group.text} ({format_count(len(group.case_indexes), 'failure')}{location})"


def format_failure(
    kind: Kind, case: Case, verdict: Verdict, observation: Observation
) -> Iterator[str]:
    """Yield the lines that describe one failure: both outputs, their difference and stderr."""
    if case.unit_test:
        yield from _format_unit_test_failure(case, observation)
        return
    expected, output = case.expected or "", observation.output
    if kind.is_interactive:
        yield from format_labelled_text("the validator's input", decode_output(case.input.stdin))
        yield from format_labelled_text("transcript", output)
    else:
        yield from format_labelled_text("expected", kind.shown_answer(expected))
        if output or verdict is Verdict.WRONG:
            yield from format_labelled_text("got", output)
    has_answer = verdict is Verdict.WRONG or (verdict in _VERDICTS_WITH_POSSIBLE_ANSWER and output)
    if has_answer and (lines := describe_differences(kind, case, observation)):
        yield from format_labelled_text("difference", "\n".join(lines))
    if lines := kind.explain(case):
        yield from format_labelled_text("why", "\n".join(lines))
    if not observation.ok or verdict is not Verdict.WRONG:
        yield from format_labelled_text("ending", observation.describe())
    if error := observation.source_error:
        lines = [f"in a debug build, it {error.description}", *error.locations]
        yield from format_labelled_text("source line", "\n".join(lines))
    if report := parse_stderr(observation.stderr, case).memory_report:
        yield from format_labelled_text(
            "memory error", "\n".join([report.headline, *report.stack]), show_all=True
        )
    elif observation.stderr:
        yield from format_labelled_text(
            "stderr", truncate_middle(observation.stderr, 1000), show_all=True
        )


def _format_unit_test_failure(case: Case, observation: Observation) -> Iterator[str]:
    failure = UnitFailure.parse_output(observation.output)
    message, _, frames = observation.stderr.partition("\n")
    fields = {
        "test": case.input.stdin.decode(),
        "your program": failure.summary or f"was {observation.describe()}",
        "at": failure.assertion,
        "expected": failure.expected,
        "actual": failure.actual,
        "message": message,
        "your frames": frames,
    }
    for label, text in fields.items():
        yield from format_labelled_text(label, text, show_all=label == "test") if text else ()


def format_labelled_text(label: str, text: str, show_all: bool = False) -> list[str]:
    """Return `text` as indented lines under `label`, truncated unless `show_all` is true."""
    text = (text if show_all else truncate_text(text, 2000, max_lines=30)).removesuffix("\n")
    if "\n" in text:
        return [f"  {label}:", *prefix_lines(text)]
    return [f"  {label}: {text or '(nothing)'}"]


def prefix_lines(text: str) -> list[str]:
    """Return the lines of `text` prefixed with "|", so they can't be mistaken for commands."""
    return [f"  | {line}" for line in text.removesuffix("\n").split("\n")]


def truncate_middle(text: str, end_length: int) -> str:
    """Return `text` with all but its first and last `end_length` characters omitted.

    Both ends matter: a compiler's first error and a traceback's last line are the most useful.
    """
    if len(text) <= 2 * end_length:
        return text
    return (
        f"{text[:end_length]}\n[{format_count(len(text) - 2 * end_length, 'character')} left "
        f"out]\n{text[-end_length:]}"
    )
