import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tournament.cli.testing import run_tests
from tournament.core.errors import UsageError

MAIN = [sys.executable, "-c", "from tournament.cli.testing import main; main()"]


@pytest.fixture(autouse=True)
def empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_testing(capsys):
    return lambda *arguments: (run_tests(list(arguments)), capsys.readouterr().out)


def write_files(files):
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(os.fsencode(content))


def write_script(name, code):
    write_files({name: f"#!/bin/sh\n{code}\n"})
    Path(name).chmod(0o755)


def test_files_pair_by_name_and_whitespace_is_ignored(run_testing):
    write_script("square", "read n; echo $n $((n * n))")
    write_files({"in/a": "3\n", "out/a": "3\n\n   9", "in/b.in": "4\n", "out/b.out": "4 16\n"})
    write_files({"in/.DS_Store": "", "out/Thumbs.db": ""})
    assert run_testing("square", "in", "out") == (0, "2 of 2 passed\n")


def test_inputs_and_answers_in_one_directory(run_testing):
    write_files({"t/1.in": "a\n", "t/1.out": "a\n", "t/README": "notes"})
    assert run_testing("cat", "t") == run_testing("cat", "t", "./t/") == (0, "1 of 1 passed\n")


def test_the_current_directory_takes_precedence_over_path(run_testing):
    write_script("cat", "echo local")
    write_files({"1.in": "a\n", "1.out": "local\n"})
    assert run_testing("cat", ".")[0] == 0


def test_words_are_strings_and_the_difference_is_shown_in_context(run_testing):
    write_files({"1.in": "total\nis 3.50 euro\n", "1.out": "total is 3.5 euro\n"})
    assert run_testing("cat", ".") == (
        1,
        "FAIL 1.in: expected '3.5', got '3.50'\n"
        "    expected line 1: total is 3.5 euro\n"
        "      output line 2: is 3.50 euro\n"
        "0 of 1 passed\n",
    )


@pytest.mark.parametrize(
    ("code", "status", "text"),
    [
        ("echo 1; exit 3", 0, "NOTE 1.in: right output, but exit status 3"),
        ("echo oops >&2; exit 3", 1, "stderr: 'oops'"),
        ("echo 1; kill -SEGV $$", 1, "crash: killed by signal 11"),
        ("echo 1 2", 1, "expected the end of the output, got '2'"),
        ("true", 1, "expected '1', got the end of the output"),
        ("printf '\\033[2J\\350'", 1, "got '\\x1b[2J\\xe8'"),
        ("head -c 50000000 /dev/zero", 1, "stopped at the output limit"),
    ],
)
def test_each_termination_is_reported(run_testing, code, status, text):
    write_script("program", code)
    write_files({"1.in": "", "1.out": "1\n"})
    result = run_testing("program", ".")
    assert result[0] == status
    assert text in result[1]


def test_a_timeout(run_testing):
    write_script("program", "sleep 5")
    write_files({"1.in": "", "1.out": ""})
    assert "FAIL 1.in: timeout" in run_testing("program", ".", "-t", "0.1")[1]


def test_unpaired_files_are_reported(run_testing):
    write_files({"in/a": "1", "out/a": "1", "in/b": "", "out/c": ""})
    status, out = run_testing("cat", "in", "out")
    assert status == 1
    assert "in/b has no expected output" in out
    assert "out/c has no input" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent", "in", "in"], "absent: no such program"),
        (["in/a", "in", "in"], "not executable"),
        (["./in", "in", "in"], "is a directory"),
        (["cat", "absent", "in"], "absent: No such file"),
        (["cat", "in", "in/a"], "in/a: Not a directory"),
        (["cat", "in", "in"], "no cases"),
    ],
)
def test_bad_arguments(run_testing, arguments, message):
    write_files({"in/a": "1"})
    with pytest.raises(UsageError, match=message):
        run_testing(*arguments)


def test_no_cases_is_status_2():
    process = subprocess.run([*MAIN, "cat", "."], capture_output=True, text=True)
    assert (process.returncode, process.stderr[:17]) == (2, "testing: no cases")


def test_files_saved_on_windows_unless_exact(run_testing):
    write_script("program", "wc -c | tr -d ' '")
    write_files({"1.in": "ab\r\n".encode("utf-16"), "1.out": "\ufeff3\r\n"})
    assert run_testing("program", ".")[0] == 0
    write_files({"1.out": "10\n"})
    assert run_testing("program", ".", "--exact")[0] == 0
    write_files({"1.out": "10"})
    assert run_testing("program", ".", "--exact")[0] == 1


def test_jobs_report_in_numerical_order(run_testing):
    write_files({f"{n}.{extension}": extension for n in (10, 2, 1) for extension in ("in", "out")})
    lines = run_testing("cat", ".", "-j", "3")[1].splitlines()
    assert [line.split()[1] for line in lines if "FAIL" in line] == ["1.in:", "2.in:", "10.in:"]


@pytest.mark.slow
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_sigterm_kills_the_program(jobs):
    write_script("program", "sleep 0.1; echo $$ > started; exec sleep 20")
    write_files({"1.in": "", "1.out": ""})
    os.mkfifo("started")
    with subprocess.Popen([*MAIN, "program", ".", "-j", jobs], stderr=subprocess.PIPE) as process:
        program_pid = int(Path("started").read_text())
        process.terminate()
        assert (process.wait(), process.stderr.read()) == (128 + signal.SIGTERM, b"")
    with pytest.raises(ProcessLookupError):
        os.kill(program_pid, 0)
