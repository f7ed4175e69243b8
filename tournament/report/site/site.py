"""The static site: its pages, and the files that they need."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tournament.core.filenames import make_url_slug
from tournament.core.safe_text import escape_unprintable
from tournament.grading.scoring.rows import StandingsRow, to_standings_rows, to_standings_table
from tournament.grading.scoring.standings import get_display_columns, has_only_staff_cases
from tournament.report import formatting
from tournament.report.privacy.public import PublicProgram, PublicResults, PublicSuite
from tournament.report.site import charts, highlights, page_data, progress
from tournament.report.site.archive import write_zip
from tournament.report.site.case_bank import CASE_BANK_FILENAME
from tournament.report.site.downloads import write_downloads
from tournament.report.site.pages import PageRenderer
from tournament.report.site.stored_pages import copy_stored_pages
from tournament.rounds.stored import Round

MAX_HIGHLIGHTS = 48
MAX_IMPROVED_STUDENTS = 3
# Every page has loaded this script since the first release, so it can mark any stored round.
_COMMON_SCRIPT_PATH = "static/tables.js"


class SiteWriter:
    def __init__(
        self,
        directory: Path,
        public_results: PublicResults,
        round_name: str | None,
        has_rounds: bool,
    ) -> None:
        """With `has_rounds`, pages link to progress.html, which `write_term_pages` must write."""
        self._directory = directory
        self._public_results = public_results
        self._rows = to_standings_rows(public_results.standings)
        self._students = [row for row in self._rows if not row["staff"]]
        self._is_staff_only = has_only_staff_cases(public_results.standings)
        self._download_context: dict[str, Any] = {}
        self._renderer = PageRenderer(
            directory,
            public_results.kind,
            public=public_results,
            title=public_results.title,
            round_name=round_name,
            complete=public_results.complete,
            has_rounds=has_rounds,
            is_staff_only=self._is_staff_only,
            columns=get_display_columns(public_results.standings),
            students=self._students,
        )

    def write_current_pages(self) -> None:
        """Write the current run's pages, with their static files, data and downloads."""
        public_results, directory = self._public_results, self._directory
        self._renderer.copy_static_files()
        (directory / "charts").mkdir()
        (directory / ".nojekyll").touch()  # or GitHub Pages would process the site with Jekyll
        page_data.write_data_scripts(directory, public_results)
        combined_filenames, filenames_by_suite = write_downloads(
            directory / "suites", public_results
        )
        self._write_standings()
        suites = {suite.name: suite for suite in public_results.suites}
        programs = {program.name: program for program in public_results.programs}
        for row in self._rows:
            program, suite = programs.get(row["name"]), suites.get(row["name"])
            self._write_entrant(row, program, suite)
            if suite:
                self._write_suite(row, program, suite, filenames_by_suite.get(suite.name, ()))
        self._download_context = {
            "combined_filenames": combined_filenames,
            "filenames_by_suite": filenames_by_suite,
        }
        self._renderer.write_page("suites.html", case_bank_filename="", **self._download_context)
        unique_cases = highlights.find_unique_cases(public_results)[:MAX_HIGHLIGHTS]
        self._renderer.write_page(
            "cases.html",
            top_cases=[
                (index, ())
                for index in highlights.rank_cases_by_break_count(public_results)[:MAX_HIGHLIGHTS]
            ],
            unique_cases=[
                (
                    unique_case.case_index,
                    list(map(escape_unprintable, unique_case.uniquely_broken_programs)),
                )
                for unique_case in unique_cases
            ],
        )

    def write_case_bank(self, files: Mapping[str, bytes]) -> None:
        """Write all-rounds.zip, and link to it. Call after the current round's pages are stored."""
        if files:
            write_zip(self._directory / "suites" / CASE_BANK_FILENAME, files)
            (self._directory / "suites.html").unlink()  # it may be a hard link to the stored page
            self._renderer.write_page(
                "suites.html", case_bank_filename=CASE_BANK_FILENAME, **self._download_context
            )

    def write_term_pages(
        self,
        rounds: Sequence[Round],
        current_round_name: str | None,
        pages_by_round: Mapping[str, Path],
    ) -> None:
        """Write the progress page, and publish every round except `current_round_name`."""
        links = {}
        for stored_round in rounds:
            round_prefix = (
                ""
                if stored_round.name == current_round_name
                else f"rounds/{make_url_slug(stored_round.name)}/"
            )
            links[stored_round.name] = f"{round_prefix}index.html"
            if round_prefix:
                self._write_other_round(
                    stored_round, round_prefix, pages_by_round.get(stored_round.name)
                )
        students = progress.collect_student_progress(rounds)
        averages = progress.compute_class_averages(students, len(rounds))
        improved = progress.select_top_improvers(students, MAX_IMPROVED_STUDENTS)
        chart = None
        if len(rounds) > 1:
            chart = charts.write_progress_chart(
                self._directory / "charts/progress.svg",
                [stored_round.name for stored_round in rounds],
                {student.name: student.percents for student in students},
                averages,
                [student.name for student in improved],
            )
        page_data.write_rounds_script(self._directory, pages_by_round)
        self._renderer.write_page(
            "progress.html",
            rounds=rounds,
            links=links,
            students=students,
            averages=averages,
            improved=improved,
            chart=chart,
            current_names={row["name"] for row in self._rows},
        )

    def _write_other_round(
        self, stored_round: Round, round_prefix: str, pages_directory: Path | None
    ) -> None:
        """Copy a round's stored pages, or write only its standings if `pages_directory` is None."""
        if not pages_directory:
            table = to_standings_table(stored_round.standings)
            self._renderer.write_page(
                "round.html",
                f"{round_prefix}index.html",
                round_name=stored_round.name,
                complete=stored_round.complete,
                rows=stored_round.standings,
                is_staff_only=has_only_staff_cases(table),
                columns=get_display_columns(table),
            )
            return
        copy_stored_pages(pages_directory, self._directory / round_prefix)
        self._renderer.write_page("moved.html", f"{round_prefix}progress.html")
        script = self._directory / round_prefix / _COMMON_SCRIPT_PATH
        if script.exists():
            stored_script = script.read_text(encoding="utf-8")
            script.unlink()  # it is a hard link to the stored file, which must not change
            notice = self._renderer.render_template(
                "past_round.js", name=escape_unprintable(stored_round.name)
            )
            script.write_text(f"{stored_script}\n{notice}\n", encoding="utf-8")

    def _write_standings(self) -> None:
        public_results, students, scoring = (
            self._public_results,
            self._students,
            self._public_results.scoring,
        )
        score_parts = {
            row["name"]: formatting.compute_score_parts(row, scoring, self._is_staff_only)
            for row in students
        }
        chart = heat_map = None
        if students and public_results.matrix.size:
            ranks = [] if self._is_staff_only else [row["rank"] for row in students]
            chart = charts.write_points_chart(
                self._directory / "charts/points.svg", score_parts, ranks
            )
            heat_map = charts.write_heat_map(
                self._directory / "charts/heat-map.png", public_results
            )
        self._renderer.write_page(
            "index.html",
            rows=self._rows,
            score_parts=score_parts,
            bars=[
                (escape_unprintable(self._format_bar_label(row)), make_url_slug(row["name"]))
                for row in students
            ],
            ranks={row["name"]: row["rank"] for row in students},
            case_count=sum(suite.case_count for suite in public_results.suites),
            failure_count=sum(program.failure_count for program in public_results.programs),
            chart=chart,
            heat_map=heat_map,
        )

    def _format_bar_label(self, row: StandingsRow) -> str:
        rank = "" if self._is_staff_only else f", rank {row['rank']}"
        return (
            f"{row['name']}{rank}: "
            f"{formatting.format_score_sum(row, self._public_results.scoring, self._is_staff_only)}"
        )

    def _write_entrant(
        self, row: StandingsRow, program: PublicProgram | None, suite: PublicSuite | None
    ) -> None:
        groups = page_data.get_failure_groups(program) if program else []
        self._renderer.write_page(
            "entrant.html",
            f"entrants/{make_url_slug(row['name'])}.html",
            row=row,
            program=program,
            suite=suite,
            score=formatting.format_score_sum(
                row, self._public_results.scoring, self._is_staff_only
            ),
            groups=groups,
            failure_counts=page_data.count_failures_by_source(self._public_results, program.name)
            if program
            else None,
            failure_data=page_data.build_failure_data(self._public_results, program, groups)
            if program
            else None,
        )

    def _write_suite(
        self,
        row: StandingsRow,
        program: PublicProgram | None,
        suite: PublicSuite,
        downloads: Sequence[str],
    ) -> None:
        public_results = self._public_results
        failure_counts = np.zeros(0, dtype=int)
        if suite.case_count:
            failure_counts = public_results.matrix[suite.name].to_numpy(copy=True)
        if suite.case_count and program:
            failure_counts[public_results.program_rows[program.name]] = 0
        broken_rows = np.argsort(-failure_counts, kind="stable")[: np.count_nonzero(failure_counts)]
        self._renderer.write_page(
            "suite.html",
            f"cases/{make_url_slug(suite.name)}.html",
            row=row,
            program=program,
            suite=suite,
            broken_programs=np.column_stack([broken_rows, failure_counts[broken_rows]]).tolist(),
            downloads=downloads,
            unscored_cards=page_data.build_unscored_cards(
                self._directory, public_results.kind, suite
            ),
        )
