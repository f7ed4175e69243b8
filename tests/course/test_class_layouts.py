"""Milestone directories, provided files, flat classes, and collisions with staff names."""

import io
import tarfile

import pytest

from tests.course.packing import build_zip, write_files
from tournament.core.errors import UsageError
from tournament.core.suite_files import Naming
from tournament.course.intake.files import iter_program_files
from tournament.kinds.pairs.kind import Pairs

ENTRY_POINT = "run-stdin-test"
MILESTONE_FILES = dict.fromkeys(
    ["hw3/run", "hw3/1.in", "hw4/run", "hw4/Tests/2.in", "lib/x.py"], ""
)


def list_program_files(entrant):
    return entrant.program and [name for name, _ in iter_program_files(entrant.program)]


def get_labels(entrant):
    return [file.label for file in entrant.suite_files]


def prepend_directory(directory, files):
    return {f"{directory}/{name}": text for name, text in files.items()}


@pytest.mark.parametrize("setting", ["hw4", "./hw4/"])
def test_milestone_retains_all_files_and_only_its_own_tests(read_entrants, setting):
    files = prepend_directory("plain", MILESTONE_FILES) | {
        "packed.zip": build_zip(prepend_directory("repo-main", MILESTONE_FILES))
    }
    entrants, _ = read_entrants(
        files | {"behind/hw3/run": "", "behind/hw3/1.in": ""}, folder=setting, run="./run"
    )
    for name in ("plain", "packed"):
        assert list_program_files(entrants[name]) == sorted(MILESTONE_FILES)
        assert get_labels(entrants[name]) == ["2.in"]
    assert entrants["behind"].program is None and not get_labels(entrants["behind"])
    assert "in a folder named hw4" in entrants["behind"].problems[0]


def test_staff_and_separate_suites_need_no_milestone_directory(read_entrants):
    files = {f"implementations/s/hw4/{ENTRY_POINT}.sh": "", "suites/s/1.in": ""}
    entrants, _ = read_entrants(
        files | {f"instructor/{ENTRY_POINT}": "", "instructor/2.in": ""}, folder="hw4"
    )
    assert f"hw4/{ENTRY_POINT}" in list_program_files(entrants["s"]) and get_labels(
        entrants["s"]
    ) == ["1.in"]
    assert f"hw4/{ENTRY_POINT}" in list_program_files(entrants["instructor"])
    assert get_labels(entrants["instructor"]) == ["2.in"]


def test_a_provided_makefile_makes_bare_sources_a_program(read_entrants, class_directory):
    files = {
        "starter/Makefile": f"{ENTRY_POINT}: driver.c src/list.c\n",
        "starter/driver.c": "",
        "wrapped/lab/src/list.c": "",
        "tests-only/1.in": "",
    }
    entrants, _ = read_entrants(
        files, provide="starter", ignored_paths=[class_directory / "starter"]
    )
    assert {name: list_program_files(entrant) for name, entrant in entrants.items()} == {
        "wrapped": ["src/list.c"],
        "tests-only": None,
    }


@pytest.mark.parametrize(
    ("build", "expected_filename"), [("gcc *.c", "first.c"), ("gcc -o main main.c", "main.c")]
)
@pytest.mark.parametrize("prefix", ["", "submissions/"])
def test_flat_directory_of_sources_is_a_class(read_entrants, prefix, build, expected_filename):
    files = {f"{prefix}{name}": "" for name in ("first.c", "second.c", "second.in")}
    entrants, _ = read_entrants(files | {"instructor/1.in": ""}, build=build, run="./main")
    assert list(entrants) == ["first", "instructor", "second"]
    assert list_program_files(entrants["first"]) == [expected_filename] and get_labels(
        entrants["second"]
    ) == ["second.in"]


def test_submissions_directory_may_contain_one_submission(read_entrants):
    assert list(read_entrants({f"submissions/early/{ENTRY_POINT}": "", "robby.in": ""})[0]) == [
        "early",
        "robby",
    ]


def test_instructor_script_is_not_an_entrant(read_entrants):
    entrants, warnings = read_entrants(
        {"a/x.py": "", "b/x.py": "", "upload.py": ""}, run="python3 x.py"
    )
    assert list(entrants) == ["a", "b"] and "upload.py: not a submission" in warnings


def test_class_without_programs_warns_to_set_build_and_run(read_entrants):
    entrants, warnings = read_entrants({"first.zig": "", "second.zig": "", "instructor/1.in": ""})
    assert not any(entrant.program for entrant in entrants.values())
    assert "no student's program was found" in warnings and "build and run" in warnings


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        (("*-in.json", None), r"inputs: no file in the class is named \*-in.json"),
        ((None, "*-out.json"), r"answers: no test has a file named \*-out.json"),
    ],
)
def test_pattern_without_matches_raises_usage_error(read_entrants, patterns, message):
    with pytest.raises(UsageError, match=message):
        read_entrants(
            {f"s/{ENTRY_POINT}": "", "s/1.in": "", "s/1.out": ""},
            naming=Naming().with_patterns(*patterns),
        )


def test_companion_files_are_not_entrants(read_entrants):
    files = {"suites/s.in": "", "suites/s.args": "", "suites/s.files/data": ""}
    entrants, _ = read_entrants(files, naming=Naming(companion_suffixes=(".args", ".files/")))
    assert list(entrants) == ["s"]


def test_standalone_suite_includes_mentioned_data_but_not_other_suites(read_entrants):
    files = {"suites/s.in": "data/words other/", "suites/data/words": ""}
    entrants, _ = read_entrants(files | {"suites/other/t.zip": build_zip({"t.in": ""})})
    assert list(entrants) == ["other", "s"]


def test_a_student_may_be_called_robby_where_there_is_no_starter_suite(read_entrants):
    entrants, _ = read_entrants({f"robby/{ENTRY_POINT}": "", "instructor/1.in": ""}, kind=Pairs)
    assert not entrants["robby"].is_staff


def test_program_named_after_starter_suite_requires_explicit_staff(read_entrants):
    with pytest.raises(UsageError, match=r"robby has a program.*rename.*staff = "):
        read_entrants({f"robby/{ENTRY_POINT}": "", "robby.in": "", f"other/{ENTRY_POINT}": ""})
    assert read_entrants(staff=["instructor", "robby"])[0]["robby"].is_staff
    assert not read_entrants(staff=["instructor"])[0]["robby"].is_staff


def test_uncompressed_tar_may_start_with_zip_signature(read_entrants):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        archive.addfile(tarfile.TarInfo("PKGBUILD"))
        archive.addfile(tarfile.TarInfo("t.in"))
    assert get_labels(read_entrants({"s.tar": content.getvalue()})[0]["s"]) == ["t.in"]


def test_shift_jis_trailing_byte_is_not_a_path_separator(read_entrants):
    archive = build_zip({ENTRY_POINT: "", "XY.txt": "", "sub\\caYZ.txt": ""})
    archive = archive.replace(b"XY.txt", "表.txt".encode("shift_jis"))  # 95 5C
    archive = archive.replace(b"caYZ.txt", "cé\\a.txt".encode("cp437"))
    depths = sorted(
        name.count("/") for name in list_program_files(read_entrants({"s.zip": archive})[0]["s"])
    )
    assert depths == [0, 0, 2]


@pytest.mark.parametrize("is_archived", [False, True])
@pytest.mark.parametrize(
    ("script", "expect_problem"), [(".venv/bin/python x.py", True), ("python3", False)]
)
def test_excluded_virtual_environment_is_reported_if_used(
    read_entrants, is_archived, script, expect_problem
):
    files = {ENTRY_POINT: script, ".venv/pyvenv.cfg": "", ".venv/lib/x.py": "", "t.in": ""}
    entrants, _ = read_entrants(
        {"s.zip": build_zip(files)} if is_archived else prepend_directory("s", files)
    )
    assert (
        any("virtual environment" in problem for problem in entrants["s"].problems)
        == expect_problem
    )


def test_oversized_suite_reports_only_the_size_limit(read_entrants, class_directory):
    write_files(class_directory, {f"s/{ENTRY_POINT}": "", "s/t.in": bytes((10 << 20) + 1)})
    (problem,) = read_entrants()[0]["s"].problems
    assert "larger than the limit" in problem
