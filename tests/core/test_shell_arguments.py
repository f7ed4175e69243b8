"""Where a case's arguments go in a run command."""

import subprocess

import pytest

from tournament.core.case import Case, Input, Status
from tournament.core.errors import UsageError
from tournament.core.shell_arguments import insert_arguments
from tournament.course.settings import Settings
from tournament.grading.vetting.arguments import reject_undeliverable_arguments
from tournament.process.command import build_shell_argv


@pytest.mark.parametrize(
    "template",
    [
        "node app.js%",
        "node app.js%; exit 0",
        "node app.js 2>&1% | tr -d '\\r;'",
        "cat | ./sort% | head -n 5",
        'cd "$(dirname a/b; true)" && X=1 exec java Main%',
        "X=1; export X\nnode app.js%\n",
        "gcc a.c &&\n  ./a.out% || true",
        "pypy3 a.py% || python3 a.py%",
        "(cd src; ./prog%) # not $1",
        "awk '{ print $1 }'%",
        "cd src && sed -f main.sed%",
        "sh -c './prog \"$@\"' sh%",
        './prog "$@" | ./filter',
        './prog --input "$1"',
    ],
)
def test_arguments_follow_the_program(template):
    assert insert_arguments(template.replace("%", "")) == template.replace("%", ' "$@"')


@pytest.mark.parametrize(
    "command", ["./a | ./b", "./a; ./b", "if true; then ./a; fi", "bash -lc './a'", "./a <<E\nE"]
)
def test_an_ambiguous_command_stops_the_run_only_for_a_staff_case(command):
    settings = Settings(run=command)
    cases = [Case("", 1, suite="plain"), Case("", 1, input=Input(b"", ("-v",)), suite="flags")]
    (rejected_case,) = reject_undeliverable_arguments(settings, cases, {"plain"})
    assert (rejected_case.suite, rejected_case.status) == ("flags", Status.UNANSWERED)
    with pytest.raises(UsageError, match=r'run: .* put "\$@" after the program'):
        list(reject_undeliverable_arguments(settings, cases, {"flags"}))


def test_arguments_reach_a_program_in_a_pipeline_literally():
    argv = build_shell_argv("env printf '<%s>' | tr a A; true", ["", "a b", "*", "$X"])
    assert subprocess.check_output(argv) == b"<><A b><*><$X>"
