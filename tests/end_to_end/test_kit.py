"""A student who has only the kit gets from `check` what the tournament will decide."""

import json
import subprocess
import sys
import tomllib
import zipfile
from xml.etree import ElementTree

import pytest

import tournament
from tests.classroom import run_cli, write_files

pytestmark = pytest.mark.slow
DOUBLER = ". ./factor.sh; read n; echo $((n * FACTOR))\n"
CLASS_FILES = {
    "tournament.toml": """title = "Doubling"
kind = "pairs"
run = "sh main.sh"
reference = "SECRET-solution"
provide = "starter"
validator = "SECRET-validator"
planted = "SECRET-planted"
hidden = ["SECRET/*"]
env = { TOKEN = "SECRET" }
timezone = "America/Chicago"
deadline = 2099-02-04T12:00:00
[scoring]
min_cases = 2
late_penalty = 0.1
weights = { "SECRET/*" = 2 }
[limits]
timeout = 7
[rulings]
5ec2e75ec2e7 = { answer = "SECRET" }
[entrants.SECRET-solution]
run = "sh main.sh # SECRET"
""",
    "starter/factor.sh": "FACTOR=2\n",
    "SECRET-validator/run-stdin-test": "#!/bin/sh\nexit 0 # SECRET\n",
    "SECRET-planted/zero/main.sh": "echo 0 # SECRET\n",
    "SECRET-solution/main.sh": f"{DOUBLER}# SECRET\n",
    "SECRET-solution/example.in": "21\n",
    "SECRET-solution/SECRET/1.in": "777001\n",
}


@pytest.fixture
def kit_directory(tmp_path):
    output = run_cli("kit", write_files(tmp_path / "class", CLASS_FILES), "--out", tmp_path / "kit")
    assert "with 1 public case:" in output
    return tmp_path / "kit"


def test_a_kit_has_the_real_settings_and_nothing_private(kit_directory):
    files = {
        path.relative_to(kit_directory).as_posix(): path.read_bytes()
        for path in kit_directory.rglob("*")
        if path.is_file() and path.suffix != ".whl"
    }
    for name, content in files.items():
        assert not any(s in name or s.encode() in content for s in ("SECRET", "777001", "5ec2e7"))
    assert [content for name, content in files.items() if name.endswith(".out")] == [b"42\n"]
    assert tomllib.loads(files["tournament.toml"].decode())["limits"] == {"timeout": 7}
    for text in ("sh main.sh", "at least 2 cases", "7 s", "2099-02-04, 12:00 CST", "costs 10%"):
        assert text in files["README.md"].decode()


def test_the_wheel_installs_the_command_without_sample_solutions(kit_directory, tmp_path):
    (wheel,) = kit_directory.glob("course/*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "/sample/" in name]
    options = ("-q", "--no-deps", "--no-index", "--no-compile", "--target", tmp_path / "lib")
    subprocess.run([sys.executable, "-m", "pip", "install", *options, wheel], check=True)
    assert (tmp_path / "lib/bin/tournament").exists()
    assert (tmp_path / "lib/tournament/kit/templates/README.md.j2").exists()


def test_check_and_the_tournament_agree_on_work_made_in_the_kit(kit_directory, tmp_path):
    work = {
        "main.sh": DOUBLER,
        "tests/answered.in": "1\n",
        "tests/answered.out": "2\n",
        "tests/unanswered.in": "2\n",
        "tests/copy.in": "21\n",
    }
    write_files(kit_directory, work)
    output = run_cli("check", "--report", tmp_path / "report.xml", cwd=kit_directory)
    assert "2 of 3 cases count" in output and "public cases: 1 of 1 right" in output
    suite = ElementTree.parse(tmp_path / "report.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("6", "0")

    kit_directory.rename(tmp_path / "class/student")
    results = tournament.run(tmp_path / "class", out=tmp_path / "out")
    assert {case.title: case.status for case in results.suites["student"]} == {
        "answered": "counts",
        "copy": "copied",
        "unanswered": "counts",
    }
    assert set(results.verdicts.loc["student"]) == {"pass"}


def test_reports_name_each_failure_as_text(kit_directory, tmp_path):
    write_files(kit_directory, {"main.sh": r"printf '<&\033'", "1.in": "1\n", "1.out": "2\n"})
    for name in ("report.xml", "results.json"):
        run_cli("check", "--report", tmp_path / name, cwd=kit_directory, status=1)
    failures = ElementTree.parse(tmp_path / "report.xml").findall(".//failure")
    assert [failure.get("message") for failure in failures] == [
        "1 of 1 cases count; you need 2",
        "wrong",
        "wrong",
    ]
    assert r"<&\x1b" in failures[1].text
    report = json.loads((tmp_path / "results.json").read_text())
    assert report["score"] == 0
    assert [test["status"] for test in report["tests"]] == ["passed", *["failed"] * 3]


def test_check_tells_published_cases_from_the_students_own(tmp_path):
    settings = 'kind = "pairs"\nrun = "sh main.sh"\nreference = "instructor"\n'
    files = {f"{name}/main.sh": "cat" for name in ("instructor", "author", "copier")}
    files |= {"author/1.in": "first\n", "copier/1.in": "second\n"}
    files["tournament.toml"] = f"{settings}[scoring]\nmin_cases = 1"
    class_directory, out = write_files(tmp_path / "class", files), tmp_path / "out"
    tournament.run(class_directory, out=out, round="One")
    (bank,) = out.glob("site/**/all-rounds.zip")

    def check(*options):
        return run_cli("check", "work", "--config", "class/tournament.toml", *options, cwd=tmp_path)

    # The author's case, retyped from feedback, beside the copier's own from the downloads.
    write_files(tmp_path / "work", {"main.sh": "cat", "pasted.in": "first\n"})
    zipfile.ZipFile(out / "site/suites/copier.zip").extractall(tmp_path / "work")
    assert "2 of 2 cases count" in check()
    output = check("--published", bank, "--name", "copier")
    assert "1 of 2 cases count" in output and "(pasted) earns nothing" in output
    (tmp_path / "work/pasted.in").rename(class_directory / "copier/pasted.in")
    cases = tournament.run(class_directory, out=out, round="Two").suites["copier"]
    assert [case.status for case in cases] == ["counts", "copied"]
