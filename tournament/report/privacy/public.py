"""The part of the results that anyone may see. The site is generated from this and nothing else.

Hidden cases and planted programs appear in it only as counts.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tournament.core.case import Case, Input, Status
from tournament.core.entrant import ENTRY_POINT, Entrant
from tournament.core.kind import Kind
from tournament.core.safe_text import escape_unprintable
from tournament.core.verdict import Verdict
from tournament.course.settings import ScoringSettings, Settings
from tournament.grading.results import FailureGroup, Results
from tournament.grading.scoring.rows import to_public_standings
from tournament.report.feedback.replay import build_replay_config
from tournament.report.formatting import STATUS_DESCRIPTIONS, describe_scoring, truncate_text
from tournament.report.privacy.outputs import DisplayedOutput, OutputRedactor, get_case_text
from tournament.report.privacy.scrub import Scrubber, extract_words, list_entrant_names

# Striking is how staff take a case off the site, and a surplus case may count in a later round.
_PRIVATE_INPUT_STATUSES = (Status.STRUCK, Status.SURPLUS)


@dataclass(frozen=True)
class PublicSuite:
    name: str
    staff: bool
    case_range: range  # indexes of its visible cases in `PublicResults.cases`
    case_count: int  # the number of its cases that count, visible or not
    unscored_cases: Sequence[Case]  # without answers, and without any input that is private
    planted_caught_count: int


@dataclass(frozen=True)
class PublicProgram:
    name: str
    has_custom_command: bool  # a custom command is not public, since it may name its author
    notes: Sequence[str]
    order_dependent: bool
    groups: Sequence[FailureGroup]  # their cases are indexes into `PublicResults.cases`
    failed_indexes: NDArray[np.intp]  # indexes into `PublicResults.cases`
    outputs: Sequence[DisplayedOutput]  # without duplicates
    output_indexes: Sequence[int]  # for each of `failed_indexes`, an index into `outputs`
    failure_count: int  # on all cases, visible or not
    unjudged_count: int


@dataclass(frozen=True)
class PublicResults:
    """Publishable results. Suites and programs are in standings order, which ignores real names."""

    title: str
    kind: Kind
    scoring: ScoringSettings
    command: str  # the course's default run command
    complete: bool
    anonymous: bool
    counts_only: bool  # no case is visible
    scoring_description: str  # a description of the scoring scheme
    standings: pd.DataFrame
    commits: Mapping[str, str]  # by entrant; "" if there is none, or the site is anonymous
    suites: Sequence[PublicSuite]
    programs: Sequence[PublicProgram]
    planted_count: int  # of programs
    cases: Sequence[Case]  # visible cases that count; `expected` is None if one has personal data
    verdicts: NDArray[np.uint8]  # a row per program, a column per element of `cases`
    matrix: pd.DataFrame  # failure counts on all cases: a row per program, a column per suite

    @cached_property
    def program_rows(self) -> dict[str, int]:
        return {program.name: row for row, program in enumerate(self.programs)}

    @cached_property
    def break_counts(self) -> NDArray[np.int64]:
        """For each of `cases`, the number of `programs` that failed it, excluding its author's."""
        counts = np.zeros(len(self.cases), dtype=np.int64)
        for suite in self.suites:
            counts[suite.case_range.start : suite.case_range.stop] = self.get_break_mask(suite).sum(
                axis=0
            )
        return counts

    def get_break_mask(self, suite: PublicSuite) -> NDArray[np.bool_]:
        """Return a programs-by-cases mask of failures on `suite`, with its author's row cleared."""
        failed = self.verdicts[:, suite.case_range.start : suite.case_range.stop] >= Verdict.WRONG
        if suite.name in self.program_rows:
            failed[self.program_rows[suite.name]] = False
        return failed


def build_public_results(
    results: Results, public_names: Mapping[str, str], anonymous: bool
) -> PublicResults:
    """Return the publishable part of `results`. `public_names` maps real names to site names."""
    planted_names = [entrant.name for entrant in results.entrants if entrant.is_planted]
    public_names = {
        real_name: name
        for real_name, name in public_names.items()
        if real_name not in planted_names
    }
    aliased_names = {real_name for real_name, name in public_names.items() if name != real_name}
    scrubber = _create_scrubber(results, aliased_names)
    standings = to_public_standings(
        results.standings.drop(index=planted_names, errors="ignore"), public_names
    )
    by_name = {
        public_names[entrant.name]: entrant
        for entrant in results.entrants
        if not entrant.is_planted
    }
    entrants = {name: by_name[name] for name in standings.index}

    is_personal = build_personal_data_detector(results, aliased_names)
    personal_indexes = {index for index, case in enumerate(results.cases) if is_personal(case)}
    suites, case_indexes = _build_suites(
        results, entrants, planted_names, scrubber, anonymous, is_personal
    )
    cases = [
        _redact_case(results.cases[case_indexes[public_index]], suite.name, scrubber, anonymous)
        for suite in suites
        for public_index in suite.case_range
    ]
    cases = [
        _clear_case_data(case) if index in personal_indexes else case
        for index, case in zip(case_indexes, cases, strict=True)
    ]
    redactor = OutputRedactor(results, scrubber, anonymous, personal_indexes)
    programs, verdicts = _build_programs(results, entrants, case_indexes, redactor, scrubber)
    matrix = results.failures_by_suite.drop(index=planted_names, errors="ignore")
    matrix = matrix.rename(index=public_names, columns=public_names).reindex(
        index=[program.name for program in programs],
        columns=[suite.name for suite in suites if suite.case_count],
        fill_value=0,
    )
    return PublicResults(
        title=results.settings.title,
        kind=results.kind,
        scoring=results.settings.scoring,
        command=build_replay_config(
            Entrant(""), _get_default_command(results), results.settings
        ).command,
        complete=results.complete,
        anonymous=anonymous,
        counts_only=results.settings.reveal == "counts",
        scoring_description=describe_scoring(results.settings.scoring, results.standings),
        standings=standings,
        commits={name: "" if anonymous else entrant.commit for name, entrant in entrants.items()},
        suites=suites,
        programs=programs,
        planted_count=len(planted_names),
        cases=cases,
        verdicts=verdicts,
        matrix=matrix,
    )


def _create_scrubber(results: Results, aliased_names: Collection[str]) -> Scrubber:
    member_names = (
        name
        for entrant in results.entrants
        if entrant.name in aliased_names
        for name in list_entrant_names(entrant)
    )
    return Scrubber(results.entrants, {*aliased_names, *member_names})


def _is_visible(case: Case, settings: Settings) -> bool:
    return not case.hidden and settings.reveal == "all"


def _build_suites(
    results: Results,
    entrants: Mapping[str, Entrant],
    planted_names: list[str],
    scrubber: Scrubber,
    anonymous: bool,
    is_personal: Callable[[Case], bool],
) -> tuple[list[PublicSuite], list[int]]:
    """Return the public suites, and the index in `Results.cases` of each public case."""
    visible_indexes: dict[str, list[int]] = {name: [] for name in results.suites}
    for index, case in enumerate(results.cases):
        if _is_visible(case, results.settings):
            visible_indexes[case.suite].append(index)
    caught_counts = (
        (results.failures_by_suite.reindex(planted_names, fill_value=0) > 0).sum().to_dict()
    )
    suites: list[PublicSuite] = []
    case_indexes: list[int] = []
    for name, entrant in entrants.items():
        if not (suite_cases := results.suites.get(entrant.name)):
            continue
        unscored_cases = [
            replace(
                _clear_case_data(_redact_case(case, name, scrubber, anonymous)),
                input=Input(b"")
                if entrant.is_staff or case.status in _PRIVATE_INPUT_STATUSES or is_personal(case)
                else case.input,
            )
            for case in suite_cases
            if not case.counts and _is_visible(case, results.settings)
        ]
        case_range = range(
            len(case_indexes), len(case_indexes) + len(visible_indexes[entrant.name])
        )
        case_count = sum(case.counts for case in suite_cases)
        suites.append(
            PublicSuite(
                name,
                entrant.is_staff,
                case_range,
                case_count,
                unscored_cases,
                caught_counts[entrant.name],
            )
        )
        case_indexes += visible_indexes[entrant.name]
    return suites, case_indexes


def _build_programs(
    results: Results,
    entrants: Mapping[str, Entrant],
    case_indexes: Sequence[int],
    redactor: OutputRedactor,
    scrubber: Scrubber,
) -> tuple[list[PublicProgram], NDArray[np.uint8]]:
    """Return the public programs, and their verdict matrix on the cases at `case_indexes`."""
    columns = np.array(case_indexes, dtype=np.intp)
    public_indexes = {index: public_index for public_index, index in enumerate(case_indexes)}
    entrants_with_results = {
        name: entrant
        for name, entrant in entrants.items()
        if entrant.name in results.program_results
    }
    verdicts = np.empty((len(entrants_with_results), len(case_indexes)), dtype=np.uint8)
    programs = []
    for verdict_row, (name, entrant) in zip(verdicts, entrants_with_results.items(), strict=True):
        program_result = results.program_results[entrant.name]
        verdict_row[:] = program_result.verdicts[columns]
        failed_indexes = np.flatnonzero(verdict_row >= Verdict.WRONG)
        outputs, output_indexes = redactor.redact_outputs(entrant, columns[failed_indexes].tolist())
        groups = [
            FailureGroup(group.key, scrubber.scrub_message(group.text), cases, group.is_cause)
            for group in program_result.groups
            if (
                cases := [
                    public_indexes[index] for index in group.case_indexes if index in public_indexes
                ]
            )
        ]
        program = PublicProgram(
            name=name,
            has_custom_command=program_result.command != _get_default_command(results),
            notes=[scrubber.scrub_prose(note) for note in program_result.notes],
            order_dependent=program_result.is_order_dependent,
            groups=groups,
            failed_indexes=failed_indexes,
            outputs=outputs,
            output_indexes=output_indexes,
            failure_count=len(program_result.failed_indexes),
            unjudged_count=int(np.count_nonzero(program_result.verdicts == Verdict.UNJUDGED)),
        )
        programs.append(program)
    return programs, verdicts


def _get_default_command(results: Results) -> str:
    return results.settings.run or f"./{ENTRY_POINT}"


def _redact_case(case: Case, suite_name: str, scrubber: Scrubber, anonymous: bool) -> Case:
    """Return `case` without claimed answers, and with its title, file and reason redacted."""

    def redact_line(text: str, keep_numbers: bool = False) -> str:
        scrub = scrubber.scrub_message if keep_numbers else scrubber.scrub_prose
        return escape_unprintable(truncate_text(scrub(" ".join(text[:1000].split())), 300))

    title, file, reason = "", "", STATUS_DESCRIPTIONS.get(case.status, "")
    if not anonymous:
        title, file = redact_line(case.title), redact_line(case.file)
        # The numbers in a validator's message are the assignment's limits.
        reason = redact_line(case.reason or reason, keep_numbers=case.status is Status.UNFAIR)
    case = replace(
        case, suite=suite_name, doubt="", claimed=None, claimed_files=(), before_ruling=None
    )
    return replace(case, title=title, file=file, reason=reason)


def _clear_case_data(case: Case) -> Case:
    """Return `case` without its input and expected results."""
    return replace(
        case, input=Input(b""), identity="", expected=None, expected_files=(), exit_status=None
    )


def build_personal_data_detector(
    results: Results, aliased_names: Collection[str]
) -> Callable[[Case], bool]:
    """Return a predicate that tests whether a case contains personal data.

    Such a case can't be published, since scrubbing it would change what it tests.
    """
    if not results.kind.free_text:
        return lambda _: False
    scrubber = _create_scrubber(results, aliased_names)
    entrants = {entrant.name: entrant for entrant in results.entrants}
    # A word that staff cases use identifies nobody, even if it is also part of a name.
    staff_cases = (
        case for case in results.cases if aliased_names and entrants[case.suite].is_staff
    )
    staff_words = {word for case in staff_cases for word in extract_words(get_case_text(case))}

    @lru_cache(8)  # the unit tests of a suite share its `support_text`, which may be megabytes
    def has_personal_data(text: str, suite_name: str) -> bool:
        author = entrants[suite_name]
        if scrubber.contains_personal_data(text, author) or scrubber.redact_names(text) != text:
            return True
        author_words = {
            word for word in extract_words(" ".join(list_entrant_names(author))) if len(word) > 2
        } - staff_words
        return suite_name in aliased_names and not author_words.isdisjoint(extract_words(text))

    def is_personal(case: Case) -> bool:
        if case.unit_test:
            if has_personal_data(case.unit_test.suite.support_text, case.suite):
                return True
            case = replace(case, unit_test=None)
        return has_personal_data(get_case_text(case), case.suite)

    return is_personal
