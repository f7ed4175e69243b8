"""Build the list of items that the instructor should review before points become grades."""

import statistics
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from tournament.core.case import Case, Status
from tournament.core.comparison import quote_text
from tournament.core.kind import Kind
from tournament.core.text import find_common_prefix
from tournament.core.verdict import Verdict
from tournament.grading.results import Results, ReviewItem
from tournament.grading.scoring.grades import get_graded_column
from tournament.grading.scoring.standings import compute_ranks
from tournament.grading.vetting import rulings
from tournament.grading.vetting.case_digests import hash_case_input
from tournament.grading.vetting.suites import Suites

_MIN_PROGRAMS_FOR_MAJORITY = 3  # working programs needed for a majority to be meaningful
_LONG_SUITE_FACTOR = 10
_UNUSUAL_SIZE_FACTOR = 2
_MIN_RANK_SHIFT_FRACTION, _MIN_RANK_SHIFT = (
    0.2,
    2,
)  # a rank difference is reported if it reaches both
_MAX_ANSWER_LENGTH = 60  # characters of an answer
_MAX_DETAILS = 10  # per case


def build_review_items(results: Results) -> list[ReviewItem]:
    """Return the review items: first those about cases, then those about entrants."""
    case_items = [
        *_find_doubtful_cases(results.suites, results.kind),
        *_find_majority_failures(results),
        *_find_shared_cases(results),
    ]
    return [
        *_merge_items_by_case(case_items, results),
        *_find_nondeterministic_programs(results),
        *_find_identical_programs(results),
        *_find_ineffective_planted_programs(results),
        *_find_unusual_suite_sizes(results),
        *_find_unpenalized_late_entrants(results),
    ]


def _find_doubtful_cases(suites: Suites, kind: Kind) -> Iterator[ReviewItem]:
    """Yield an item for each disputed, undecided or doubtful case that has no ruling."""
    unruled_cases = [case for cases in suites.values() for case in cases if not case.ruled]
    for case in unruled_cases:
        if case.disputed:
            claimed, expected = format_disputed_answers(kind, case)
            detail = f"the author says {claimed}; scored with {expected}"
            yield ReviewItem("disputed", case.suite, case, detail)
    for case in unruled_cases:
        if case.doubt:
            topic = "undecided" if case.undecided else "doubtful"
            yield ReviewItem(topic, case.suite, case, case.doubt)


def format_disputed_answers(kind: Kind, case: Case) -> tuple[str, str]:
    """Return the claimed and expected answers, abbreviated so that their difference is visible."""
    if kind.accepts(case.claimed or "", case.expected or "") and case.claimed_files:
        return "certain files", "other files"
    answers = [kind.shown_answer(text or "") for text in (case.claimed, case.expected)]
    claimed, expected = map(_truncate_answer, answers)
    if claimed == expected:  # they differ in whitespace, or after the truncation point
        start = max(len(find_common_prefix(answers)) - _MAX_ANSWER_LENGTH // 2, 0)
        claimed, expected = ("..." * bool(start) + quote_text(text[start:]) for text in answers)
    return claimed, expected


def _truncate_answer(answer: str) -> str:
    text = " ".join(answer[:1000].split()) or "nothing"
    return text if len(text) <= _MAX_ANSWER_LENGTH else f"{text[:_MAX_ANSWER_LENGTH]}..."


def _find_majority_failures(results: Results) -> Iterator[ReviewItem]:
    """Yield an item for each case without a ruling that most working programs fail."""
    planted = {entrant.name for entrant in results.entrants if entrant.is_planted}
    has_one_case = len({case.identity for case in results.cases}) == 1
    working_results = [
        program_result
        for name, program_result in results.program_results.items()
        if not (program_result.global_failure or program_result.fault or name in planted)
        and (has_one_case or len(program_result.failed_indexes) < len(results.cases))
    ]
    if len(working_results) < _MIN_PROGRAMS_FOR_MAJORITY:
        return
    failure_counts = np.zeros(len(results.cases), dtype=np.int64)
    for program_result in working_results:
        failure_counts += program_result.verdicts >= Verdict.WRONG
    for index in np.flatnonzero(failure_counts * 2 > len(working_results)).tolist():
        if not (case := results.cases[index]).ruled:
            detail = f"{failure_counts[index]} of {len(working_results)} working programs fail it"
            yield ReviewItem("most fail", case.suite, case, detail)


def _find_shared_cases(results: Results) -> Iterator[ReviewItem]:
    """Yield an item for each input that occurs in more than one suite and has no ruling."""
    cases_by_digest = defaultdict(list)
    for case in results.cases:
        cases_by_digest[hash_case_input(case, results.kind)].append(case)
    for first, *rest in cases_by_digest.values():
        others = [other for other in rest if other.suite != first.suite]
        if others and not first.ruled:
            locations = ", ".join(f"{other.suite} (case {other.number})" for other in others)
            yield ReviewItem("shared", first.suite, first, f"also in {locations}")


def _merge_items_by_case(items: Iterable[ReviewItem], results: Results) -> Iterator[ReviewItem]:
    """Yield one merged item per case identity, because a ruling applies to every suite."""
    by_case: dict[Hashable, list[ReviewItem]] = defaultdict(list)
    for item in items:
        assert item.case
        by_case[item.case.identity or (item.suite, item.case.number)].append(item)
    indexes = defaultdict(list)
    for index, case in enumerate(results.cases):
        indexes[case.identity].append(index)
    case_points = _compute_points_by_case(results) if by_case else None
    for first, *others in by_case.values():
        assert first.case
        scored_indexes = indexes[first.case.identity]
        points = (
            None
            if case_points is None or not scored_indexes
            else sum(case_points[i] for i in scored_indexes)
        )
        topics = dict.fromkeys(other.topic for other in others if other.topic != first.topic)
        can_be_ruled = bool(scored_indexes) or first.case.status is Status.UNANSWERED
        has_answer = can_be_ruled and first.case.expected is not None
        yield replace(
            first,
            detail=_join_details(first, others),
            other_topics=tuple(topics),
            points=None if points is None else round(points, 6),
            uphold_ruling=rulings.format_uphold_ruling(first.case)
            if _can_uphold_author(first.case)
            else "",
            strike_ruling=f'{first.case.id} = "{rulings.STRIKE}"' if can_be_ruled else "",
            confirm_ruling=f'{first.case.id} = "{rulings.COURSE_ANSWER}"' if has_answer else "",
        )


def _join_details(first: ReviewItem, others: Sequence[ReviewItem]) -> str:
    details = {first.detail: first.detail}
    for other in others:
        prefix = "" if other.suite == first.suite else f"in {other.suite}, "
        details.setdefault(other.detail, prefix + other.detail)
    return "; ".join(list(details.values())[:_MAX_DETAILS])


def _can_uphold_author(case: Case) -> bool:
    """Return whether a ruling could uphold the author's claimed answer."""
    return case.claimed is not None and (case.disputed or case.status is Status.UNANSWERED)


def _compute_points_by_case(results: Results) -> list[float] | None:
    """Return the points that students earn from each case.

    Returns None for the balanced score, which is not a sum over cases.
    """
    scoring, staff = results.settings.scoring, results.standings["staff"]
    graded_column_name = get_graded_column(scoring)
    if graded_column_name == "balanced":
        return None
    matrix = results.verdict_matrix
    passes = np.zeros(len(results.cases))
    authors = matrix.columns.get_level_values("suite")
    for name, program_result in results.program_results.items():
        if not staff[name]:
            passes += program_result.verdicts == Verdict.PASS
    is_staff_case = staff[authors].to_numpy()
    if graded_column_name == "staff_points":
        return list(passes * results.weights * is_staff_case)
    for index, case in enumerate(results.cases):
        if not is_staff_case[index] and (author_result := results.program_results.get(case.suite)):
            passes[index] -= author_result.verdicts[index] == Verdict.PASS
    break_counts = results.break_counts.clip(max=1) if scoring.break_once else results.break_counts
    return list(
        (passes * scoring.pass_weight + break_counts * scoring.break_weight) * ~is_staff_case
    )


def _find_nondeterministic_programs(results: Results) -> Iterator[ReviewItem]:
    for name, program_result in results.program_results.items():
        if program_result.is_nondeterministic:
            detail = (
                "its output varies from launch to launch, so it must pass each case three times"
            )
            yield ReviewItem("varies", name, None, detail)


def _find_identical_programs(results: Results) -> Iterator[ReviewItem]:
    names_by_digest = defaultdict(list)
    for name, program_result in results.program_results.items():
        if program_result.files_digest:
            names_by_digest[program_result.files_digest].append(name)
    staff = results.standings["staff"]
    for names in names_by_digest.values():
        # Staff may enter one set of files several times, with different commands.
        first, *others = sorted(names, key=lambda name: bool(staff[name]))
        if others and not staff[first]:
            detail = f"its program has the same files as that of {', '.join(others)}"
            yield ReviewItem("identical", first, None, detail)


def _find_ineffective_planted_programs(results: Results) -> Iterator[ReviewItem]:
    """Yield an item for each planted program that fails every case or no case."""
    for entrant in results.entrants:
        if not (entrant.is_planted and results.cases):
            continue
        program_result = results.program_results[entrant.name]
        if len(program_result.failed_indexes) == len(results.cases):
            detail = (
                f"it fails every case, so it tells no suite from another. "
                f"{program_result.global_failure}"
            )
            yield ReviewItem("planted", entrant.name, None, detail.rstrip(". "))
        elif not len(program_result.failed_indexes) and not program_result.fault:
            yield ReviewItem(
                "planted", entrant.name, None, "no case catches it, so it is no target"
            )


def _find_unusual_suite_sizes(results: Results) -> Iterator[ReviewItem]:
    """Yield an item for each suite that is too short or long, or whose size distorts its rank."""
    students = results.standings[~results.standings["staff"]].sort_index()
    sizes, min_cases = students["cases"], results.settings.scoring.min_cases
    if not sizes.any():  # plain grading: students were not asked for tests
        return
    typical_size = max(statistics.median(sizes), min_cases, 1)
    min_rank_shift = max(_MIN_RANK_SHIFT_FRACTION * len(students), _MIN_RANK_SHIFT)
    rankings = zip(
        compute_ranks(students["total"]), compute_ranks(students["balanced"]), strict=True
    )
    for name, size, (points_rank, balanced_rank) in zip(
        students.index, sizes, rankings, strict=True
    ):
        comparison = f"{size} cases count, and {typical_size:g} is usual"
        if size < min_cases:
            yield ReviewItem("short suite", name, None, f"{size} of {min_cases} cases count")
        elif size > typical_size * _LONG_SUITE_FACTOR:
            yield ReviewItem("long suite", name, None, f"{comparison}; max_cases sets a limit")
        is_unusual = (
            not typical_size / _UNUSUAL_SIZE_FACTOR < size < typical_size * _UNUSUAL_SIZE_FACTOR
        )
        if is_unusual and abs(points_rank - balanced_rank) >= min_rank_shift:
            rank_text = (
                f"rank {points_rank} by points, and rank {balanced_rank} by the balanced score"
            )
            yield ReviewItem(
                "suite size", name, None, f"{rank_text}, which ignores size; {comparison}"
            )


def _find_unpenalized_late_entrants(results: Results) -> Iterator[ReviewItem]:
    for entrant in results.entrants if results.settings.scoring.late_penalty else ():
        if entrant.is_late and not entrant.days_late and not entrant.is_staff:
            detail = "it is marked late, but not by how many days, so late_penalty took nothing"
            yield ReviewItem("late", entrant.name, None, detail)
