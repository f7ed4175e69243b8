"""Tournaments whose answers come from a reference program, or from staff."""

import pytest

import tournament
from tests.classroom import read_csv_records, read_failures, read_points, write_files
from tournament import UsageError

pytestmark = pytest.mark.slow

# The assignment: double a number.
PROGRAMS = {
    "instructor": "read n; case $n in 13) exit 1;; 7) od -N4 -An /dev/urandom;; 9) echo 19;; "
    "*) echo $((n * 2));; esac",
    "right": 'read n; echo "  $((n * 2))"; exit 3',
    "squares": "read n; echo $((n * n))",
}
SUITES = {"right": (2, 3, 13, 7, 9), "squares": (4, -1), "instructor": (5,)}
VALIDATOR = 'read n; [ "$n" -ge 0 ] || { echo negative numbers are not allowed; exit 1; }'


@pytest.fixture
def run_class(tmp_path):
    files = {f"implementations/{name}/main.sh": text for name, text in PROGRAMS.items()}
    for name, numbers in SUITES.items():
        for index, number in enumerate(numbers):
            files[f"suites/{name}/{index}.in"] = f"{number}\n"
            files[f"suites/{name}/{index}.out"] = f"{number * 2}\n"
    class_directory = write_files(tmp_path / "class", files | {"guard/run-stdin-test": VALIDATOR})

    def configure_and_run_class(config):
        write_files(
            class_directory, {"tournament.toml": f'kind = "pairs"\nrun = "sh main.sh"\n{config}'}
        )
        return tournament.run(class_directory, out=tmp_path / "out")

    return configure_and_run_class


def test_the_reference_decides_until_a_ruling(run_class, tmp_path):
    output_directory = tmp_path / "out"
    config = 'reference = "instructor"\nvalidator = "guard"\n'
    run_class(config)
    # 13 crashes the reference, 7 makes it vary and -1 is invalid. It says 19 for 9.
    assert read_points(output_directory) == {"right": (1, 2), "squares": (1, 0)}
    review = {
        (row["suite"], row["case"]): row
        for row in read_csv_records(output_directory / "review.csv")
        if row["case"]
    }
    assert set(review) >= {("right", "3"), ("right", "4"), ("right", "5"), ("squares", "2")}
    assert "negative numbers" in review["squares", "2"]["detail"]

    assert run_class(f"{config}[rulings]\n{review['right', '5']['ruling']}").launches == 0
    assert read_points(output_directory)["right"] == (1, 3)
    assert read_failures(output_directory)["instructor"] == {("right", 5): "wrong"}


def test_plain_grading_against_staff_tests(run_class, tmp_path):
    statuses = [case.status for cases in run_class("").suites.values() for case in cases]
    assert sorted(statuses) == ["counts"] + ["unanswered"] * 7
    assert read_failures(tmp_path / "out") == {"squares": {("instructor", 1): "wrong"}}
    assert "only the staff's answers" in (tmp_path / "out/feedback/right.txt").read_text()


def test_a_reference_that_is_missing_or_does_not_build_stops_the_run(run_class):
    with pytest.raises(UsageError, match="no staff program named solution"):
        run_class('reference = "solution"')
    with pytest.raises(UsageError, match="the reference does not build"):
        run_class('reference = "instructor"\n[entrants.instructor]\nbuild = "false"')
    with pytest.raises(UsageError, match="the reference could not be started"):
        run_class('reference = "instructor"\n[entrants.instructor]\nrun = "python3 main.py"')


def test_pvcheck_arguments_and_files_reach_a_sandboxed_program(tmp_path):
    test = "[.TEST]\nfile\n[.ARGS]\n$(echo 1); x\n.FILE\n[.FILE]\n2.50\n[SAID]\n$(echo 1); x\n2.5\n"
    script = 'echo [SAID]; echo "$1"; cat "$2"'
    files = {
        "tournament.toml": 'kind = "pvcheck"\nreference = "instructor"\nrun = "sh main.sh"',
        "implementations/instructor/main.sh": script,
        "implementations/exits-badly/main.sh": f"{script}; exit 1",
        "implementations/right/main.sh": f"echo hello; {script}",
        "suites/tests-only.test": test,
    }
    tournament.run(write_files(tmp_path / "class", files), out=tmp_path / "out")
    assert read_points(tmp_path / "out") == {
        "right": (1, 0),
        "exits-badly": (0, 0),
        "tests-only": (0, 1),
    }


def test_a_pvcheck_author_can_be_upheld_and_cannot_stop_the_run(tmp_path):
    tests = "[.TEST]\n[.ARGS]\n" + "x" * 200_000 + "\n[A]\n1\n"
    tests += "[.TEST]\n[.SECTIONS]\nA unordered\n[A]\n2.500\nb\n"
    tests += "[.TEST]\n[.INPUT]\nx\n[B]\n3.140\n"
    config = 'kind = "pvcheck"\nreference = "instructor"\nrun = "cat said"\n'
    files = {
        "tournament.toml": config,
        "implementations/instructor/said": "[A]\nwrong\n[B]\n3.14\n",
        "implementations/right/said": "[A]\nb\n2.5\n[B]\n3.14016\n",
        "suites/tests-only.test": tests,
    }
    results = tournament.run(write_files(tmp_path / "class", files), out=tmp_path / "out")
    assert results.suites["tests-only"][0].status == "malformed"
    review = read_csv_records(tmp_path / "out/review.csv")
    (ruling,) = [row["ruling"] for row in review if row["ruling"]]
    write_files(tmp_path / "class", {"tournament.toml": f"{config}[rulings]\n{ruling}"})
    tournament.run(tmp_path / "class", out=tmp_path / "out")
    assert read_failures(tmp_path / "out") == {"instructor": {("tests-only", 2): "wrong"}}


def test_a_stray_student_test_does_not_change_canvas_grades(tmp_path):
    config = 'kind = "pairs"\nrun = "sh main.sh"\nreference = "instructor"\n'
    files = {
        "tournament.toml": f'{config}[scoring]\ngrade = "staff_passed"',
        "instructor/main.sh": "cat",
        "instructor/1.in": "1\n",
        "instructor/2.in": "2\n",
        "echoes_1001_1_main.sh": "cat",
        "stray_1002_2_main.sh": "echo 1",
        "stray_1002_3_sample.in": "3\n",
    }
    tournament.run(write_files(tmp_path / "class", files), out=tmp_path / "out")
    assert [row["Tournament"] for row in read_csv_records(tmp_path / "out/canvas.csv")] == [
        "2",
        "1",
    ]
