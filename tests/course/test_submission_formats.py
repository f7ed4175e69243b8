"""Every submission format of the same class yields the same programs and tests."""

import pytest

from rules.text import read_text
from tests.course.packing import FORMATS, VARIATIONS, pack_class, write_files
from tournament.course.intake.files import iter_program_files

SCRIPT_TEMPLATE = "#!/bin/sh\necho {}\n"
CLASS_FILES = {
    "implementations/instructor/run-stdin-test": SCRIPT_TEMPLATE.format("instructor"),
    "implementations/has-both/run-stdin-test": SCRIPT_TEMPLATE.format("has-both"),
    "implementations/has-both/helper.py": "pass\n",
    "implementations/no_tests/run-stdin-test": SCRIPT_TEMPLATE.format("no_tests"),
    "implementations/compiled/Makefile": "run-stdin-test: src/main.c\n",
    "implementations/compiled/src/main.c": "int main;\n",
    "suites/robby.in": "(starter)\n\n",
    "suites/instructor.in": "(staff)\n\n",
    "suites/has-both.in": "(one)\n\n(two)\n\n(three)\n",
    "suites/has-both.out": "1\n2\n3\n",
    "suites/compiled.in": "(four)\n\n(five)\n",
    "suites/no-program.in": "(six)\n",
}
EXPECTED_PLAYS = {
    "robby": ["(starter)"],
    "instructor": ["(staff)"],
    "has-both": ["(one)", "(two)", "(three)"],
    "compiled": ["(four)", "(five)"],
    "no-program": ["(six)"],
    "no_tests": [],
}


def snapshot_mtimes(directory):
    return {path: path.stat().st_mtime_ns for path in directory.rglob("*")}


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize(
    "variations",
    [
        pytest.param((), id="clean"),
        *(pytest.param((name,), id=name, marks=pytest.mark.slow) for name in VARIATIONS),
        pytest.param(VARIATIONS, id="everything"),
    ],
)
def test_every_format_with_every_variation(
    tmp_path, class_directory, read_entrants, format_name, variations
):
    packed = pack_class(
        write_files(tmp_path / "source", CLASS_FILES), class_directory, format_name, variations
    )
    initial_mtimes = snapshot_mtimes(class_directory)
    entrants, warnings = read_entrants(path=packed.path)

    assert snapshot_mtimes(class_directory) == initial_mtimes
    assert list(entrants) == sorted(packed.names.values())
    assert not warnings
    entrants_by_source_name = {name: entrants[packed.names[name]] for name in EXPECTED_PLAYS}
    assert {name for name in entrants_by_source_name if entrants_by_source_name[name].is_staff} == {
        "instructor",
        "robby",
    }
    for name, plays in EXPECTED_PLAYS.items():
        tokens = [
            token
            for file in entrants_by_source_name[name].suite_files
            for token in read_text(file.path).split()
        ]
        has_starter_copy = (
            "starter-copy" in variations and plays and not entrants_by_source_name[name].is_staff
        )
        assert [token for token in tokens if "(" in token] == plays + ["(starter)"] * bool(
            has_starter_copy
        )
    answers = [
        file.answers for file in entrants_by_source_name["has-both"].suite_files if file.answers
    ]
    assert "".join(map(read_text, answers)).split() == ["1", "2", "3"]

    programs = {
        name: dict(iter_program_files(entrant.program))
        for name, entrant in entrants_by_source_name.items()
        if entrant.program
    }
    assert programs.keys() == {"instructor", "has-both", "no_tests", "compiled"}
    assert {"Makefile", "src/main.c"} <= programs["compiled"].keys()
    assert {"run-stdin-test", "helper.py"} <= programs["has-both"].keys()
    for name in ("instructor", "has-both", "no_tests"):
        script = programs[name].get("started", programs[name]["run-stdin-test"])
        assert script.read_text().split()[-1] == name
        assert not [file for file in programs[name] if "MACOSX" in file or ".git/" in file]
