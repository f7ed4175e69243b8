"""End-to-end tests of `tournament check`, the command that students run."""

import shutil
from pathlib import Path

import pytest

from tests.classroom import (
    OPENING_SCORES,
    format_opening_case,
    make_scrabble_program,
    run_cli,
    write_files,
)

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


@pytest.fixture
def submission(tmp_path):
    directory = shutil.copytree(ROOT / "implementations/instructor", tmp_path / "mine")
    for suffix in (".in", ".out"):
        shutil.copy(ROOT / f"suites/no-bingo{suffix}", directory / f"tests{suffix}")
    return directory


def test_a_valid_submission_is_ready(submission):
    original_paths = sorted(submission.rglob("*"))
    output = run_cli("check", cwd=submission)
    assert "Ready to hand in" in output and "typical bugs" in output
    assert sorted(submission.rglob("*")) == original_paths


def test_each_invalid_case_is_reported_with_its_line_number(tmp_path):
    cases = [
        format_opening_case("AT"),
        format_opening_case("GO")[1:],
        format_opening_case("AT"),
        format_opening_case("ZZ"),
        format_opening_case("ME"),
    ]
    write_files(tmp_path, {"mine.in": "".join(cases), "mine.out": "4\n6\n4\nillegal\n4\n"})
    output = run_cli("check", "mine.in", cwd=tmp_path, status=1)
    for line in (
        "mine.in:18: case 2 is malformed",
        "mine.in:35: case 3 is repeated",
        "mine.in:52: case 4 is unfair",
        "mine.in:69: case 5 is disputed: you say 4, and the right answer is 8",
        "2 of 5 cases count; you need 15",
        "Missed: a program that",
    ):
        assert line in output


def test_an_extra_output_line_is_shown_escaped(submission):
    write_files(
        submission,
        {"run-stdin-test": make_scrabble_program(before="print('[bold]Board?\\033[2J')")},
    )
    assert "| [bold]Board?\\x1b[2J" in run_cli("check", submission, status=1)


def test_a_program_that_relies_on_line_breaks_is_not_ready(tmp_path):
    files = {"run-stdin-test": make_scrabble_program(), "a.in": format_opening_case("AT")}
    write_files(tmp_path, files | {"tournament.toml": "[scoring]\nmin_cases = 1"})
    output = run_cli("check", tmp_path, status=1)
    assert "ok   your own cases: 1 of 1" in output
    assert "FAIL the starter suite on one line" in output


def test_a_failed_build_shows_its_log(submission):
    write_files(submission, {"Makefile": "all:\n\t@echo expected a semicolon; false\n"})
    assert "expected a semicolon" in run_cli("check", submission, status=1)


def test_a_submission_without_a_program_is_incomplete(submission):
    (submission / "run-stdin-test").unlink()
    assert "there is no run-stdin-test" in run_cli("check", submission, status=1)
    assert "Ready" in run_cli("check", submission / "tests.in")


def test_a_suite_with_zero_based_coordinates_is_not_ready(tmp_path):
    suite = "".join(
        format_opening_case(word).replace("(8 8", "(7 7").replace("(8 9", "(7 8")
        for word in OPENING_SCORES
    )
    write_files(tmp_path, {"mine.in": suite, "tournament.toml": "[scoring]\nmin_cases = 3"})
    assert "counted from 0" in run_cli("check", "mine.in", cwd=tmp_path, status=1)


def test_answers_saved_as_rtf_are_reported(tmp_path):
    files = {"mine.in": format_opening_case("AT"), "mine.out": r"{\rtf1\ansi 4\par}"}
    write_files(tmp_path, files | {"tournament.toml": "[scoring]\nmin_cases = 1"})
    assert "RTF" in run_cli("check", "mine.in", cwd=tmp_path, status=1)


def make_sum_script(update_expression):
    """Return a shell script that reads n numbers `x`, setting `s` to `update_expression` each."""
    return (
        f"#!/bin/sh\nread n; read all; s=0\nfor x in $all; do s=$(({update_expression})); done; "
        f"echo $s\n"
    )


CORRECT_SCRIPT, IGNORES_NEGATIVES_SCRIPT = (
    make_sum_script("s + x"),
    make_sum_script("s + (x > 0) * x"),
)
SUM_CASE_FILES = {"mine/a.in": "6\n40 51 -370 8 99 12\n", "mine/a.out": "-160\n"}


def check_pairs_submission(directory, settings, files, *options, status):
    write_files(directory, {"tournament.toml": f'kind = "pairs"\n{settings}', **files})
    return run_cli("check", "mine", *options, cwd=directory, status=status)


def test_a_program_that_ran_no_case_is_not_ready(tmp_path):
    files = {"mine/run-stdin-test": "#!/bin/sh\nexit 3\n"}
    assert "run on no case" in check_pairs_submission(tmp_path, "", files, status=1)


def test_a_program_whose_output_varies_is_not_ready(tmp_path):
    files = SUM_CASE_FILES | {
        "mine/run-stdin-test": "#!/bin/sh\nprintf '%s%*s' -160 $(($$ % 4093)) ''\n"
    }
    assert "varies" in check_pairs_submission(tmp_path, "", files, status=1)


def test_check_works_without_the_courses_directories(tmp_path):
    names = ("validator", "checker", "provide", "planted")
    settings = "".join(f'{name} = "{name}"\n' for name in names)
    settings += 'hidden = ["secret/*"]\nroster = "roster.csv"\npath = ["~/no/such/bin"]\n'
    output = check_pairs_submission(
        tmp_path, settings, SUM_CASE_FILES | {"mine/run-stdin-test": CORRECT_SCRIPT}, status=0
    )
    assert output.count("not here") == len(names)


def test_a_suite_is_rated_on_planted_programs(tmp_path):
    files = {
        "mine/run-stdin-test": CORRECT_SCRIPT,
        "planted/one/run-stdin-test": IGNORES_NEGATIVES_SCRIPT,
        "planted/two/run-stdin-test": make_sum_script("s + x % 1000"),
        "planted/two/bug.txt": "drops the thousands\n",
    }
    output = check_pairs_submission(
        tmp_path, 'planted = "planted"', SUM_CASE_FILES | files, status=0
    )
    assert "catch 1 of 2 planted bugs" in output
    assert "Missed: a program that drops the thousands." in output


def test_a_failing_case_is_shrunk_to_one_that_the_validator_allows(tmp_path):
    files = {
        "mine/run-stdin-test": IGNORES_NEGATIVES_SCRIPT,
        "solution/run-stdin-test": CORRECT_SCRIPT,
        "validator/run-stdin-test": '#!/bin/sh\nread n; test "$n" -ge 2\n',
    }
    settings = 'validator = "validator"\nhidden = ["secret/*"]'
    output = check_pairs_submission(
        tmp_path, settings, SUM_CASE_FILES | files, "--reference", "solution", status=1
    )
    count, values = output.partition("smaller input too:")[2].split("|")[1:3]
    assert count.strip() == "2"
    assert sorted(values.splitlines()[0].split()) == ["-1", "0"]


@pytest.mark.parametrize(
    ("subdirectory", "path_argument"), [("", "."), ("hw3", "."), ("hw3", "../hw3")]
)
def test_a_single_source_file_is_checked_as_it_would_be_graded(
    tmp_path, subdirectory, path_argument
):
    settings = f'kind = "pairs"\nrun = "python3 main.py"\nfolder = "{subdirectory}"\n'
    submission_directory = write_files(
        tmp_path / "own" / subdirectory,
        {"echoes.py": "print(input())", "1.in": "a\n", "1.out": "a"},
    )
    write_files(tmp_path, {"tournament.toml": settings})
    output = run_cli(
        "check", path_argument, "--config", tmp_path / "tournament.toml", cwd=submission_directory
    )
    assert "taken as main.py" in output and "1 of 1 right" in output


def test_a_single_source_file_that_the_commands_reference_keeps_its_name(tmp_path):
    settings = 'kind = "pairs"\nrun = "python3 -m echoes > made.py; cat made.py"\n'
    files = {"echoes.py": "print(input())", "1.in": "a\n", "1.out": "a"}
    output = run_cli("check", cwd=write_files(tmp_path, files | {"tournament.toml": settings}))
    assert "1 of 1 right" in output
