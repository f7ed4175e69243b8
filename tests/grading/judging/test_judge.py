"""The verdict for each termination reason and exit status, in a tournament and in `testing`."""

import shutil

import pytest

import tournament
from tests.classroom import write_files
from tournament.cli.testing import run_tests
from tournament.core.case import Case, Input
from tournament.core.observation import Observation, TerminationReason
from tournament.core.stderr.parser import parse_stderr
from tournament.grading.judging.judge import judge_observation
from tournament.kinds.pairs.kind import Pairs
from tournament.kinds.pvcheck.kind import Pvcheck
from tournament.kinds.scrabble.kind import Scrabble


@pytest.mark.parametrize(
    ("termination", "status", "expected_verdicts"),
    [
        (TerminationReason.EXITED, 0, ["pass", "pass", "pass"]),
        (TerminationReason.EXITED, 1, ["pass", "pass", "crash"]),
        (TerminationReason.EXITED, -11, ["pass", "crash", "crash"]),
        (TerminationReason.EXITED, 139, ["pass", "crash", "crash"]),
        (TerminationReason.TIME, 0, ["pass", "timeout", "timeout"]),
        (TerminationReason.MEMORY, 0, ["over limit"] * 3),
    ],
)
def test_verdict_of_a_correct_answer_for_each_termination_reason(
    termination, status, expected_verdicts
):
    answers = {Scrabble: "14", Pairs: "14\n", Pvcheck: "[A]\n14\n"}
    assert expected_verdicts == [
        judge_observation(
            kind(), Case("", 1, expected=answer), Observation(answer, termination, status)
        ).label
        for kind, answer in answers.items()
    ]


@pytest.mark.slow
def test_the_testing_command_and_a_tournament_give_the_same_verdicts(tmp_path):
    scripts = {
        "crashes": ("echo 9; kill -SEGV $$", "crash"),
        "child-crashes": ("sh -c 'echo 9; kill -SEGV $$'; exit $?", "crash"),
        "hangs": ("echo 9; sleep 20", "timeout"),
        "exits-1": ("echo 9; exit 1", "pass"),
        "wrong": ("echo 8", "wrong"),
    }
    files = {"suites/instructor/1.in": "3\n", "suites/instructor/1.out": "9\n"}
    for name, (script, _) in scripts.items():
        files[f"implementations/{name}/run-stdin-test"] = f"#!/bin/sh\n{script}\n"
    class_directory = write_files(tmp_path / "class", files | {"tournament.toml": 'kind = "pairs"'})
    results = tournament.run(class_directory, out=tmp_path / "out", timeout=0.5)
    assert "exit status 1" in results.program_results["exits-1"].notes[0]
    for name, (_, verdict) in scripts.items():
        assert results.verdicts.loc[name, ("instructor", 1)] == verdict
        program = class_directory / "implementations" / name / "run-stdin-test"
        program.chmod(0o755)
        status = run_tests([str(program), str(class_directory / "suites/instructor"), "-t", "1"])
        assert status == (verdict != "pass")


@pytest.mark.slow
@pytest.mark.parametrize(
    "run_command", ["./main", "true; ./main", "./main | sort", "python3 main.py", "sh main.sh"]
)
def test_a_program_that_never_started_does_not_pass_an_empty_expected_output(tmp_path, run_command):
    files = {"suites/instructor/1.in": "3\n", "suites/instructor/1.out": ""}
    files |= {
        "implementations/unbuilt/main.c": "",
        "tournament.toml": f'kind = "pairs"\nrun = "{run_command}"',
    }
    verdicts = tournament.run(write_files(tmp_path / "class", files), out=tmp_path / "out").verdicts
    assert verdicts.loc["unbuilt", ("instructor", 1)] == "not started"


TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    f()\n'


@pytest.mark.parametrize(
    ("expected_status", "status", "stderr", "expected_verdict"),
    [
        (None, 1, "error: no input\n", "pass"),
        (None, 1, "SyntaxError: unexpected token\n", "pass"),  # an interpreter's own message
        (None, 1, f"{TRACEBACK}NameError: f\n", "crash"),
        (None, 0, "./run-stdin-test: line 2: ./main: No such file or directory\n", "not started"),
        (2, 2, "wc: can't open file 'x'\n", "pass"),
        (2, 2, "/usr/bin/python3: can't open file '/a/main.py': [Errno 2]\n", "not started"),
        (1, 1, '  File "a.py", line 1\n    (\n    ^\nSyntaxError: never closed\n', "crash"),
        (2, 1, f"{TRACEBACK}NameError: f\n", "crash"),
        (2, 0, "", "wrong"),
        (0, 1, "", "wrong"),
        (127, 127, "myshell: nosuch: command not found\n", "pass"),
        (1, -11, "", "crash"),
    ],
)
def test_verdict_of_empty_output_depends_on_exit_status_and_stderr(
    expected_status, status, stderr, expected_verdict
):
    case = Case("", 1, expected="", exit_status=expected_status)
    assert (
        judge_observation(Pairs(), case, Observation("", status=status, stderr=stderr)).label
        == expected_verdict
    )


def test_a_case_cannot_fail_a_program_that_logs_its_input():
    line = "==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x1\n"
    observation = Observation("9", stderr=line)
    assert (
        judge_observation(Pairs(), Case("", 1, expected="9"), observation).label == "memory error"
    )
    for case_input in (
        Input(line[:40].replace(" ", "\t").encode()),
        Input(b"", tuple(line.split())),
    ):
        assert (
            judge_observation(
                Pairs(), Case("", 1, input=case_input, expected="9"), observation
            ).label
            == "pass"
        )


MEMORY_BUGS_SOURCE = """#include <stdio.h>
#include <stdlib.h>
char *buffer;
void leak(void) { for (int i = 0; i < 9; i++) buffer = malloc(8); }
int main(int argc, char **argv) {
    buffer = malloc(8);
    puts("9");
    fflush(stdout);
    if (*argv[1] == 'l') leak();
    if (*argv[1] == 'w') buffer[8] = 1;
}
"""


@pytest.mark.slow
@pytest.mark.skipif(
    not (shutil.which("gcc") and shutil.which("valgrind")), reason="needs gcc and valgrind"
)
@pytest.mark.parametrize(
    ("flags", "run_command", "leak_headline", "overflow_headline"),
    [
        ("-fsanitize=address", "./main", "detected memory leaks", "heap-buffer-overflow"),
        ("", "valgrind -q --leak-check=full ./main", "definitely lost", "Invalid write of size 1"),
    ],
)
def test_sanitizer_and_valgrind_reports_are_parsed(
    tmp_path, flags, run_command, leak_headline, overflow_headline
):
    settings = f'kind = "pairs"\nbuild = "gcc -g {flags} main.c -o main"\nrun = "{run_command}"'
    files = {"tournament.toml": settings, "implementations/faulty/main.c": MEMORY_BUGS_SOURCE}
    for mode in ("fine", "leak", "write"):
        stem = f"suites/instructor/{mode}"
        files |= {f"{stem}.in": "", f"{stem}.args": mode, f"{stem}.out": "9"}
    results = tournament.run(write_files(tmp_path / "class", files), out=tmp_path / "out")
    assert list(results.verdicts.loc["faulty"]) == ["pass", "memory error", "memory error"]
    _, leak_report, overflow_report = (
        parse_stderr(observation.stderr).memory_report
        for observation in results.program_results["faulty"].observations
    )
    assert leak_headline in leak_report.headline and "main.c:4" in "".join(leak_report.stack)
    assert overflow_headline in overflow_report.headline and "main.c:10" in "".join(
        overflow_report.stack
    )
