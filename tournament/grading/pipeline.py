"""Run a tournament, from entrants to results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from tournament.core.case import Case
from tournament.core.entrant import Entrant
from tournament.course.course import Course
from tournament.course.intake.entrants import Submissions
from tournament.engine.engine import Engine
from tournament.grading.diagnosis.groups import add_failure_groups
from tournament.grading.judging.layout import describe_ignored_layouts
from tournament.grading.judging.programs import run_programs
from tournament.grading.results import ProgramResult, Results, ReviewItem
from tournament.grading.review import referee_copies
from tournament.grading.review.items import build_review_items
from tournament.grading.scoring.balanced import compute_failure_patterns
from tournament.grading.scoring.standings import build_verdict_matrix
from tournament.grading.vetting import answers, duplicates, rulings
from tournament.grading.vetting.copies import (
    EMPTY_HISTORY,
    PublicationHistory,
    reject_copies,
    reject_equivalent_copies,
    select_original_cases,
)
from tournament.grading.vetting.output_limits import update_output_limit
from tournament.grading.vetting.patterns import check_patterns
from tournament.grading.vetting.suites import (
    Suites,
    find_answer_file_problems,
    get_scored_cases,
    has_document_inputs,
    read_suite,
    replace_cases,
)


def run_tournament(
    course: Course,
    submissions: Submissions,
    engine: Engine,
    history: PublicationHistory = EMPTY_HISTORY,
) -> Results:
    """Vet the cases, run and judge the programs, and return the results."""
    entrants = [
        replace(entrant, problems=(*entrant.problems, *find_answer_file_problems(entrant)))
        for entrant in submissions.entrants
    ]
    suites = vet_suites(course, entrants, engine, history=history)
    cases = get_scored_cases(suites)
    program_results = run_programs(course, entrants, cases, engine)
    rulings.check_rulings_against_outputs(course, suites, cases, program_results)
    suites = replace_cases(
        suites, answers.check_reference_consensus(course, cases, program_results, entrants)
    )
    suspended_verdicts = {
        case.key: {name: int(result.verdicts[index]) for name, result in program_results.items()}
        for index, case in enumerate(cases)
        if not _is_scored(suites, case)
    }
    cases, program_results = _drop_unscored_cases(suites, cases, program_results)
    suites = vet_by_verdicts(course, entrants, suites, program_results, history=history)
    cases, program_results = _drop_unscored_cases(suites, cases, program_results)
    review_items: list[ReviewItem] = []  # filled last, because the review reads the standings
    results = Results(
        settings=course.settings,
        kind=course.kind,
        entrants=entrants,
        suites=suites,
        cases=cases,
        program_results=add_failure_groups(course.kind, entrants, cases, program_results),
        review_items=review_items,
        warnings=[
            *submissions.warnings,
            *rulings.describe_unused_rulings(suites, course.settings.rulings),
            *rulings.describe_failing_references(course.settings, cases, program_results),
            *describe_ignored_layouts(
                {name: result.respaced_keys for name, result in program_results.items()},
                course.settings.reference,
            ),
        ],
        launches=engine.launch_count,
        worksheet=submissions.worksheet,
        suspended_verdicts=suspended_verdicts,
    )
    review_items += [
        *build_review_items(results),
        *referee_copies.find_referee_copies(course, entrants),
    ]
    return results


def vet_suites(
    course: Course,
    entrants: Sequence[Entrant],
    engine: Engine,
    self_check: bool = False,
    history: PublicationHistory = EMPTY_HISTORY,
) -> Suites:
    """Return the suites with each case's answer, and its status before the programs run.

    If `self_check` is true there is no reference program, so the authors' answers are trusted.
    """
    settings, kind, staff = course.settings, course.kind, _get_staff_names(entrants)
    authors = [entrant for entrant in entrants if entrant.suite_files]
    documents_are_input = has_document_inputs(entrants)
    discovered_cases = kind.discover_cases(course, entrants, engine, self_check)
    unvetted_suites = {}
    for done_count, author in enumerate(authors, 1):
        unvetted_suites[author.name] = read_suite(
            author, kind, settings.hidden, documents_are_input, discovered_cases.get(author.name)
        )
        engine.progress("Reading tests", done_count, len(authors))
    if not self_check:
        check_patterns(settings, entrants, chain(*unvetted_suites.values()))
    suites = answers.assign_expected_answers(course, entrants, unvetted_suites, engine, self_check)
    suites = replace_cases(suites, rulings.apply_rulings(suites, settings.rulings, kind))
    limit_bytes = engine.execution_config.run_limits.output_bytes
    ruled_cases = (case for case in get_scored_cases(suites) if case.ruled)
    suites = replace_cases(suites, (update_output_limit(case, limit_bytes) for case in ruled_cases))
    # Exclude copies first, so that a copied case never makes the student's original a duplicate.
    suites = replace_cases(suites, reject_copies(get_scored_cases(suites), staff, kind, history))
    suites = replace_cases(
        suites, duplicates.reject_exact_duplicates(_get_scored_student_cases(suites, staff))
    )
    max_cases = settings.scoring.max_cases
    originals = select_original_cases(get_scored_cases(suites), staff, kind, history)
    return replace_cases(
        suites, duplicates.reject_surplus_cases(originals, max_cases, may_have_duplicates=True)
    )


def vet_by_verdicts(
    course: Course,
    entrants: Sequence[Entrant],
    suites: Suites,
    program_results: Mapping[str, ProgramResult],
    self_check: bool = False,
    history: PublicationHistory = EMPTY_HISTORY,
) -> Suites:
    """Return the `suites` from `vet_suites` after the rules that depend on the verdicts.

    `program_results` must cover exactly the scored cases of `suites`, in order.
    """
    staff, cases = _get_staff_names(entrants), get_scored_cases(suites)
    verdicts = {name: program_result.verdicts for name, program_result in program_results.items()}
    patterns = compute_failure_patterns(build_verdict_matrix(cases, verdicts))
    suites = replace_cases(
        suites, reject_equivalent_copies(cases, patterns, staff, course.kind, history)
    )
    candidates = (
        (case, pattern)
        for case, pattern in zip(cases, patterns, strict=True)
        if case.suite not in staff and _is_scored(suites, case)
    )
    suites = replace_cases(suites, duplicates.reject_equivalent_duplicates(candidates, self_check))
    max_cases = course.settings.scoring.max_cases
    return replace_cases(
        suites, duplicates.reject_surplus_cases(_get_scored_student_cases(suites, staff), max_cases)
    )


def _get_staff_names(entrants: Sequence[Entrant]) -> set[str]:
    return {entrant.name for entrant in entrants if entrant.is_staff}


def _get_scored_student_cases(suites: Suites, staff: set[str]) -> list[Case]:
    return [case for case in get_scored_cases(suites) if case.suite not in staff]


def _is_scored(suites: Suites, case: Case) -> bool:
    return suites[case.suite][case.number - 1].counts


def _drop_unscored_cases(
    suites: Suites, cases: Sequence[Case], program_results: Mapping[str, ProgramResult]
) -> tuple[list[Case], dict[str, ProgramResult]]:
    """Return the scored cases, and `program_results` without the `cases` no longer scored."""
    retained_indexes = [index for index, case in enumerate(cases) if _is_scored(suites, case)]
    return get_scored_cases(suites), {
        name: result.select_cases(retained_indexes) for name, result in program_results.items()
    }
