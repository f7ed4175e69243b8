"""The kind `pytest`, on one run of the class in pytest_class.py."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import tournament
from tests.kinds.unit import pytest_class
from tests.kinds.unit.tournaments import FinishedTournament, get_test_name

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return FinishedTournament(tmp_path_factory.mktemp("pytest"), pytest_class.FILES)


def test_correct_programs_pass_every_counting_test(finished):
    for program in ("instructor", "second", "honest"):
        assert finished.get_failures(program) == {}
    assert finished.get_failures("rejects-ten") == {"test_subtests": "wrong"}
    names = {get_test_name(case) for case in finished.results.cases}
    assert names >= {"test_second", "test_fixture", "test_data_file", "test_random_input"}
    assert names >= {"test_set_up", "test_sabotage", "test_other_files", "test_valid"}
    assert names >= {"test_date", "test_shared_directory"}


def test_a_fault_costs_only_its_test(finished):
    assert finished.get_failures("faulty", "honest") == {
        "test_double[1]": "wrong",
        "test_double[2]": "crash",
        "test_double[3]": "crash",
        "test_double[4]": "timeout",
        "test_double[5]": "timeout",
        "test_double[6]": "over limit",
        "test_date": "crash",
        "test_half": "crash",
        "test_random_input": "crash",
    }


@pytest.mark.parametrize(
    ("name", "status", "reason"),
    [
        ("test_wrong", "unanswered", "the reference fails it"),
        ("test_midpoint", "unanswered", "the reference second fails it"),
        ("test_varies", "unanswered", "the reference"),
        ("test_own_helper", "unfair", "it uses own_helper, which is not in the interface"),
        ("test_missing_field", "unfair", "it uses sentinel, which is not in the interface"),
        ("test_private_field", "unfair", "it uses _count, which is not in the interface"),
        ("test_field_of_one_reference", "unanswered", "lacks dummy, so that name is not in the"),
        ("test_library_of_the_reference", "unfair", "it uses math, which is not in the interface"),
        ("test_skipped", "unfair", "it is skipped"),
        ("test_renamed_repeat", "repeated", "case 12"),
    ],
)
def test_an_invalid_test_earns_nothing_and_its_author_is_told(finished, name, status, reason):
    case = finished.get_case("honest", name)
    assert case.status == status
    assert reason in case.reason and case.reason in finished.read_feedback("honest")


def test_a_renamed_copy_of_a_staff_test_earns_nothing(finished):
    assert finished.get_case("faulty", "test_copy").status == "copied"


def test_a_program_cannot_pass_by_exiting_skipping_or_printing_a_report(finished):
    failures = finished.get_failures("evades")
    expected_names = {f"test_double[{number}]" for number in range(1, 8)}
    assert failures.keys() == expected_names | {"test_swallowed", "test_subtests", "test_staff"}


def test_a_program_cannot_pass_by_patching_the_framework(finished):
    unittest_names = ("test_set_up", "test_subtests", "test_swallowed")
    assert finished.get_failures("patches", "faulty") == dict.fromkeys(unittest_names, "crash")
    assert "It changes the test framework." in finished.read_feedback("patches")


@pytest.mark.parametrize("name", pytest_class.RECOGNISING_TESTS)
def test_a_test_cannot_recognise_programs(finished, name):
    assert finished.get_case("evades", f"test_{name}").status == "unfair"


def test_a_test_can_neither_read_the_source_nor_approach_the_time_limit(finished):
    assert "FileNotFoundError" in finished.get_case("evades", "test_source_file").reason
    assert "25% of the time limit" in finished.get_case("evades", "test_slow").reason


@pytest.mark.parametrize(
    ("author", "message"),
    [
        ("syntax-error", "(test_broken.py, line 2) is malformed: the file does not compile"),
        ("missing-package", "line 2) is malformed: the file can't be loaded: ModuleNotFoundError"),
        ("too-many", "a suite may have 1,000 tests"),
        ("endless-import", "is there an endless loop?"),
    ],
)
def test_a_broken_test_file_gets_a_clear_message(finished, author, message):
    assert message in finished.read_feedback(author)


def test_students_see_no_hidden_test_and_no_classmates_source(finished):
    assert finished.get_failures("faulty", "instructor").keys() == {"test_concealed", "test_secret"}
    assert finished.find_student_files("test_staff")
    for secret in ("7700", "test_concealed", "test_secret", "printed-by-a-program"):
        assert finished.find_student_files(secret) == []
    assert finished.find_student_files(pytest_class.SECRET_SOURCE) == []
    assert set(finished.find_student_files(" in double")) == {
        f"feedback/{name}.txt" for name in ("evades", "faulty")
    }


def test_feedback_shows_the_test_the_assertion_and_both_values(finished):
    feedback = finished.read_feedback("faulty")
    assert "  | def test_double(number):\n" in feedback
    assert "  at: assert double(number) == 2 * number\n  expected: 2\n  actual: 3\n" in feedback
    assert "It raises RecursionError. (1 failure, at lab.py:8 in double)" in feedback


def test_a_second_run_launches_nothing_and_a_ruling_strikes_a_test(finished):
    settings_path = finished.output_directory.with_name("class") / "tournament.toml"
    case_id = finished.get_case("faulty", "test_subtests").id
    settings_path.write_text(f'{settings_path.read_text()}\n[rulings]\n{case_id} = "strike"\n')
    output_directory = finished.output_directory.with_name("out-again")
    finished.output_directory.copy(output_directory)
    results = tournament.run(finished.class_directory, out=output_directory)
    assert results.launches == 0
    assert set(results.verdicts.loc["rejects-ten"]) == {"pass"}


def test_a_download_runs_with_the_replay_command(finished):
    command = finished.get_case("honest", "test_half").unit_test.command
    process = subprocess.run(
        command.rpartition(" ")[0],  # without the test's name, so that all of them run
        shell=True,
        cwd=finished.unpack_download("honest", "second"),
        env=os.environ | {"PATH": str(Path(sys.executable).parent)},
        capture_output=True,
        text=True,
    )
    counting_count = sum(case.counts for case in finished.results.suites["honest"])
    assert f" {counting_count} passed in " in process.stdout
