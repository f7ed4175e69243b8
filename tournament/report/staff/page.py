"""The private page for staff: what the class got wrong, and what to review."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tournament.core.case import Case
from tournament.core.entrant import ENTRY_POINT
from tournament.core.filenames import make_url_slug
from tournament.core.kind import Kind
from tournament.core.observation import Observation
from tournament.core.safe_text import escape_unprintable
from tournament.core.verdict import Verdict
from tournament.grading.fuzzing.results import Finding
from tournament.grading.results import Results, ReviewItem
from tournament.grading.review.items import format_disputed_answers
from tournament.grading.review.ruling_effects import RulingSimulator
from tournament.report.feedback.failure_text import truncate_middle
from tournament.report.privacy.outputs import build_output_comparison, with_termination
from tournament.report.site.cards import (
    JsonObject,
    build_case_card,
    build_output_card,
    format_answer,
)
from tournament.report.site.page_data import write_index_script
from tournament.report.site.pages import PageRenderer
from tournament.report.staff import common_failures
from tournament.report.staff.hidden_failures import list_hidden_cases
from tournament.report.staff.ruling_lists import list_applied_rulings, list_ruling_options

# Limits per list, so that the page of a large class still loads quickly.
MAX_BUGS = 60
MAX_CASES = 300
MAX_SCORE_CHANGES = 8
_STDERR_END_LENGTH = 1000  # characters from each end
_STATIC_DIRECTORY = Path(__file__).with_name("static")


def write_staff_page(directory: Path, results: Results, public_names: Mapping[str, str]) -> None:
    """Write the staff page to `directory`. `public_names` maps real names to those on the site."""
    site_slugs = {
        entrant.name: make_url_slug(public_names[entrant.name])
        for entrant in results.entrants
        if not entrant.is_planted
    }
    card_builder = _StaffCardBuilder(directory, results, site_slugs)
    renderer = PageRenderer(
        directory, results.kind, title=results.settings.title, complete=results.complete
    )
    renderer.copy_static_files(_STATIC_DIRECTORY)
    write_index_script(directory, results.kind, results.settings.run or f"./{ENTRY_POINT}")
    bugs = common_failures.find_common_bugs(results)
    case_items = sorted(
        (item for item in results.review_items if item.case), key=_get_review_sort_key
    )
    entrant_items = [review_item for review_item in results.review_items if not review_item.case]
    rulable_items = [item for item in case_items if item.strike_ruling or item.uphold_ruling]
    excluded_items = [item for item in case_items if not (item.strike_ruling or item.uphold_ruling)]
    simulator = RulingSimulator(results)
    applied_rulings = list_applied_rulings(simulator, results)
    fuzz_findings = results.fuzz.group_findings() if results.fuzz else {}
    renderer.write_page(
        "staff.html",
        "index.html",
        results=results,
        site_slugs=site_slugs,
        unjudged=common_failures.group_unjudged_programs(results),
        failing=common_failures.group_programs_failing_all_cases(results),
        bugs=[(bug, card_builder.build_bug_example(bug)) for bug in bugs[:MAX_BUGS]],
        bug_count=len(bugs),
        review=[
            (item, list_ruling_options(simulator, item), card_builder.build_case_entry(item.case))
            for item in rulable_items[:MAX_CASES]
            if item.case
        ],
        review_count=len(rulable_items),
        excluded=[
            (item, card_builder.build_case_entry(item.case))
            for item in excluded_items[:MAX_CASES]
            if item.case
        ],
        excluded_count=len(excluded_items),
        applied_rulings=[
            (ruling, card_builder.build_case_entry(ruling.case))
            for ruling in applied_rulings[:MAX_CASES]
        ],
        ruling_count=len(applied_rulings),
        max_score_changes=MAX_SCORE_CHANGES,
        format_ruled_answers=partial(_format_ruled_answers, results.kind),
        identical=[
            review_item for review_item in entrant_items if review_item.topic == "identical"
        ],
        entrant_items=[
            review_item for review_item in entrant_items if review_item.topic != "identical"
        ],
        hidden=[
            (hidden_case, card_builder.build_case_entry(hidden_case.case))
            for hidden_case in list_hidden_cases(results, MAX_CASES)
        ],
        hidden_count=sum(case.hidden for case in results.cases),
        planted=_list_planted_programs(results),
        fuzz_cases=[
            (case, findings, card_builder.build_finding_example(findings[0]))
            for case, findings in list(fuzz_findings.items())[:MAX_CASES]
        ],
    )


def _get_review_sort_key(review_item: ReviewItem) -> tuple[bool, float]:
    """Return a sort key: items with a suggested ruling first, then by descending points."""
    return not review_item.uphold_ruling, -(review_item.points or 0)


def _format_ruled_answers(kind: Kind, case: Case) -> tuple[str, str]:
    """Return the answer that a ruling set and the one that it replaced, both abbreviated."""
    assert case.before_ruling
    original = replace(case.before_ruling, claimed=case.expected, claimed_files=case.expected_files)
    return format_disputed_answers(kind, original)


def _list_planted_programs(results: Results) -> list[tuple[str, str, Sequence[str]]]:
    """Return (name, known bug, students whose suites catch it) for each planted program."""
    student_names = {entrant.name for entrant in results.entrants if not entrant.is_staff}

    def list_catching_students(name: str) -> list[str]:
        failed_indexes = results.program_results[name].failed_indexes.tolist()
        return sorted(
            student_names.intersection(results.cases[index].suite for index in failed_indexes)
        )

    return [
        (entrant.name, entrant.known_bug, list_catching_students(entrant.name))
        for entrant in results.entrants
        if entrant.is_planted
    ]


class _StaffCardBuilder:
    """Builds the card data of the staff page. Nothing is scrubbed or withheld."""

    def __init__(self, directory: Path, results: Results, site_slugs: Mapping[str, str]) -> None:
        self._directory = directory
        self._results = results
        self._site_slugs = site_slugs

    def build_case_entry(self, case: Case) -> JsonObject:
        kind = self._results.kind
        card = build_case_card(
            kind, case, f"{make_url_slug(case.suite)}-{case.number}", self._directory
        )
        card["suite"] = {
            "name": escape_unprintable(case.suite),
            "slug": self._site_slugs.get(case.suite),
        }
        card["unpublished"] = case.hidden or self._results.settings.reveal == "counts"
        is_open = case.expected is None or (case.disputed and not case.has_overruled_answer)
        if case.claimed is not None and is_open:
            card["claimed"] = format_answer(kind, case.claimed)
        return {"test": card}

    def build_bug_example(self, bug: common_failures.CommonBug) -> JsonObject:
        """Return the card of a case that all the programs that have `bug` fail."""
        cases, (name, group) = self._results.cases, bug.groups[0]
        program_result, index = self._results.program_results[name], group.case_indexes[0]
        verdict, observation = program_result.verdicts[index], program_result.observations[index]
        return self._build_failure_entry(
            name, cases[index], Verdict(verdict), observation, group.private_detail
        )

    def build_finding_example(self, finding: Finding) -> JsonObject:
        # A generated case is on no page of the site, so its card must not link to one.
        case = replace(finding.case, suite="generated by fuzzing", hidden=True)
        return self._build_failure_entry(finding.name, case, *finding.failure)

    def _build_failure_entry(
        self, name: str, case: Case, verdict: Verdict, observation: Observation, location: str = ""
    ) -> JsonObject:
        kind, program_result = self._results.kind, self._results.program_results[name]
        if error := observation.source_error:
            location = "\n".join([f"It {error.description}", *error.locations])
        details = {
            "Where": location,
            "The checker says": observation.failure_details.staff_message
            if observation.failure_details
            else "",
            "Standard error": observation.stderr,
        }
        displayed = with_termination(
            build_output_comparison(kind, case, verdict, observation), observation
        )
        failure = build_output_card(displayed) | {
            "verdict": verdict.label,
            "command": escape_unprintable(program_result.command),
            "orderDependent": program_result.is_order_dependent,
            "details": [
                (label, escape_unprintable(truncate_middle(text, _STDERR_END_LENGTH)))
                for label, text in details.items()
                if text
            ],
        }
        remark = escape_unprintable(f"The program is {name}'s.")
        return self.build_case_entry(case) | {"failure": failure, "remark": remark}
