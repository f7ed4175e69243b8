"""Backward compatibility with the results, settings and commands of release c99b4b4.

That release generated `release/results.zip` and `release/case-ids.json` from the classes in
`release/`. Never regenerate them with a later release.
"""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import tournament
from tests import classroom

pytestmark = pytest.mark.slow

RELEASE_DIRECTORY = Path(__file__).with_name("release")
CASE_IDS = json.loads((RELEASE_DIRECTORY / "case-ids.json").read_text())
SETTINGS = """
title = "Every setting"
kind = "scrabble"
staff = ["instructor", "robby"]
words = "words.txt"
build = ""
run = "sh run-stdin-test"
grant = ["tools"]
env = { NAME = "value" }
unsupported = ["ghc"]
[entrants.right]
build = "true"
run = "./run-stdin-test"
[limits]
timeout = 5
build_timeout = 120
memory_mb = 1024
disk_mb = 256
processes = 256
output_kb = 1024
[scoring]
pass_weight = 2
break_weight = 3
break_once = true
min_cases = 1
grade = "total"
max_cases = 5
[rulings]
593f43b96ca2 = 6
c3d76d4f419c = "illegal"
"""
HEADINGS = {
    "scores.csv": "rank,entrant,passed,broke,total",
    "matrix.csv": "implementation,misses-za,right",
    "failures.csv": "implementation,suite,case,verdict,expected,got",
    "review.csv": "topic,suite,detail,case,id,file,line,claimed,expected,ruling",
    "gradebook.csv": "name,id,email,late,rank,total,passed,possible,broke,cases,staff_passed,"
    "staff_possible",
}


@pytest.fixture
def output_directory(tmp_path):
    with zipfile.ZipFile(RELEASE_DIRECTORY / "results.zip") as archive:
        archive.extractall(tmp_path / "results")
    return tmp_path / "results"


def read_stored_rounds(output_directory):
    files = (path for path in output_directory.glob("rounds/week-[12]*/**/*") if path.is_file())
    return {path.relative_to(output_directory): path.read_bytes() for path in files}


def test_a_results_directory_opens_with_its_rounds_and_aliases(output_directory):
    rounds, alias_data = (
        read_stored_rounds(output_directory),
        json.loads((output_directory / "keys/aliases.json").read_text()),
    )
    results = tournament.run(RELEASE_DIRECTORY / "scrabble", out=output_directory, round="Week 3")
    assert results.standings["total"].to_dict() == {"right": 3, "misses-za": 1, "instructor": 4}
    assert read_stored_rounds(output_directory) == rounds and len(rounds) > 20
    assert (
        alias_data.items()
        <= json.loads((output_directory / "keys/aliases.json").read_text()).items()
    )
    progress = (output_directory / "site/progress.html").read_text()
    for expected_text in ("Week 1", "Week 2", "Week 3", "plucky-wombat-73", "lunar-ferret-55"):
        assert expected_text in progress
    assert "misses-za" not in progress
    for page in output_directory.glob("rounds/week-[12]*/pages/entrants/*.html"):
        published_path = (
            output_directory / "site/rounds" / page.parents[2].name / "entrants" / page.name
        )
        assert published_path.exists()


@pytest.mark.parametrize("kind", CASE_IDS)
def test_case_ids_in_rulings_are_unchanged(kind, tmp_path):
    class_directory = shutil.copytree(RELEASE_DIRECTORY / kind, tmp_path / "class")
    strikes = [f'{id} = "strike"\n' for ids in CASE_IDS[kind].values() for id in ids]
    with (class_directory / "tournament.toml").open("a") as settings:
        settings.writelines(["[rulings]\n", *strikes])
    suites = tournament.run(class_directory, out=tmp_path / "out").suites
    assert {name: [case.id for case in cases] for name, cases in suites.items()} == CASE_IDS[kind]
    assert {case.status for cases in suites.values() for case in cases} == {"struck"}


def test_documented_settings_options_and_columns(tmp_path):
    class_directory = shutil.copytree(RELEASE_DIRECTORY / "scrabble", tmp_path / "class")
    classroom.write_files(
        tmp_path, {"a.toml": SETTINGS, "words.txt": "at\nza\ngo\n", "tools/a": ""}
    )
    options = ("--config", "a.toml", "-j", 2, "--timeout", 4, "--words", "words.txt", "--named")
    extra_options = (
        "--isolate",
        "suite",
        "--no-cache",
        "--no-sandbox",
        "--round",
        "One",
        "--out",
        "out",
    )
    classroom.run_cli("run", class_directory, "--dry-run", cwd=tmp_path)
    classroom.run_cli("run", class_directory, *options, *extra_options, cwd=tmp_path)
    for name, heading in HEADINGS.items():
        assert (tmp_path / "out" / name).read_text().startswith(heading)
    assert (tmp_path / "out/scores.csv").read_text().split()[1:] == [
        "1,right,2,1,7",
        "2,misses-za,1,0,2",
    ]


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("tournament init new --kind pvcheck", 0),
        ("tournament check suites/right.in", 0),
        ("tournament explain suites/right.in 1 --game", 0),
        ("tournament generate -n 3 --seed 1 --out new.in && test -s new.out", 0),
        ("tournament generate --against implementations/right --seconds 1 --timeout 5", 1),
        ('test "$(run-stdin-test < suites/right.in | xargs)" = "4 22"', 0),
        ('test -s "$(run-stdin-test --words-path)"', 0),
        ("testing cat suites ./suites/../../copy --exact -t 5 -j 2", 0),
        ("pvcheck -f ../pvcheck/suites/author.test -l log sh ../pvcheck/*/says-one/main.sh", 2),
    ],
)
def test_documented_commands(tmp_path, command, status):
    shutil.copytree(RELEASE_DIRECTORY, tmp_path, dirs_exist_ok=True)
    shutil.copytree(RELEASE_DIRECTORY / "scrabble/suites", tmp_path / "copy")
    (tmp_path / "scrabble/implementations/right/run-stdin-test").chmod(0o755)
    env = {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
    completed_process = subprocess.run(
        command, shell=True, cwd=tmp_path / "scrabble", env=env, capture_output=True
    )
    assert (completed_process.returncode, b"Traceback" in completed_process.stderr) == (
        status,
        False,
    ), completed_process
