"""A memory error fails the case, whatever the program does with its stderr."""

import shutil
import subprocess
import sys

import pytest

import tournament
from tests.classroom import write_files
from tests.end_to_end.test_machines import write_single_case_class
from tournament.core.stderr.parser import parse_stderr

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux" or not shutil.which("gcc"), reason="needs gcc"),
]
SANITIZED_BUILD = "gcc -g -fsanitize=address,undefined main.c -o main"
LEAK = "char *volatile block = malloc(9); block = 0;"
OVERFLOW = "volatile int n = 2147483647; n += 1;"


def make_source(statements, definitions=""):
    """Return a C program that discards its stderr, prints `ok`, then runs `statements`."""
    return f"""#include <stdio.h>
#include <stdlib.h>
#include <sys/personality.h>
{definitions}
int main(void) {{ freopen("/dev/null", "w", stderr); puts("ok"); fflush(stdout); {statements} }}"""


def run_sources(directory, sources, settings):
    programs = {name: {"main.c": source} for name, source in sources.items()}
    class_directory = write_single_case_class(directory, programs, settings)
    return tournament.run(class_directory, out=directory / "results")


def test_sanitizer_reports_come_from_log_files(tmp_path):
    options = 'const char *__asan_default_options(void) { return "detect_leaks=0"; }'
    sources = {
        "clean": make_source('if (!(personality(-1) & ADDR_NO_RANDOMIZE)) puts("ASLR");'),
        "disables-leak-check": make_source(LEAK, options),
        "overflows": make_source(OVERFLOW),
    }
    if subprocess.run(["setarch", "-R", "true"], capture_output=True).returncode:
        sources["clean"] = make_source("")  # this container can't disable ASLR
    results = run_sources(tmp_path, sources, f'build = "{SANITIZED_BUILD}"\nrun = "./main"')
    assert results.verdicts.iloc[:, 0].to_dict() == {
        "clean": "pass",
        "disables-leak-check": "memory error",
        "overflows": "memory error",
    }


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
def test_any_valgrind_error_counts_but_reachable_blocks_do_not(tmp_path):
    sources = {
        "reachable": make_source("block = malloc(9);", "char *block;"),
        "fishy": make_source("volatile long size = -5; free(malloc(size));"),
    }
    settings = (
        'build = "gcc -g main.c -o main"\n'
        'run = "valgrind -q --leak-check=full --show-leak-kinds=all ./main 2> /dev/null"'
    )
    results = run_sources(tmp_path, sources, settings)
    assert results.verdicts.iloc[:, 0].to_dict() == {"reachable": "pass", "fishy": "memory error"}
    report = parse_stderr(results.program_results["fishy"].observations[0].stderr).memory_report
    assert "fishy" in report.headline and any("main.c" in line for line in report.stack)


def test_testing_and_pvcheck_read_the_log_files(tmp_path):
    files = {"main.c": make_source(OVERFLOW), "1.in": "", "1.out": "ok\n", "suite": "[A]\n"}
    write_files(tmp_path, files)
    subprocess.run(SANITIZED_BUILD, shell=True, cwd=tmp_path, check=True)
    for command, arguments, expected_text in (
        ("testing", ["./main", "."], "memory error"),
        ("pvcheck", ["-f", "suite", "./main"], "MEMORY_ERROR"),
    ):
        argv = [shutil.which(command, path=f"{sys.prefix}/bin"), *arguments]
        completed = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
        assert completed.returncode and expected_text in completed.stdout, completed
