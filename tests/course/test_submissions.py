import pytest

from tests.course.packing import build_zip, write_files
from tournament.core.errors import UsageError
from tournament.core.suite_files import Naming
from tournament.course.intake.entrants import read_submission
from tournament.course.intake.files import iter_program_files
from tournament.course.settings import Settings

ENTRY_POINT = "run-stdin-test"


def list_program_files(entrant):
    return [name for name, _ in iter_program_files(entrant.program)]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ([f"a/{ENTRY_POINT}", f"a/old/{ENTRY_POINT}"], [f"old/{ENTRY_POINT}", ENTRY_POINT]),
        ([f"src/{ENTRY_POINT}", "docs/Makefile"], [ENTRY_POINT]),
        (["makefile", f"bin/{ENTRY_POINT}"], [f"bin/{ENTRY_POINT}", "makefile"]),
        (
            [ENTRY_POINT, "venv/pyvenv.cfg", "venv/x", "__pycache__/x", ".cargo/x"],
            [".cargo/x", ENTRY_POINT],
        ),
        ([ENTRY_POINT, "results/.tournament-results", "results/all.in"], [ENTRY_POINT]),
    ],
)
def test_shallowest_program_is_selected_without_ignored_files(read_student, files, expected):
    entrant = read_student(dict.fromkeys(files, ""))
    assert list_program_files(entrant) == expected
    assert not entrant.suite_files


@pytest.mark.parametrize(
    "name", [f"{ENTRY_POINT}.sh", "run_stdin_test", "Run-Stdin-Test", f"{ENTRY_POINT}.py"]
)
def test_misnamed_entry_point_is_accepted_and_reported(read_student, name):
    entrant = read_student({name: "#!/bin/sh\n", "t.in": ""})
    assert (entrant.program / ENTRY_POINT).read_text() == "#!/bin/sh\n"
    assert entrant.problems == (f"{name}: taken as {ENTRY_POINT}, the name it must have",)


def test_script_is_not_renamed_if_makefile_builds_entry_point(read_student):
    entrant = read_student(
        {"Makefile": f"{ENTRY_POINT}: {ENTRY_POINT}.sh\n", f"{ENTRY_POINT}.sh": ""}
    )
    assert list_program_files(entrant) == ["Makefile", f"{ENTRY_POINT}.sh"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([f"v1/{ENTRY_POINT}", f"v2/{ENTRY_POINT}"], "can't tell which is the program"),
        (["run_stdin_test", f"{ENTRY_POINT}.sh"], "can't tell which is meant"),
        ([f"{ENTRY_POINT}.py"], "needs a #! line"),
        (["main.zig"], "found no run-stdin-test, Makefile or source files in a known language"),
        (["a.py", "b.py"], "ambiguous entry point: a.py, b.py;"),
        (["work.rar"], "not a zip or tar"),
    ],
)
def test_missing_program_reports_cause_and_retains_tests(read_student, files, cause):
    entrant = read_student(dict.fromkeys([*files, "t.in"], "text"))
    assert entrant.program is None and len(entrant.suite_files) == 1
    assert cause in entrant.problems[0]


@pytest.mark.parametrize(
    ("files", "build", "expected"),
    [
        ({"hw/final/main.c": "", "README.md": "", "tests/1.in": ""}, "gcc *.c", ["main.c"]),
        ({"main/main.c": ""}, "gcc main.c", ["main.c"]),
        ({"hw/src/main.c": ""}, "gcc src/*.c", ["src/main.c"]),
        ({"hw.zip": build_zip({"hw/main.c": ""}), "1.in": ""}, "gcc *.c", ["main.c"]),
        ({"README.md": "", "1.in": "", "1.out": ""}, "gcc *.c", None),
    ],
)
def test_source_root_is_found_without_an_entry_point(read_student, files, build, expected):
    entrant = read_student(files, build=build, run="./main")
    assert (entrant.program and list_program_files(entrant)) == expected


def test_commands_for_one_entrant(read_student):
    assert list_program_files(
        read_student({"x.py": ""}, entrants={"s": {"run": "python3 x.py"}})
    ) == ["x.py"]


@pytest.mark.parametrize(("inputs", "outputs"), [("", ""), ("in/", "out/"), ("sqInput/", "want/")])
def test_pairs_by_stem_in_natural_order(read_student, inputs, outputs):
    files = {f"{inputs}{n}.in": f"{n}" for n in (10, 2, 1)}
    entrant = read_student(files | {f"{outputs}{n}.OUT": f"{n}" for n in (10, 2, 7)})
    pairs = [(f.label, f.answers and f.answers.read_text()) for f in entrant.suite_files]
    assert pairs == [("1.in", None), ("2.in", "2"), ("10.in", "10")]
    assert any("7.OUT" in problem for problem in entrant.problems)


def test_answers_are_paired_within_their_directory(read_student):
    files = {
        f"{group}/{direction}/1.{direction}": group
        for group in ("easy", "hard")
        for direction in ("in", "out")
    }
    assert [file.answers.read_text() for file in read_student(files).suite_files] == [
        "easy",
        "hard",
    ]


def test_build_inputs_and_binaries_are_not_tests(read_student):
    files = {"Makefile.in": "", "config.h.in": "", "a.in": "", "a.out": b"\x7fELF", "b.in.txt": ""}
    actual = [(file.label, file.answers) for file in read_student(files).suite_files]
    assert actual == [("a.in", None), ("b.in.txt", None)]


def test_custom_input_suffix(read_student):
    entrant = read_student({"t.test": "", "t.out": "", "x.in": ""}, naming=Naming(".test", None))
    assert [(file.label, file.answers) for file in entrant.suite_files] == [("t.test", None)]


def test_tests_in_an_archive_beside_the_starter_suite(read_student):
    entrant = read_student({ENTRY_POINT: "", "robby.in": "", "mine.zip": build_zip({"t.in": ""})})
    assert [file.label for file in entrant.suite_files] == ["mine/t.in", "robby.in"]


def test_read_submission_retains_full_labels(tmp_path):
    write_files(tmp_path, {"hw.zip": build_zip({f"hw/{ENTRY_POINT}": "", "hw/tests/t.in": ""})})
    (tmp_path / "scratch").mkdir()
    entrant = read_submission(tmp_path / "hw.zip", Settings(), Naming(), tmp_path / "scratch")
    assert (entrant.name, entrant.suite_files[0].label) == ("hw", "hw/tests/t.in")
    assert list_program_files(entrant) == [ENTRY_POINT, "tests/t.in"]


def test_hidden_generated_and_ignored_entries_are_not_entrants(read_entrants, class_directory):
    files = {
        "s/t.in": "",
        f"s/{ENTRY_POINT}": "",
        "README.md": "",
        "tournament.toml": "",
        ".github/x.in": "",
        "env/pyvenv.cfg": "",
        "old/.tournament-results": "",
        "old/all.in": "",
        "results/all.in": "",
        f"tools/validator/{ENTRY_POINT}": "",
    }
    entrants, warnings = read_entrants(
        files, ignored_paths=[class_directory / "results", class_directory / "tools/validator"]
    )
    assert list(entrants) == ["s"] and not warnings


def test_directories_outside_implementations_are_not_entrants(read_entrants):
    files = {
        f"implementations/s/{ENTRY_POINT}": "",
        "tests/data/x.in": "",
        f"stray/{ENTRY_POINT}": "",
    }
    entrants, warnings = read_entrants(files | {"suites/s.in": ""})
    assert list(entrants) == ["s"]
    assert warnings == "stray: not read, as it is outside implementations/"


def test_class_with_one_student(read_entrants):
    assert list(read_entrants({f"solo/hw/{ENTRY_POINT}": "", "solo/tests/t.in": ""})[0]) == ["solo"]


def test_unknown_and_similar_names_produce_warnings(read_entrants):
    files = {
        f"implementations/no-bingo/{ENTRY_POINT}": "",
        "suites/no_bingo.in": "",
        "suites/x.out": "",
    }
    entrants, warnings = read_entrants(
        files, staff=["ta"], reference="gone", entrants={"nobingo": {}}
    )
    assert list(entrants) == ["no-bingo", "no_bingo"]
    assert "the suite no_bingo and the program no-bingo" in warnings
    assert "staff: nobody is named ta" in warnings and "nobody is named gone" in warnings
    assert "nobody is named nobingo; did you mean" in warnings
    assert "there is no x.in" in warnings


def test_archive_does_not_replace_directory_with_the_same_name(read_entrants):
    entrants, _ = read_entrants(
        {"instructor/t.in": "real", "instructor.zip": build_zip({"t.in": "other"})}
    )
    actual = {
        entrant.suite_files[0].path.read_text(): entrant.is_staff for entrant in entrants.values()
    }
    assert actual == {"real": True, "other": False}


def test_ids_and_addresses_are_not_public(read_entrants):
    files = ["mailed@uni.edu/mailed@uni.edu.in", "s20271234/20271234_t.in", "named_20275678/t.in"]
    entrants, _ = read_entrants(dict.fromkeys(files, ""))
    public = " ".join(
        f"{entrant.name} {entrant.suite_files[0].label}" for entrant in entrants.values()
    )
    assert "2027" not in public and "uni.edu" not in public
    assert entrants["mailed"].members[0].email == "mailed@uni.edu"
    assert {entrant.members[0].id for entrant in entrants.values()} == {"", "20271234", "20275678"}


@pytest.mark.parametrize(
    ("files", "path", "message"),
    [
        ({"README.md": ""}, ".", "no class here"),
        ({}, "gone", "No such file"),
        ({ENTRY_POINT: "", "t.in": ""}, ".", "tournament check"),
        ({"c.zip": "<html>"}, "c.zip", "not a zip or tar"),
        ({"t.in": ""}, "t.in", "not a directory"),
    ],
)
def test_invalid_class_path_raises_usage_error(
    read_entrants, class_directory, files, path, message
):
    with pytest.raises(UsageError, match=message):
        read_entrants(files, path=class_directory / path)
