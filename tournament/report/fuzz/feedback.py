"""The section of a feedback file that shows the entrant's findings."""

from collections.abc import Iterator, Sequence

from tournament.grading.fuzzing.results import Finding
from tournament.grading.results import Results
from tournament.report.feedback.failure_text import format_failure
from tournament.report.feedback.replay import ReplayCommandBuilder, format_escaped_inputs


def get_visible_findings(results: Results, name: str) -> list[Finding]:
    """Return the findings of the entrant `name`, except those that derive from a hidden case."""
    if not results.fuzz or results.settings.reveal == "counts":
        return []
    return [f for f in results.fuzz.findings if f.name == name and not f.case.hidden]


def format_findings(
    results: Results, findings: Sequence[Finding], replay: ReplayCommandBuilder
) -> Iterator[str]:
    yield "Your program fails these generated inputs. They don't affect your points."
    if results.fuzz and not results.fuzz.is_validated:
        yield "They are unvalidated: ignore one that the assignment doesn't allow."
    for _, case, (verdict, observation), _ in findings:
        yield f"\n* generated case {case.number}: {verdict.label}"
        yield from format_failure(results.kind, case, verdict, observation)
        if not results.kind.is_interactive:
            yield from format_escaped_inputs(case.input)
            yield "  replay:"
            yield replay.build_command(case.input)
