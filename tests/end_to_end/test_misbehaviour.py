"""A class in which each program misbehaves differently. Each bounds its time and resource use."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.classroom import (
    build_cli_command,
    find_processes_by_tmpdir,
    make_class,
    make_scrabble_program,
    read_failures,
    read_points,
    read_result_csv_files,
    wait_until,
    write_files,
)
from tournament import Fault, UsageError, run

pytestmark = pytest.mark.slow

LIMITS_TOML = (
    "[limits]\ntimeout = 0.7\nmemory_mb = 100\ndisk_mb = 5\nprocesses = 20\noutput_kb = 100"
)
SUITES = {"first": "AT ZA GO", "second": "ME HI OX"}
ZA_CASE = ("first", 2)
ALL_CASES = [(suite, number) for suite in SUITES for number in (1, 2, 3)]


def make_program_with_za_action(action, **hooks):
    return make_scrabble_program(f'if word == "ZA":\n    {action}', **hooks)


# Program name -> (source, {(suite, case number): expected verdict} for the cases that it fails).
MISBEHAVING_PROGRAMS = {
    "crashes": (make_program_with_za_action("raise ValueError"), {ZA_CASE: "crash"}),
    "crashes-with-a-full-buffer": (
        make_program_with_za_action("os.kill(os.getpid(), 11)"),
        {ZA_CASE: "crash"},
    ),
    "reads-all-first": (
        make_program_with_za_action("os._exit(3)", before="cases = list(cases)"),
        {ZA_CASE: "crash"},
    ),
    "sleeps": (make_program_with_za_action("time.sleep(20)"), {ZA_CASE: "timeout"}),
    "spins": (
        make_program_with_za_action("while time.process_time() < 20: pass"),
        {ZA_CASE: "timeout"},
    ),
    "debugs": (make_program_with_za_action("print('tiles:', word)"), {ZA_CASE: "bad output"}),
    "skips-a-line": (make_program_with_za_action("continue"), {ZA_CASE: "no answer"}),
    "debugs-and-skips": (
        make_scrabble_program('if word == "AT": print(4)\nif word == "GO": continue'),
        {("first", 1): "bad output", ("first", 3): "no answer"},
    ),
    "invalid-utf-8": (
        make_program_with_za_action("sys.stdout.flush(); os.write(1, b'22\\xff\\n'); continue"),
        {ZA_CASE: "wrong"},
    ),
    "closes-stdin": (make_scrabble_program(before="cases = list(cases); os.close(0)"), {}),
    "overflows-at-300": (make_scrabble_program("if number == 300: os.kill(os.getpid(), 11)"), {}),
    "exits-badly": (make_scrabble_program(after="sys.exit(1)"), {}),
    "fills-stderr": (make_scrabble_program("sys.stderr.write('x' * 500_000)"), {}),
    "leaves-a-daemon": (
        make_scrabble_program(
            after="sys.stdout.flush()\nif not os.fork(): os.setsid(); time.sleep(20)"
        ),
        {},
    ),
    "floods": (make_program_with_za_action("print('x' * 20_000_000)"), {ZA_CASE: "bad output"}),
    "hogs-memory": (
        make_program_with_za_action("buffer = b'x' * 150_000_000"),
        {ZA_CASE: "over limit"},
    ),
    "hogs-disk": (
        make_program_with_za_action("open('large', 'w').write('x' * 8_000_000)"),
        {ZA_CASE: "over limit"},
    ),
    "hogs-processes": (
        make_program_with_za_action("os.system('for i in $(seq 40); do sleep 20 & done; wait')"),
        {ZA_CASE: "over limit"},
    ),
    "leaks-state": (
        make_scrabble_program("if number and last == 'ZA': score = 0\nlast = word"),
        {("first", 3): "wrong"},
    ),
    "answers-the-first": (
        make_scrabble_program("if number: break"),
        {case: "no answer" for case in ALL_CASES if case[1] > 1},
    ),
    "drops-the-last": (
        make_scrabble_program(before="cases = list(cases)[:-1]"),
        dict.fromkeys(ALL_CASES, "no answer"),
    ),
    "answers-at-random": (
        make_scrabble_program("score = 1000 + int.from_bytes(os.urandom(3))"),
        dict.fromkeys(ALL_CASES, "wrong"),
    ),
    "does-not-build": (make_scrabble_program(), dict.fromkeys(ALL_CASES, "not built")),
}
ORDER_DEPENDENT_PROGRAMS = ["answers-at-random", "answers-the-first", "leaks-state"]


def write_misbehaving_class(class_directory, names=MISBEHAVING_PROGRAMS):
    make_class(
        class_directory,
        {name: MISBEHAVING_PROGRAMS[name][0] for name in names},
        SUITES,
        LIMITS_TOML,
    )
    if "does-not-build" in names:
        write_files(class_directory, {"implementations/does-not-build/Makefile": "all:\n\tfalse\n"})
    return class_directory


def test_each_misbehaviour_fails_exactly_the_expected_cases(tmp_path, temp_directory):
    class_directory, output_directory = (
        write_misbehaving_class(tmp_path / "class"),
        tmp_path / "out",
    )
    expected_failures = {name: cases for name, (_, cases) in MISBEHAVING_PROGRAMS.items()}
    for isolate in (None, "suite"):
        program_results = run(
            class_directory, out=output_directory, jobs=4, isolate=isolate
        ).program_results
        assert read_failures(output_directory) == {
            name: cases for name, cases in expected_failures.items() if cases
        }
        expected_points = {name: (6 - len(cases), 0) for name, cases in expected_failures.items()}
        # Failures on "first": 12 programs fail ZA, one fails 2 cases, one 1, one 2, three all 3.
        assert read_points(output_directory) == expected_points | {
            "first": (0, 26),
            "second": (0, 11),
        }
        wait_until(lambda: not find_processes_by_tmpdir(temp_directory), 10)
        assert not list(temp_directory.glob("tournament-*/*"))
        assert [
            name for name in program_results if program_results[name].is_order_dependent
        ] == ORDER_DEPENDENT_PROGRAMS
        assert [name for name in program_results if program_results[name].is_nondeterministic] == [
            "answers-at-random"
        ]
        assert "ValueError" in (output_directory / "feedback/crashes.txt").read_text()
        assert "The answers count" in (output_directory / "feedback/exits-badly.txt").read_text()


def test_feedback_says_when_the_sandbox_caused_a_failure(tmp_path):
    socket_program = make_scrabble_program(before="import socket; socket.socket()")
    make_class(tmp_path / "class", {"uses-the-network": socket_program}, SUITES)
    run(tmp_path / "class", out=tmp_path / "out")
    assert read_failures(tmp_path / "out") == {
        "uses-the-network": dict.fromkeys(ALL_CASES, "crash")
    }
    assert (
        "The sandbox is the likely" in (tmp_path / "out/feedback/uses-the-network.txt").read_text()
    )
    run(tmp_path / "class", out=tmp_path / "out", no_sandbox=True)
    assert read_points(tmp_path / "out")["uses-the-network"] == (6, 0)


def test_without_a_sandbox_the_run_stops(tmp_path, monkeypatch):
    write_files(tmp_path, {"lib/pyseccomp.py": "raise RuntimeError('Unable to find libseccomp')"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "lib"))
    make_class(tmp_path / "class", {"right": make_scrabble_program()}, SUITES)
    with pytest.raises(Fault, match=r"(?s)libseccomp.*--no-sandbox"):
        run(tmp_path / "class", out=tmp_path / "out")
    assert not (tmp_path / "out/scores.csv").exists()


def test_results_are_independent_of_job_count_cpu_load_and_interruptions(tmp_path, temp_directory):
    names = ["crashes", "reads-all-first", "sleeps", "debugs", "leaks-state", "closes-stdin"]
    class_directory = write_misbehaving_class(tmp_path / "class", names)
    total_launch_count = run(class_directory, out=tmp_path / "one", jobs=1).launches
    assert read_failures(tmp_path / "one") == {
        name: MISBEHAVING_PROGRAMS[name][1] for name in names if name != "closes-stdin"
    }
    busy_loop_script = "import time\nwhile time.process_time() < 60: pass"
    with subprocess.Popen([sys.executable, "-c", busy_loop_script]) as busy_process:
        try:
            run(class_directory, out=tmp_path / "eight", jobs=8)
        finally:
            busy_process.kill()
    assert read_result_csv_files(tmp_path / "eight") == read_result_csv_files(tmp_path / "one")

    output_directory = tmp_path / "resumed"
    for stop_signal in (signal.SIGKILL, signal.SIGINT):
        arguments = build_cli_command("run", class_directory, "--out", output_directory, "-j", 1)
        with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as coordinator:
            wait_until(lambda: has_sleeping_program(temp_directory))
            if stop_signal is signal.SIGKILL:
                coordinator.send_signal(signal.SIGSTOP)
                with pytest.raises(UsageError, match="another run"):
                    run(class_directory, out=output_directory)
            coordinator.send_signal(stop_signal)
            assert "Traceback" not in coordinator.stderr.read()
        assert coordinator.returncode == (130 if stop_signal is signal.SIGINT else -9)
        wait_until(lambda: not find_processes_by_tmpdir(temp_directory), 10)
    assert run(class_directory, out=output_directory, jobs=1).launches < total_launch_count
    assert read_result_csv_files(output_directory) == read_result_csv_files(tmp_path / "one")


def has_sleeping_program(temp_directory):
    """Return whether a program under `temp_directory` is in the "sleeping" process state."""
    for process in find_processes_by_tmpdir(temp_directory):
        try:
            if "./run-stdin-test" in process.cmdline() and process.status() == "sleeping":
                return True
        except psutil.Error:
            continue
    return False


def test_a_store_from_a_later_release_is_rejected_and_not_modified(tmp_path):
    class_directory, output_directory = (
        write_misbehaving_class(tmp_path / "class", ["closes-stdin"]),
        tmp_path / "out",
    )
    run(class_directory, out=output_directory)
    database = sqlite3.connect(output_directory / "store.sqlite")
    database.execute("PRAGMA user_version = 99")
    database.close()
    store_bytes = (output_directory / "store.sqlite").read_bytes()
    csv_files = read_result_csv_files(output_directory)
    with pytest.raises(UsageError, match="later release"):
        run(class_directory, out=output_directory)
    assert (output_directory / "store.sqlite").read_bytes() == store_bytes
    assert read_result_csv_files(output_directory) == csv_files


def test_no_program_outlives_a_killed_coordinator_and_worker(tmp_path, temp_directory):
    class_directory = make_class(tmp_path / "class", {"sleeps": "sleep 30 & sleep 30"}, SUITES)
    with subprocess.Popen(
        build_cli_command("run", class_directory, "--out", tmp_path / "out")
    ) as coordinator:
        wait_until(lambda: has_sleeping_program(temp_directory))
        for process in (coordinator, *psutil.Process(coordinator.pid).children()):
            process.kill()
    wait_until(lambda: not find_processes_by_tmpdir(temp_directory), 10)


def test_an_unusual_submission_does_not_affect_other_programs(tmp_path):
    programs = {
        "a-big-build": make_scrabble_program(),
        "after-the-big-build": make_scrabble_program(after="# another"),
        "calls-its-missing-go": "./go",
        "shebang-with-a-flag": make_scrabble_program().replace("python3", "python3 -u"),
        "truncated-binary": Path(shutil.which("sh")).read_bytes()[:700],
    }
    class_directory = make_class(tmp_path / "class", programs, SUITES, "[limits]\nmemory_mb = 64")
    write_files(
        class_directory,
        {"implementations/a-big-build/Makefile": "all:\n\thead -c 80M /dev/zero > a"},
    )
    write_files(
        class_directory,
        {"implementations/calls-its-missing-go/linecache.py": "raise SystemExit(3)"},
    )
    verdicts = run(class_directory, out=tmp_path / "out", jobs=1).verdicts
    assert {name: list(row) for name, row in verdicts.iterrows()} == {
        "a-big-build": ["pass"] * 6,
        "after-the-big-build": ["pass"] * 6,
        "calls-its-missing-go": ["not started"] * 6,  # the script has nothing to start
        "shebang-with-a-flag": ["pass"] * 6,
        "truncated-binary": ["not started"] * 6,  # execve fails: the ELF headers are incomplete
    }
