"""Three rounds from git, against grades that are worked out by hand in the comments."""

import shutil
import zipfile
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from tests.classroom import read_csv_records, run_cli
from tests.course.git.remotes import GitCourse, make_submission, run_git

pytestmark = pytest.mark.slow

SETTINGS = """timezone = "America/Chicago"
deadline = 2020-{deadline}:00
[scoring]
min_cases = 1
late_penalty = 0.25
grace_minutes = 5
free_late_days = 1
regression_weight = 2
"""


def to_timestamp(local_time):
    return (
        datetime.fromisoformat(f"2020-{local_time}")
        .replace(tzinfo=ZoneInfo("America/Chicago"))
        .timestamp()
    )


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    course = GitCourse(tmp_path_factory.mktemp("term"), ["steady", "fixes", "late", "extended"])
    gradebooks, feedback = {}, {}

    def push_work(name, local_time, failing_inputs, case_inputs):
        program = f'read n; case " {failing_inputs} " in *" $n "*) n=0;; esac; echo $((n * 2))\n'
        shutil.rmtree(course.root / "work" / name / "tests", ignore_errors=True)
        course.push_files(name, make_submission(program, *case_inputs), to_timestamp(local_time))

    def run_round(name, deadline, collection_time, tables=""):
        course.write_settings(SETTINGS.format(deadline=deadline) + tables)
        course.collect_repositories(to_timestamp(collection_time))
        course.run_tournament(round=name)
        gradebooks[name] = course.read_gradebook()
        for path in course.results_directory.glob("feedback/*.txt"):
            feedback[name, path.stem] = path.read_text()

    # `steady` works in a copy of the kit, whose public cases must not become part of the suite.
    run_cli("kit", course.class_directory, "--out", course.root / "kit")
    shutil.copytree(course.root / "kit", course.root / "work/steady", dirs_exist_ok=True)
    push_work("steady", "10-21T12:00", "", [3, 4])
    push_work("fixes", "10-21T12:00", "3 7", [5])
    push_work("late", "10-22T15:00", "5 8", [6])  # uses the free late day
    push_work("extended", "10-22T12:00:20", "5", [8])  # within the grace period
    run_round("Week 1", "10-22T12:00", "10-23T12:00")

    push_work("steady", "10-28T12:00", "6", [9])  # replaces the suite, and adds a bug
    push_work("fixes", "10-28T12:00", "", [5, 7])  # fixes the bug, and adds a case for it
    push_work("late", "10-29T15:00", "", [6])
    push_work("extended", "11-05T11:30", "", [8])  # the clocks went back on 1 November
    run_git(course.get_remote_path("extended"), "tag", "-am", "Release", "v1", "main")
    run_round("Week 2", "10-29T12:00", "11-05T12:00", "[extensions]\n7004 = 7\n")

    push_work("steady", "11-18T12:00", "", [9])
    push_work("extended", "11-18T12:00", "9", [8])  # not graded, because of `commit`
    tables = '[adjustments]\n7001 = { grade = 1.5, reason = "regrade" }\n'
    run_round(
        "Week 3", "11-19T12:00", "11-20T12:00", f'{tables}[entrants.extended]\ncommit = "v1"\n'
    )
    return SimpleNamespace(course=course, gradebooks=gradebooks, feedback=feedback)


def test_term_gradebook_has_the_grades_worked_out_by_hand(term):
    rows = term.course.read_gradebook("term-gradebook.csv")
    grades = {name: [float(row[f"Week {n}"]) for n in (1, 2, 3)] for name, row in rows.items()}
    # Each sum is the classmates' cases passed, then the failures caused, then any other step.
    assert grades == {
        # Week 1: passes 5, 6, 8, and 3 breaks `fixes`. Week 2: fails 6. Week 3: the adjustment.
        "steady": [3 + 1, 3 + 0, 4 + 0 + 1.5],
        # Week 1: passes 4, 6, 8, and 5 breaks two programs. Week 2: 7 is a regression case.
        "fixes": [3 + 2, 3 + 0 + 2, 3 + 0],
        # Week 1: passes 3, 4. Week 2: 6 breaks `steady`; the old program would earn 2 + 1.
        "late": [2 + 0, (4 + 1) * 0.75, 4 + 0],
        # Week 1: passes 3, 4, 6, and 8 breaks `late`.
        "extended": [3 + 1, 4 + 0, 4 + 0],
    }


@pytest.mark.parametrize(
    ("round_name", "name", "cells", "sentence"),
    [
        ("Week 1", "late", {"days_late": "1", "free_late_days": "1"}, "less 1 free late day: no"),
        ("Week 1", "extended", {"late": "no"}, "Free late days left: 1 of 1."),
        ("Week 2", "late", {"free_late_days": "0", "penalty": "0.25"}, "at 25% a day: 5"),
        ("Week 2", "extended", {"late": "no"}, "Free late days left: 1 of 1."),
        ("Week 2", "fixes", {"regression_cases": "1"}, "old program): 1.\n- fixes, case 2"),
        ("Week 2", "fixes", {"regression_points": "2"}, "Regression cases: 3 + 1"),
        ("Week 2", "steady", {"regression_cases": "0"}, "Broken, of the cases in both rounds: 1."),
        (
            "Week 3",
            "steady",
            {"adjustment": "1.5"},
            "Fixed, of the cases in both rounds: 1.\n- late",
        ),
        ("Week 3", "steady", {"adjustment_reason": "regrade"}, "(regrade): 4 + 1.5 = 5.5."),
        ("Week 3", "extended", {"late": "no"}, "because the staff chose it"),
    ],
)
def test_gradebook_and_feedback_show_each_step(term, round_name, name, cells, sentence):
    assert cells.items() <= term.gradebooks[round_name][name].items()
    assert sentence in term.feedback[round_name, name]


def test_the_kit_adds_no_case_to_a_suite(term):
    cases = read_csv_records(term.course.results_directory / "cases.csv")
    assert [row["title"] for row in cases if row["suite"] == "steady"] == ["9"]


def test_case_bank_has_every_published_case_once_with_its_answer(term):
    site_directory = term.course.results_directory / "site"
    with zipfile.ZipFile(site_directory / "suites/all-rounds.zip") as archive:
        stems = [name.removesuffix(".in") for name in archive.namelist() if name.endswith(".in")]
        pairs = [(int(archive.read(f"{s}.in")), int(archive.read(f"{s}.out"))) for s in stems]
    assert sorted(pairs) == [(number, 2 * number) for number in range(1, 10)]
    assert 'href="suites/all-rounds.zip"' in (site_directory / "suites.html").read_text()
