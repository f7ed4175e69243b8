"""Write every report to the results directory."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tournament.core.filenames import make_slug
from tournament.core.staging import stage_reports
from tournament.course.settings import get_default_staff
from tournament.grading.results import Results
from tournament.grading.scoring.rows import StandingsRow, to_standings_rows
from tournament.report.exports import course_systems, tables
from tournament.report.exports.term_gradebook import write_term_gradebook
from tournament.report.feedback.files import write_feedback_files
from tournament.report.privacy.public import build_public_results
from tournament.report.site.case_bank import PublishedPages, build_case_bank
from tournament.report.site.site import SiteWriter
from tournament.report.staff.page import write_staff_page
from tournament.rounds.aliases import AliasRegistry
from tournament.rounds.finished import store_revisions
from tournament.rounds.hidden_cases import find_withdrawn_digests, update_hidden_digests
from tournament.rounds.history import compute_suite_digests, read_publication_history
from tournament.rounds.loading import load_rounds
from tournament.rounds.published import HISTORY_FILENAME, serialize_public_history
from tournament.rounds.records import ALIAS_REGISTRY_PATH, KEYS_DIRECTORY, ROUNDS_DIRECTORY
from tournament.rounds.regressions import store_programs
from tournament.rounds.stored import (
    Round,
    find_publishable_pages,
    get_round_position,
    store_round,
)

_UNNAMED_ROUND = "latest"  # the directory in all-rounds.zip for a run without --round
_REPORT_NAMES = (
    *("scores.csv", "matrix.csv", "failures.csv", "review.csv", "cases.csv"),
    *("gradebook.csv", "term-gradebook.csv", "aliases.csv", "feedback", "staff", "site"),
    *course_systems.EXPORT_FILENAMES,
)


def write_reports(
    results: Results, output_directory: Path, round_name: str | None, anonymous: bool
) -> None:
    """Replace the reports in `output_directory`, of which the caller must be the only writer."""
    standings, rounds_directory = results.standings, output_directory / ROUNDS_DIRECTORY
    with stage_reports(
        output_directory, replaced=_REPORT_NAMES, extended=(ROUNDS_DIRECTORY, KEYS_DIRECTORY)
    ) as draft_directory:
        rounds = stored_rounds = load_rounds(
            output_directory, results.kind, results.settings.scoring, results.entrants
        )
        current_round = None
        if round_name:
            current_round = _build_round(results, round_name, rounds, anonymous)
            rounds = [
                stored_round for stored_round in rounds if stored_round.name != round_name
            ] + [current_round]
            rounds.sort(key=lambda stored_round: stored_round.position)
        all_rows = [
            *to_standings_rows(standings),
            *(row for stored_round in rounds for row in stored_round.standings),
        ]
        aliases = (
            _assign_aliases(
                output_directory, draft_directory, all_rows, get_default_staff(results.kind)
            )
            if anonymous
            else {}
        )
        public_names = {row["name"]: aliases.get(row["name"], row["name"]) for row in all_rows}

        _write_private_reports(draft_directory, results, round_name, aliases)
        write_staff_page(draft_directory / "staff", results, public_names)
        public_results = build_public_results(results, public_names, anonymous)
        site_writer = SiteWriter(
            draft_directory / "site", public_results, round_name, has_rounds=bool(rounds)
        )
        site_writer.write_current_pages()
        hidden_digests = update_hidden_digests(output_directory, draft_directory, results)
        if current_round:
            draft_rounds_directory = draft_directory / ROUNDS_DIRECTORY
            store_round(draft_rounds_directory, current_round, draft_directory / "site")
            store_programs(
                draft_rounds_directory / make_slug(current_round.name), results, rounds_directory
            )
            store_revisions(draft_rounds_directory, rounds_directory, current_round, stored_rounds)
        if rounds:
            write_term_gradebook(draft_directory / "term-gradebook.csv", rounds)
            other_pages = [
                PublishedPages(
                    other.name,
                    directory,
                    other.suites,
                    find_withdrawn_digests(other, hidden_digests),
                )
                for other in rounds
                if other is not current_round
                and (directory := find_publishable_pages(rounds_directory, other, anonymous))
            ]
            # A hidden case is spread over a round's pages, so they are all withheld.
            site_writer.write_term_pages(
                [stored_round.to_public(public_names) for stored_round in rounds],
                round_name,
                {
                    pages.round_name: pages.directory
                    for pages in other_pages
                    if not pages.withdrawn_digests
                },
            )
            current_pages = PublishedPages(
                round_name or _UNNAMED_ROUND,
                draft_directory / "site",
                current_round.suites if current_round else compute_suite_digests(results),
            )
            case_bank = build_case_bank([*other_pages, current_pages], results, public_names)
            history = read_publication_history(output_directory, rounds, None, results.entrants)
            site_names = {
                e.name: public_names[e.name] for e in results.entrants if not e.is_planted
            }
            history_file = {HISTORY_FILENAME: serialize_public_history(history, site_names)}
            site_writer.write_case_bank(case_bank and case_bank | history_file)


def is_anonymous(output_directory: Path, requested: bool | None) -> bool:
    """Return `requested`, or if it is None, whether an earlier run here was anonymous."""
    return (output_directory / ALIAS_REGISTRY_PATH).exists() if requested is None else requested


def _build_round(results: Results, name: str, rounds: Sequence[Round], anonymous: bool) -> Round:
    return Round(
        name=name,
        position=get_round_position(name, rounds),
        complete=results.complete,
        anonymous=anonymous,
        standings=to_standings_rows(results.standings[~results.standings["planted"]]),
        members={entrant.name: entrant.members for entrant in results.entrants},
        commits={
            entrant.repository: entrant.graded_commits
            for entrant in results.entrants
            if entrant.graded_commits
        },
        folder=results.settings.folder,
        adjustments={
            entrant.name: entrant.adjustment for entrant in results.entrants if entrant.adjustment
        },
        suites=compute_suite_digests(results),
    )


def _write_private_reports(
    draft_directory: Path, results: Results, round_name: str | None, aliases: Mapping[str, str]
) -> None:
    tables.write_scores(draft_directory / "scores.csv", results.standings)
    tables.write_matrix(draft_directory / "matrix.csv", results)
    tables.write_failures(draft_directory / "failures.csv", results)
    tables.write_review(draft_directory / "review.csv", results.review_items)
    tables.write_cases(draft_directory / "cases.csv", results)
    write_feedback_files(draft_directory / "feedback", results, aliases, round_name)
    tables.write_gradebook(draft_directory / "gradebook.csv", results)
    course_systems.write_course_system_exports(draft_directory, results, round_name)


def _assign_aliases(
    output_directory: Path,
    draft_directory: Path,
    rows: Sequence[StandingsRow],
    staff_roles: Sequence[str],
) -> dict[str, str]:
    """Assign, save and return aliases for `rows`, except planted programs and staff role names."""
    unplanted_rows = (row for row in rows if not row["planted"])
    aliased_names = sorted(
        {row["name"] for row in unplanted_rows if row["rank"] or row["name"] not in staff_roles}
    )
    registry = AliasRegistry.load(output_directory / ALIAS_REGISTRY_PATH).with_names(aliased_names)
    (draft_directory / KEYS_DIRECTORY).mkdir()
    registry.save(draft_directory / ALIAS_REGISTRY_PATH)
    aliases = {name: registry.aliases[name] for name in aliased_names}
    tables.write_csv(draft_directory / "aliases.csv", ("name", "alias"), aliases.items())
    return aliases
