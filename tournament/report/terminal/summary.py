"""What `tournament run` shows. Students' text is wrapped in Text, so it is never markup."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from tournament.core.case import Status
from tournament.core.entrant import Entrant
from tournament.core.safe_text import escape_unprintable
from tournament.course.intake.entrants import Submissions
from tournament.grading.results import Results
from tournament.grading.scoring.grades import get_graded_column
from tournament.grading.scoring.rows import StandingsRow, to_standings_rows
from tournament.grading.scoring.standings import (
    StandingsColumn,
    get_display_columns,
    has_only_staff_cases,
)
from tournament.report.formatting import format_count, format_number
from tournament.report.staff import common_failures

_MAX_LISTED_FILES = 3
_MAX_ROWS, _LEADER_COUNT = 30, 15  # a larger class's standings show only the leaders
_MAX_LISTED_NAMES = 5
_MAX_WARNINGS = 8
_MAX_REASONS = 4
_MAX_BUGS = 3


def to_plain_text(content: object, style: str = "") -> Text:
    """Return `content` as a `Text` with control characters escaped and no markup parsing."""
    return Text(escape_unprintable(str(content)), style=style, overflow="fold")


def _create_table(*headings: str, numeric_headings: tuple[str, ...] = ()) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        table.add_column(heading, justify="right" if heading in numeric_headings else "left")
    return table


def format_class_summary(submissions: Submissions) -> RenderableType:
    """Return the table of entrants and the intake problems, as `--dry-run` shows them."""
    table = _create_table("Entrant", "Role", "Program", "Tests")
    for entrant in submissions.entrants:
        labels = [file.label for file in entrant.suite_files]
        tests = ", ".join(labels) if len(labels) <= _MAX_LISTED_FILES else f"{len(labels)} files"
        program = "yes" if entrant.program else "none"
        table.add_row(
            to_plain_text(entrant.name),
            _format_role(entrant),
            program,
            to_plain_text(tests or "none"),
        )
    problems = (
        f"{entrant.name}: {problem}"
        for entrant in submissions.entrants
        for problem in entrant.problems
    )
    return Group(
        table,
        *map(to_plain_text, _format_inferred_commands(submissions.entrants)),
        *(to_plain_text(line, "yellow") for line in (*problems, *submissions.warnings)),
    )


def _format_inferred_commands(entrants: Sequence[Entrant]) -> Iterator[str]:
    """Yield each distinct pair of inferred commands, under the names of its entrants."""
    names_by_commands = defaultdict(list)
    for entrant in entrants:
        if entrant.inferred_commands:
            names_by_commands[entrant.inferred_commands].append(entrant.name)
    for commands, names in names_by_commands.items():
        yield f"{', '.join(names)}:"
        yield from commands.format_lines()


def _format_role(entrant: Entrant) -> str:
    if entrant.is_staff:
        return "planted" if entrant.is_planted else "staff"
    return (
        "student, absent"
        if entrant.is_absent
        else "student, late"
        if entrant.is_late
        else "student"
    )


def _format_submission_problems(results: Results) -> list[Text]:
    """Return a line for each distinct submission problem, naming the entrants that have it."""
    names_by_problem = defaultdict(list)
    for entrant in results.entrants:
        for problem in entrant.problems:
            names_by_problem[problem].append(entrant.name)
    return [
        to_plain_text(f"{_format_name_list(entrant_names)}: {problem}", "yellow")
        for problem, entrant_names in names_by_problem.items()
    ]


def format_run_summary(results: Results, output_directory: Path, anonymous: bool) -> RenderableType:
    """Return a summary of about one screen, for any class size. The staff page has the details."""
    totals = (
        f"{format_count(len(results.program_results), 'program')}, "
        f"{format_count(len(results.cases), 'counting case')}, launches: {results.launches:,}."
    )
    site_label = "Leaderboard, under aliases" if anonymous else "Leaderboard"
    return Group(
        to_plain_text(results.settings.title, "bold"),
        _build_standings_table(results),
        to_plain_text(totals),
        *_limit_lines(
            _MAX_WARNINGS,
            [to_plain_text(warning, "yellow") for warning in results.warnings],
            "warning",
        ),
        *_limit_lines(_MAX_WARNINGS, _format_submission_problems(results), "problem"),
        *_format_program_notes(results),
        *_format_case_notes(results, output_directory),
        *_format_infrastructure_errors(results),
        to_plain_text(f"For staff only: {output_directory / 'staff' / 'index.html'}", "bold"),
        to_plain_text(f"{site_label}: {output_directory / 'site' / 'index.html'}", "bold"),
    )


def _build_standings_table(results: Results) -> Table:
    columns = list(get_display_columns(results.standings))
    scoring = results.settings.scoring
    if (
        results.settings.adjustments
        or scoring.regression_weight
        or scoring.out_of is not None
        or scoring.late_penalty
        or scoring.short_suite_penalty
    ):
        columns.append(StandingsColumn("grade", "Grade", applies_to_staff=False))
    headings = [column.heading for column in columns]
    is_ranked = not has_only_staff_cases(results.standings)
    table = _create_table(
        "Rank" if is_ranked else "", "Entrant", *headings, numeric_headings=("Rank", *headings)
    )
    rows = to_standings_rows(results.standings)
    students = [row for row in rows if not row["staff"]]
    visible_rows = students if len(students) <= _MAX_ROWS else students[:_LEADER_COUNT]
    for row in visible_rows:
        cells = (_format_cell(row, column) for column in columns)
        table.add_row(str(row["rank"]) if is_ranked else "", to_plain_text(row["name"]), *cells)
    if omitted_count := len(students) - len(visible_rows):
        table.add_row("", f"and {omitted_count:,} more, in scores.csv", style="dim")
    for row in rows:
        if row["staff"] and is_ranked and row["has_program"] and not row["planted"]:
            cells = (_format_cell(row, column) for column in columns)
            table.add_row("staff", to_plain_text(row["name"]), *cells, style="dim")
    return table


def _format_cell(row: StandingsRow, column: StandingsColumn) -> str:
    if (row["staff"] and not column.applies_to_staff) or row[column.name] is None:
        return ""
    return " / ".join(
        format_number(row[name]) for name in (column.name, column.maximum_column) if name
    )


def _format_program_notes(results: Results) -> Iterator[Text]:
    failure_messages = [
        to_plain_text(
            f"{_format_name_list(names)} {'FAIL' if names[1:] else 'FAILS'} EVERY CASE: {reason}.",
            "bold red",
        )
        for reason, names in common_failures.group_programs_failing_all_cases(results).items()
    ]
    yield from _limit_lines(_MAX_REASONS, failure_messages, "reason")
    if names := [
        name
        for name, program_result in results.program_results.items()
        if program_result.is_order_dependent
    ]:
        yield to_plain_text(
            f"Order-dependent or slow, so judged suite by suite: {_format_name_list(names)}.",
            "yellow",
        )
    bugs = [
        bug
        for bug in common_failures.find_common_bugs(results)
        if bug.largest_group.is_cause and bug.groups[1:]
    ]
    for bug in bugs[:_MAX_BUGS]:
        yield to_plain_text(f"A bug of {len(bug.groups):,} students: {bug.largest_group.text}")


def _format_case_notes(results: Results, output_directory: Path) -> Iterator[Text]:
    if get_graded_column(results.settings.scoring) == "total" and has_only_staff_cases(
        results.standings
    ):
        advice = 'To export staff tests passed, set grade = "staff_passed" under [scoring].'
        yield to_plain_text(f"No student's case counts, so every total is 0. {advice}", "yellow")
    if not results.program_results or not results.cases:
        problem = "No case counts" if results.program_results else "Nobody has a program"
        has_parsed_cases = results.program_results and any(results.suites.values())
        advice = (
            f"{output_directory / 'cases.csv'} says why" if has_parsed_cases else "Try --dry-run"
        )
        yield to_plain_text(f"{problem}, so nobody can earn a point. {advice}.", "bold red")
    status_counts = Counter(case.status for cases in results.suites.values() for case in cases)
    del status_counts[Status.COUNTS]
    if status_counts:
        yield to_plain_text(
            f"Cases that don't count: {_format_counts(status_counts)}. Feedback files say why."
        )
    if topic_counts := Counter(review_item.topic for review_item in results.review_items):
        yield to_plain_text(
            f"To review, on the staff's page or in {output_directory / 'review.csv'}: "
            f"{_format_counts(topic_counts)}."
        )


def _format_infrastructure_errors(results: Results) -> Iterator[Text]:
    """Yield every infrastructure error, since each leaves some entrant without a grade."""
    for fault, names in common_failures.group_unjudged_programs(results).items():
        yield to_plain_text(f"{_format_name_list(names)} could not be judged: {fault}", "bold red")
    if not results.complete:
        yield to_plain_text(
            "THE STANDINGS ARE INCOMPLETE: unjudged entrants have no grade, and the other grades "
            "are provisional. Fix that and run again.",
            "bold red",
        )


def _limit_lines(max_count: int, lines: Sequence[Text], noun: str) -> Iterator[Text]:
    """Yield the first `max_count` of `lines`, then a line that counts the omitted ones."""
    yield from lines[:max_count]
    if omitted_count := len(lines[max_count:]):
        yield to_plain_text(
            f"The staff's page has {format_count(omitted_count, f'more {noun}')}.", "yellow"
        )


def _format_name_list(names: Sequence[str]) -> str:
    omitted_count = len(names[_MAX_LISTED_NAMES:])
    return ", ".join(names[:_MAX_LISTED_NAMES]) + (
        f" and {omitted_count:,} more" if omitted_count else ""
    )


def _format_counts(counts: Counter[Status] | Counter[str]) -> str:
    return ", ".join(f"{amount} {label}" for label, amount in counts.most_common())
