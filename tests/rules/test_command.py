import os
import pty
import subprocess
import sys

import pytest

from tests.rules.builders import ROBBY, ROOT

INSTRUCTOR = ROOT / "implementations" / "instructor" / "run-stdin-test"


def run_referee(*arguments, python_flags=(), **options):
    command = [sys.executable, *python_flags, INSTRUCTOR, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


def test_prints_only_one_line_per_case():
    process = run_referee(input=ROBBY)
    assert (process.returncode, process.stdout, process.stderr) == (0, "14\n9\n25\n16\n16\n", "")


def test_imports_no_slow_packages():
    process = run_referee(python_flags=["-X", "importtime"], input="")
    imported = {line.split("|")[-1].strip() for line in process.stderr.splitlines()}
    assert (process.returncode, process.stdout) == (0, "")
    assert "pyparsing" in imported
    assert not imported & {"pandas", "numpy", "matplotlib", "typer", "rich", "tournament"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "answers", "message"),
    [
        (ROBBY.replace("(10 10 E))", "(10 10 E)"), "14\n9\n", "case 3, line 50, column 1: "),
        (ROBBY.replace("HORN", "horn"), "14\n", "upper case"),
    ],
)
def test_answers_stop_at_a_malformed_case(text, answers, message):
    process = run_referee(input=text)
    assert (process.returncode, process.stdout) == (2, answers)
    assert message in process.stderr


def test_words_option_overrides_environment_variable(tmp_path):
    (tmp_path / "horn").write_text("horn\n")
    (tmp_path / "farm").write_text("farm\n")
    environment = os.environ | {"TOURNAMENT_WORDS": str(tmp_path / "horn")}
    assert run_referee(input=ROBBY, env=environment).stdout.split()[:2] == ["14", "illegal"]
    process = run_referee("--words", tmp_path / "farm", input=ROBBY, env=environment)
    assert process.stdout.split()[:2] == ["illegal", "9"]


def test_error_names_missing_word_list(tmp_path):
    process = run_referee("--words", tmp_path / "nowhere", input=ROBBY)
    assert (process.returncode, process.stdout) == (2, "")
    assert "nowhere: can't read" in process.stderr


def test_prints_usage_if_stdin_is_a_terminal():
    master_fd, slave_fd = pty.openpty()
    try:
        process = run_referee(stdin=slave_fd)
    finally:
        os.close(master_fd)
        os.close(slave_fd)
    assert process.returncode == 2
    assert "run-stdin-test < suites/robby.in" in process.stderr


def test_words_path_prints_word_list_path():
    with open(run_referee("--words-path").stdout.strip()) as words:
        assert "horn" in words.read().split()
