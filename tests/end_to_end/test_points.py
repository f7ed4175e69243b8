"""Standings, against expected values calculated from the assignment's formula."""

import shutil
from collections import Counter

import pytest

import tournament
from tests.classroom import (
    format_opening_case,
    make_class,
    make_scrabble_program,
    read_csv_records,
    read_failures,
    read_points,
    write_files,
)
from tests.course.packing import build_zip

pytestmark = pytest.mark.slow

PROGRAMS = {
    "right": make_scrabble_program(),
    "misses-za": make_scrabble_program('if word == "ZA": score = 20'),
    "misses-za-qi": make_scrabble_program('if word in ("ZA", "QI"): score = "illegal"'),
    "instructor": make_scrabble_program('if word == "OX": score = 9'),
}
SUITES = {
    "right": "AT ZA OX",
    "misses-za": "QI ZA",
    "misses-za-qi": "GO",
    "tests-only": "QI QX",
    "instructor": "BE ME",
}


@pytest.fixture
def run_class(tmp_path):
    class_directory = make_class(tmp_path / "class", PROGRAMS, SUITES)

    def configure_and_run_class(config="", **options):
        write_files(class_directory, {"tournament.toml": config})
        return tournament.run(class_directory, **{"out": tmp_path / "out"} | options)

    configure_and_run_class.class_directory, configure_and_run_class.output_directory = (
        class_directory,
        tmp_path / "out",
    )
    return configure_and_run_class


def capture_usage_error(run_class, *args, **options):
    with pytest.raises(tournament.UsageError) as exception_info:
        run_class(*args, **options)
    return str(exception_info.value)


def get_case_statuses(results, suite):
    return [case.status for case in results.suites[suite]]


def test_total_is_passed_plus_broke(run_class):
    run_class()
    assert [
        list(row.values()) for row in read_csv_records(run_class.output_directory / "scores.csv")
    ] == [
        # Passes all 5 classmate cases. Its ZA breaks two programs, and its OX the instructor's.
        ["1", "right", "5", "3", "8"],
        # Fails one ZA of 6 cases. Its QI and ZA break one other; its own failure earns nothing.
        ["2", "misses-za", "5", "2", "7"],
        # Fails two ZAs and two QIs of 7 cases.
        ["3", "misses-za-qi", "3", "0", "3"],
        # Has no program, so it passes nothing and is not a target. Its QI breaks one program.
        ["4", "tests-only", "0", "1", "1"],
    ]
    assert read_failures(run_class.output_directory)["instructor"] == {("right", 3): "wrong"}
    matrix = {
        row["implementation"]: row
        for row in read_csv_records(run_class.output_directory / "matrix.csv")
    }
    assert [matrix["misses-za-qi"][suite] for suite in SUITES] == ["1", "2", "0", "1", "0"]


def test_weights_rescore_without_a_launch_and_caps_apply(run_class):
    run_class()
    assert (
        run_class("[scoring]\npass_weight = 0.1\nbreak_weight = 2\nbreak_once = true").launches == 0
    )
    totals = [
        (row["rank"], row["total"])
        for row in read_csv_records(run_class.output_directory / "scores.csv")
    ]
    assert totals == [("1", "4.5"), ("1", "4.5"), ("3", "2"), ("4", "0.3")]
    run_class("[scoring]\nmax_cases = 1")
    assert read_points(run_class.output_directory) == {
        "right": (3, 0), "misses-za": (3, 1), "misses-za-qi": (1, 0), "tests-only": (0, 1)
    }  # fmt: skip


def test_disputes_and_rulings(run_class):
    write_files(run_class.class_directory, {"suites/right.out": "4\n20\n18\n"})
    run_class()
    (dispute,) = [
        row
        for row in read_csv_records(run_class.output_directory / "review.csv")
        if row["topic"] == "disputed"
    ]
    assert (dispute["suite"], dispute["case"]) == ("right", "2")
    assert read_points(run_class.output_directory)["right"] == (5, 3)
    for ruling in (dispute["ruling"], f"{dispute['id']} = 20"):
        assert run_class(f"[rulings]\n{ruling}").launches == 0
        # The ruling makes ZA 20 in every suite, so only misses-za passes it.
        assert read_points(run_class.output_directory)["right"] == (4, 3)
        assert read_points(run_class.output_directory)["misses-za"] == (6, 4)
    run_class(f'[rulings]\n"{dispute["id"]}" = "strike"')
    assert read_points(run_class.output_directory)["right"] == (4, 1)
    assert "neither an answer" in capture_usage_error(
        run_class, f'[rulings]\n"{dispute["id"]}" = "twenty"'
    )
    assert "changes nothing" in run_class('[rulings]\n"000000000000" = "strike"').warnings[-1]


def test_cases_that_earn_nothing(run_class):
    reordered = format_opening_case("QI").replace("(8 8 Q) (8 9 I)", "(8 9 I) (8 8 Q)")
    starter = format_opening_case("X").replace("(8 8 X)", "(8 6 H) (8 7 O) (8 8 R) (8 9 N)")
    suite = [
        format_opening_case("QI"),
        format_opening_case("AT")[1:],
        reordered,
        format_opening_case("ZZ"),
        starter,
        format_opening_case("QX"),
    ]
    write_files(run_class.class_directory, {"suites/tests-only.in": "".join(suite)})
    assert (
        get_case_statuses(run_class(), "tests-only")
        == "counts malformed repeated unfair copied counts".split()
    )
    assert read_points(run_class.output_directory)["right"] == (5, 3)
    assert read_points(run_class.output_directory)["tests-only"] == (0, 1)


def test_only_uncached_launches_are_run(run_class):
    total_launch_count = run_class().launches
    assert run_class().launches == 0
    write_files(
        run_class.class_directory,
        {"implementations/misses-za/run-stdin-test": make_scrabble_program(after="# fixed")},
    )
    assert 0 < run_class().launches < total_launch_count
    assert read_points(run_class.output_directory)["misses-za"] == (6, 2)
    assert run_class(no_cache=True).launches > 0
    assert run_class(timeout=4).launches > 0


def test_a_course_word_list_reaches_referee_and_programs(run_class):
    words_path = (
        write_files(
            run_class.class_directory.parent, {"words.txt": "At\r\nza\r\n".encode("utf-16")}
        )
        / "words.txt"
    )
    word_list_expression = 'open(os.environ["TOURNAMENT_WORDS"], newline="").read().split("\\n")'
    script = make_scrabble_program(
        f'if word.lower() not in {word_list_expression}: score = "illegal"'
    )
    make_class(run_class.class_directory, {"right": script}, {})
    run_class(words=words_path)
    assert "right" not in read_failures(run_class.output_directory)
    assert read_failures(run_class.output_directory)["instructor"]["right", 1 + 2] == "wrong"


def test_a_missing_toolchain_is_not_the_students_fault(run_class):
    if shutil.which("swipl"):
        pytest.skip("Prolog is installed")
    make_class(run_class.class_directory, {"misses-za": "#!/usr/bin/env swipl\n"}, {})
    results = run_class()
    assert "needs swipl" in results.program_results["misses-za"].fault and not results.complete
    assert "misses-za" not in read_failures(run_class.output_directory)
    assert results.standings.loc["misses-za", "status"] == "unjudged"
    assert run_class('unsupported = ["swipl"]').program_results["misses-za"].global_failure
    assert read_points(run_class.output_directory)["right"] == (5, 5)


def test_config_errors_are_reported_with_line_numbers(run_class):
    assert "line 2: timout: no such setting; did you mean timeout" in capture_usage_error(
        run_class, "[limits]\ntimout = 3"
    )
    assert "line 2: right: name a case by its" in capture_usage_error(
        run_class, "[rulings]\nright = 4"
    )
    assert "curly quotes" in capture_usage_error(run_class, "title = \u201cScrabble\u201d")
    assert "line 1" in capture_usage_error(run_class, "title = Scrabble")
    assert "line 3: max_cases" in capture_usage_error(run_class, '[scoring]\n\nmax_cases = "many"')


def test_other_directories_are_never_written(run_class, tmp_path):
    unrelated_directory = write_files(tmp_path / "theirs", {"site/index.html": "mine"})
    assert "not a results directory" in capture_usage_error(run_class, out=unrelated_directory)
    assert [path.name for path in unrelated_directory.rglob("*")] == ["site", "index.html"]
    nested_directory = run_class.class_directory / "implementations/right/results"
    assert "inside" in capture_usage_error(run_class, out=nested_directory)
    original_paths = sorted(run_class.class_directory.rglob("*"))
    run_class()
    assert sorted(run_class.class_directory.rglob("*")) == original_paths


def test_a_results_directory_stays_anonymous(run_class):
    def is_site_named():
        return "misses-za" in (run_class.output_directory / "site/index.html").read_text()

    run_class(anonymous=True)
    run_class()
    assert not is_site_named()
    run_class(anonymous=False)
    assert is_site_named()


def test_an_oversized_suite_is_truncated(run_class):
    write_files(
        run_class.class_directory,
        {"suites/tests-only.in": format_opening_case("QX") * 5000 + format_opening_case("QI") * 9},
    )
    assert Counter(get_case_statuses(run_class(), "tests-only")) == {
        "counts": 1,
        "repeated": 4999,
        "surplus": 1,
    }
    assert read_points(run_class.output_directory)["tests-only"] == (0, 0)


def test_staff_files_beside_a_submissions_archive_are_included(tmp_path):
    files = {
        "a_1001_1_run-stdin-test": make_scrabble_program(),
        "a_1001_2_tests.in": format_opening_case("OX"),
    }
    sibling_files = {
        "submissions.zip": build_zip(files),
        "instructor/run-stdin-test": PROGRAMS["instructor"],
    }
    write_files(
        tmp_path,
        sibling_files | {"robby.in": format_opening_case("AT"), "unrelated/run-stdin-test": ""},
    )
    tournament.run(tmp_path / "submissions.zip", out=tmp_path / "results")
    assert read_points(tmp_path / "results") == {"a": (0, 1)}
    assert read_csv_records(tmp_path / "results/gradebook.csv")[0]["staff_passed"] == "1"


def test_a_classmates_feedback_contains_no_id_from_a_title(run_class):
    write_files(
        run_class.class_directory,
        {"suites/tests-only.in": f"# 481231 me@example.edu tricky\n{format_opening_case('QI')}"},
    )
    run_class()
    feedback_text = (run_class.output_directory / "feedback/misses-za-qi.txt").read_text()
    assert "tricky" in feedback_text and "481231" not in feedback_text and "@" not in feedback_text


def test_a_students_file_takes_precedence_over_the_published_all_in(run_class):
    write_files(
        run_class.class_directory,
        {
            "suites/late/all.in": format_opening_case("AT"),
            "suites/late/own.in": format_opening_case("AT"),
        },
    )
    cases = run_class().suites["late"]
    assert [(case.file, case.status) for case in cases] == [
        ("own.in", "counts"),
        ("all.in", "repeated"),
    ]
