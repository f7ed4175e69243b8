"""A private feedback file for each entrant: its failures, and commands that reproduce them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from tournament.core.case import Case, Input
from tournament.core.entrant import Entrant, RoundChanges
from tournament.core.filenames import make_readable_filenames
from tournament.core.safe_text import escape_unprintable
from tournament.core.verdict import Verdict
from tournament.grading.diagnosis.groups import get_visible_failure_indexes
from tournament.grading.results import FailureGroup, ProgramResult, Results
from tournament.grading.review.items import format_disputed_answers
from tournament.grading.scoring.rows import StandingsRow, to_standings_rows
from tournament.grading.scoring.standings import has_only_staff_cases
from tournament.report.feedback.failure_text import (
    NEWLINE_ADDED_MESSAGE,
    describe_group,
    format_failure,
    prefix_lines,
    truncate_middle,
)
from tournament.report.feedback.replay import (
    ReplayCommandBuilder,
    build_replay_config,
    format_escaped_inputs,
)
from tournament.report.formatting import (
    STATUS_DESCRIPTIONS,
    describe_scoring,
    format_count,
    format_grade_lines,
    format_score_lines,
    truncate_text,
)
from tournament.report.fuzz.feedback import format_findings, get_visible_findings
from tournament.report.privacy.public import build_personal_data_detector
from tournament.report.privacy.scrub import Scrubber

MAX_GROUPS = 20
MAX_EXAMPLES = 5  # per group without a known cause; other groups get one example
MAX_LISTED_CASES = 10  # cases listed by name after a group's examples
MAX_CASE_REMARKS = 200


def write_feedback_files(
    directory: Path, results: Results, aliases: Mapping[str, str], round_name: str | None = None
) -> None:
    """Create `directory` and write a feedback file in it for each entrant that is not planted."""
    directory.mkdir()
    formatter = _FeedbackFormatter(results, aliases, round_name)
    rows = {row["name"]: row for row in to_standings_rows(results.standings)}
    entrants = [entrant for entrant in results.entrants if not entrant.is_planted]
    stems = make_readable_filenames([entrant.name for entrant in entrants])
    for entrant in entrants:
        text_path, inputs_directory = _get_feedback_paths(directory, stems[entrant.name])
        text = escape_unprintable(
            "\n".join(formatter.format_lines(entrant, rows[entrant.name], inputs_directory))
        )
        text_path.write_text(f"{text}\n", encoding="utf-8")


def list_feedback_files(directory: Path, names: Collection[str]) -> dict[str, dict[str, Path]]:
    """Return each entrant's files in `directory` by relative path: the feedback, then its inputs.

    `names` must include every entrant that is not planted, since each file name depends on the
    other names.
    """
    files = {}
    for name, stem in make_readable_filenames(names).items():
        text_path, inputs_directory = _get_feedback_paths(directory, stem)
        entrant_paths = (
            [text_path, *sorted(inputs_directory.glob("*"))] if text_path.is_file() else []
        )
        files[name] = {path.relative_to(directory).as_posix(): path for path in entrant_paths}
    return files


def _get_feedback_paths(directory: Path, stem: str) -> tuple[Path, Path]:
    """Return the paths of an entrant's feedback file and of its directory of long inputs."""
    return directory / f"{stem}.txt", directory / f"{stem}.inputs"


class _FeedbackFormatter:
    """Formats the feedback file of any entrant from the results of one run."""

    def __init__(
        self, results: Results, aliases: Mapping[str, str], round_name: str | None
    ) -> None:
        self._results = results
        self._aliases = aliases
        self._title = ", ".join(filter(None, [results.settings.title, round_name]))
        self._counts_only = results.settings.reveal == "counts"
        self._hidden_mask = np.array(
            [self._counts_only or case.hidden for case in results.cases], dtype=bool
        )
        self._setup_instructions = [
            resource.advice for resource in results.kind.resources() if resource.advice
        ]
        self._scrubber = Scrubber(results.entrants, hidden_names=())
        self._is_personal = build_personal_data_detector(results, aliases)
        self._is_staff_only = has_only_staff_cases(results.standings)
        self._scoring_rule = describe_scoring(results.settings.scoring, results.standings)
        self._long_input_paths: dict[str, Path] = {}

    def format_lines(
        self, entrant: Entrant, standings_row: StandingsRow, inputs_directory: Path
    ) -> Iterator[str]:
        """Yield the feedback of `entrant`, and write its long inputs to `inputs_directory`."""
        yield from _format_heading(f"{self._title}: feedback for {entrant.name}", "=")[1:]
        yield from self._format_summary(entrant, standings_row)
        if alias := self._aliases.get(entrant.name):
            yield f"On the site you are {alias}."
        yield from _format_list_section("Your submission", entrant.problems)
        if entrant.inferred_commands:
            yield from _format_heading("Commands chosen for your program")
            yield from entrant.inferred_commands.format_lines()
        program_result = self._results.program_results.get(entrant.name)
        if not program_result:
            yield from _format_list_section(
                "Your program", ["No program was found, so none was run."]
            )
            yield from self._format_suite_section(entrant)
            return
        groups = self._get_visible_groups(program_result)
        yield from _format_program_sections(program_result, groups)
        if entrant.round_changes:
            yield from self._format_round_changes(entrant.round_changes)
        yield from self._format_suite_section(entrant)
        yield from self._format_failure_counts(program_result, groups)
        findings = get_visible_findings(self._results, entrant.name)
        if groups or findings:
            replay_config = build_replay_config(
                entrant, program_result.command, self._results.settings
            )
            replay_builder = ReplayCommandBuilder(
                replay_config, inputs_directory, self._long_input_paths
            )
            example_lines = list(
                self._format_failure_groups(entrant.name, program_result, groups, replay_builder)
            )
            finding_lines = list(format_findings(self._results, findings, replay_builder))
            instructions = self._format_replay_instructions(
                inputs_directory.name if replay_builder.has_long_inputs else ""
            )
            if groups:
                yield from (*instructions, *example_lines)
            if findings:  # `instructions` is an iterator, so it appears only once
                yield from (*_format_heading("Found by fuzzing"), *instructions, *finding_lines)

    def _format_summary(self, entrant: Entrant, row: StandingsRow) -> Iterator[str]:
        if not self._results.complete:
            yield "PROVISIONAL: some programs could not be judged, so points may change."
        if row["staff"]:
            yield "Staff are run and shown, but not ranked."
        scoring = self._results.settings.scoring
        yield from format_score_lines(row, scoring, self._is_staff_only)
        yield from format_grade_lines(
            row, scoring, entrant.adjustment.reason if entrant.adjustment else ""
        )
        if scoring.free_late_days and not entrant.is_staff:
            yield f"Free late days left: {entrant.remaining_late_days} of {scoring.free_late_days}."
        yield self._scoring_rule
        if entrant.commit:
            yield f"Graded commit: {entrant.commit[:7]}."

    def _format_round_changes(self, changes: RoundChanges) -> Iterator[str]:
        yield from _format_heading(f"Since {changes.previous_round}")
        indexes_by_label = {
            "Fixed, of the cases in both rounds": changes.fixed_indexes,
            "Broken, of the cases in both rounds": changes.broken_indexes,
            "Regression cases (yours, failed by your old program)": changes.regression_indexes,
        }
        for label, indexes in indexes_by_label.items():
            visible_indexes = [index for index in indexes if not self._hidden_mask[index]]
            yield f"{label}: {len(indexes):,}."
            for index in visible_indexes[:MAX_LISTED_CASES]:
                yield _format_list_item(self._format_case_label(self._results.cases[index]))
            if 0 < (listed_count := min(len(visible_indexes), MAX_LISTED_CASES)) < len(indexes):
                yield f"... and {len(indexes) - listed_count:,} more."

    def _format_suite_section(self, entrant: Entrant) -> Iterator[str]:
        cases = self._results.suites.get(entrant.name, ())
        scored_count, min_cases = (
            sum(case.counts for case in cases),
            self._results.settings.scoring.min_cases,
        )
        if not (cases or min_cases):
            return
        yield from _format_heading("Your cases")
        yield f"Counting: {scored_count:,} of {len(cases):,}." if cases else "No case was found."
        if cases and scored_count < min_cases and not entrant.is_staff:
            yield f"The assignment asks for {min_cases}. Those that count still score."
        cases = [case for case in cases if not case.hidden]
        if mistake := self._results.kind.suite_mistake(cases):
            yield mistake
        remarks = [remark for case in cases if (remark := self._format_case_remark(case))]
        remarks += [
            f"{_format_case_location(case)}: {NEWLINE_ADDED_MESSAGE}."
            for case in cases
            if case.newline_added
        ]
        yield from map(_format_list_item, remarks[:MAX_CASE_REMARKS])
        if len(remarks) > MAX_CASE_REMARKS:
            yield f"... and {len(remarks) - MAX_CASE_REMARKS:,} more."

    def _format_case_remark(self, case: Case) -> str:
        """Return a remark if `case` does not count, is disputed or has a ruling, or else ""."""
        if case.counts and not (case.ruled or case.disputed):
            return ""
        location = _format_case_location(case)
        if not case.counts:
            return f"{location} is {case.status}: {case.reason or STATUS_DESCRIPTIONS[case.status]}"
        if case.ruled and case.claimed == case.expected:
            return f"{location}: a ruling upholds your answer."
        if not case.disputed:
            return f"{location} has its answer from a ruling."
        if self._counts_only:
            return f"{location} is disputed: it is judged by another answer than yours."
        claimed, expected = format_disputed_answers(self._results.kind, case)
        return f"{location} is disputed: you expect {claimed}, but it is judged by {expected}."

    def _get_visible_groups(self, program_result: ProgramResult) -> list[FailureGroup]:
        """Return failure groups that together contain exactly the failures that may be shown."""
        visible_indexes = get_visible_failure_indexes(program_result, self._hidden_mask)
        groups = list(program_result.groups) if visible_indexes else []
        grouped_indexes = {index for group in groups for index in group.case_indexes}
        if ungrouped_indexes := [
            index for index in visible_indexes if index not in grouped_indexes
        ]:
            groups.append(
                FailureGroup("other", "Other failures.", ungrouped_indexes, is_cause=False)
            )
        return groups

    def _format_failure_counts(
        self, program_result: ProgramResult, groups: Sequence[FailureGroup]
    ) -> Iterator[str]:
        """Yield the "Failures" heading with counts by verdict, then the counts not shown."""
        failed_indexes = program_result.failed_indexes
        if not len(failed_indexes):
            return
        visible_indexes = [index for group in groups for index in group.case_indexes]
        verdict_counts = (
            np.bincount(program_result.verdicts[visible_indexes]).tolist()
            if visible_indexes
            else []
        )
        counts_text = ", ".join(
            f"{Verdict(verdict).label}: {failure_count:,}"
            for verdict, failure_count in enumerate(verdict_counts)
            if failure_count
        )
        yield from _format_heading(f"Failures ({counts_text})" if counts_text else "Failures")
        hidden_count = int(self._hidden_mask[failed_indexes].sum())
        if self._counts_only:
            yield f"It failed {format_count(hidden_count, 'case')}. This round shows only counts."
        elif hidden_count:
            yield (
                f"It failed {format_count(hidden_count, 'hidden case')}, of which you get only "
                f"this count."
            )
        if withheld_count := len(failed_indexes) - hidden_count - len(visible_indexes):
            yield (
                f"It failed {format_count(withheld_count, 'case')} in a launch with hidden cases: "
                f"not shown."
            )

    def _format_replay_instructions(self, inputs_directory_name: str) -> Iterator[str]:
        if self._results.kind.is_interactive:
            yield "To repeat a failure, save its input as NAME.in and run `tournament check`."
            return
        settings = self._results.settings
        location = f"the directory that contains {settings.folder}" if settings.folder else ""
        yield f"Build your program, and run each command in {location or 'its directory'}."
        if inputs_directory_name:
            yield (
                f"First copy the directory {inputs_directory_name}, which comes with this file, "
                f"to there."
            )
        if settings.env:
            yield f"The course also set {', '.join(settings.env)}: ask the staff if you need to."
        yield from self._setup_instructions

    def _format_failure_groups(
        self,
        entrant_name: str,
        program_result: ProgramResult,
        groups: Sequence[FailureGroup],
        replay_builder: ReplayCommandBuilder,
    ) -> Iterator[str]:
        cases, kind = self._results.cases, self._results.kind
        for number, group in enumerate(groups[:MAX_GROUPS], 1):
            yield f"\n{number}. {describe_group(group)}"
            example_count = 1 if group.is_cause else MAX_EXAMPLES
            for index in group.case_indexes[:example_count]:
                verdict = Verdict(program_result.verdicts[index])
                yield f"\n* {self._format_case_label(cases[index])}: {verdict.label}"
                if self._is_author_revealed(cases[index], entrant_name):
                    yield "  not shown: this case holds personal details"
                    continue
                yield from format_failure(
                    kind, cases[index], verdict, program_result.observations[index]
                )
                if not kind.is_interactive:  # the case is not the program's stdin
                    yield from _format_replay(
                        cases[index], program_result.launch_cases.get(index), replay_builder
                    )
            if remaining_indexes := group.case_indexes[example_count:]:
                case_labels = "; ".join(
                    self._format_case_label(cases[index])
                    for index in remaining_indexes[:MAX_LISTED_CASES]
                )
                overflow_suffix = f"; and {len(remaining_indexes) - MAX_LISTED_CASES:,} more" * (
                    len(remaining_indexes) > MAX_LISTED_CASES
                )
                yield f"\nAlso in this group: {case_labels}{overflow_suffix}."
        if omitted_count := sum(len(group.case_indexes) for group in groups[MAX_GROUPS:]):
            yield f"\n... and {omitted_count:,} more: see your page on the site."

    def _is_author_revealed(self, case: Case, reader_name: str) -> bool:
        """Return whether the source or file name of a unit test would reveal an alias's owner."""
        is_aliased = case.suite in self._aliases and case.suite != reader_name
        return bool(case.unit_test) and is_aliased and self._is_personal(case)

    def _format_case_label(self, case: Case) -> str:
        # A classmate's real name next to a case that the site shows would reveal their alias.
        suite = _to_single_line(self._aliases.get(case.suite, case.suite))
        title = "" if self._aliases else self._scrubber.scrub_prose(_to_single_line(case.title))
        return f"{suite}, case {case.number}" + (f" ({title})" if title else "")


def _format_replay(
    case: Case, launch_cases: Sequence[Case] | None, replay_builder: ReplayCommandBuilder
) -> Iterator[str]:
    """Yield the command that replays `case`, or its entire launch if that had several cases."""
    if case.unit_test:
        yield "  replay: unzip the suite from the site, and run in the directory that it creates:"
        yield case.unit_test.command
        return
    yield from format_escaped_inputs(case.input)
    if not launch_cases or len(launch_cases) == 1:
        yield "  replay:"
        yield replay_builder.build_command(case.input)
        return
    position = [launch_case.input for launch_case in launch_cases].index(case.input) + 1
    yield (
        f"  replay: it is number {position} of the {len(launch_cases)} cases that the launch was "
        f"given"
    )
    yield replay_builder.build_command(
        Input(b"".join(launch_case.input.stdin for launch_case in launch_cases))
    )


def _format_program_sections(
    program_result: ProgramResult, groups: Sequence[FailureGroup]
) -> Iterator[str]:
    fault_notes = [f"Not fully judged yet. The staff have this message: {program_result.fault}"]
    notes = [
        *(fault_notes if program_result.fault else ()),
        *program_result.notes,
        *program_result.advice,
    ]
    yield from _format_list_section("Your program", notes)
    causes = [
        describe_group(group)
        for group in groups[:MAX_GROUPS]
        if group.is_cause and group.text not in notes
    ]
    errors = (program_result.observations[group.case_indexes[0]].source_error for group in groups)
    error_texts = dict.fromkeys(f"It {e.description}, {e.locations[0]}" for e in errors if e)
    yield from _format_list_section("Likely causes", [*error_texts, *causes])
    if program_result.build_log.strip():
        yield from _format_heading("Build log")
        yield from prefix_lines(truncate_middle(program_result.build_log, 10_000))


def _format_case_location(case: Case) -> str:
    return f"Case {case.number} ({_to_single_line(case.file)}, line {case.line})"


def _format_heading(title: str, underline: str = "-") -> list[str]:
    return ["", title, underline * min(len(title), 80)]


def _format_list_section(title: str, items: Sequence[str]) -> list[str]:
    return [*_format_heading(title), *map(_format_list_item, items)] if items else []


def _format_list_item(text: str) -> str:
    return "- " + truncate_text(text, 2000).replace("\n", "\n  | ")


def _to_single_line(text: str) -> str:
    return truncate_text(" ".join(text[:1000].split()), 100)
