"""A correct program passes in every installed language, given only the settings `doctor` prints.

Set TOURNAMENT_ALL_TOOLCHAINS=1 to include the slow toolchains.
"""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest

from tests.classroom import (
    OPENING_SCORES,
    build_cli_command,
    format_opening_case,
    read_csv_records,
    read_failures,
    write_files,
)
from tests.process.lookup_programs import CARGO_TOML, FAST_PROGRAMS, SLOW_PROGRAMS
from tests.process.machines import run_with_traits
from tournament.kinds.scrabble.kind import Scrabble

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux"),
]
INCLUDE_SLOW_TOOLCHAINS = bool(os.environ.get("TOURNAMENT_ALL_TOOLCHAINS"))
PROGRAMS = {
    name: program
    for name, program in (
        FAST_PROGRAMS | SLOW_PROGRAMS if INCLUDE_SLOW_TOOLCHAINS else FAST_PROGRAMS
    ).items()
    if shutil.which(program.command)
}
WORDS = ("AT", "ZA", "QX")
KIND_MACHINE_PAIRS = [("scrabble", ""), ("pairs", "no_namespaces")]
if INCLUDE_SLOW_TOOLCHAINS:
    KIND_MACHINE_PAIRS += [("pairs", ""), ("scrabble", "no_namespaces")]


def extract_play_line(case_text):
    return case_text.strip().splitlines()[-1]


@pytest.fixture(scope="module")
def path_setting(tmp_path_factory):
    """Return the `path` setting: a course's virtual environment, plus what `doctor` adds."""
    course_directory = tmp_path_factory.mktemp("course")
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", course_directory / "venv"], check=True
    )
    write_files(next(course_directory.glob("venv/lib/*/site-packages")), {"course_only.py": ""})
    directories = [
        *os.environ.get("TOURNAMENT_TEST_PATH", "").split(),
        str(course_directory / "venv/bin"),
    ]
    if not INCLUDE_SLOW_TOOLCHAINS:
        return directories
    write_files(course_directory, {"class/tournament.toml": f"path = {json.dumps(directories)}"})
    completed_process = subprocess.run(
        build_cli_command("doctor", course_directory / "class"), capture_output=True, text=True
    )
    return tomllib.loads(completed_process.stdout.partition("[table].")[2]).get("path", directories)


@pytest.mark.parametrize(("kind", "machine"), KIND_MACHINE_PAIRS)
def test_correct_programs_pass(tmp_path, path_setting, kind, machine):
    answers = {extract_play_line(format_opening_case(word)): OPENING_SCORES[word] for word in WORDS}
    answers |= {
        extract_play_line(case.input.stdin.decode()): case.expected for case in Scrabble().starters
    }
    table = "".join(f"{line}\n{answer}\n" for line, answer in answers.items())
    settings = f'kind = "{kind}"\npath = {json.dumps(path_setting)}\n'
    files = {"suites/instructor.in": "".join(map(format_opening_case, WORDS))}
    if kind == "pairs":
        files = {f"suites/instructor/{word}.in": format_opening_case(word) for word in WORDS}
        files |= {f"suites/instructor/{word}.out": OPENING_SCORES[word] for word in WORDS}
    for name, program in PROGRAMS.items():
        settings += (
            f'[entrants.{name}]\nbuild = "{program.build_command}"\nrun = "{program.run_command}"\n'
        )
        program_files = {
            program.file_name: f"{program.source}\n",
            "table": table,
            "Cargo.toml": CARGO_TOML,
        }
        write_files(tmp_path / "class/implementations" / name, program_files)
    write_files(tmp_path / "class", files | {"tournament.toml": settings})
    run_with_traits(machine, build_cli_command("run", "class"), cwd=tmp_path)
    assert read_failures(tmp_path / "results") == {}
    pass_counts = {
        row["name"]: row["staff_passed"]
        for row in read_csv_records(tmp_path / "results/gradebook.csv")
    }
    assert pass_counts == dict.fromkeys(PROGRAMS, str(len(WORDS)))
