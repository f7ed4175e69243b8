import sys
from pathlib import Path

import pytest

from rules.fairness import Fair
from rules.grammar import read_cases, read_position
from tournament.core.errors import UsageError

# A short word list makes each launch fast, and verifies that the program receives its path.
WORDS = "at to on no so as an in it is ta ten tin ton not net sit set tens notes stone station"
PROGRAM = """#!{python}
import os, sys, time
from rules.bugs import BUGS_BY_NAME
from rules.grammar import read_cases
from rules.referee import Referee
words = frozenset(open(os.environ["TOURNAMENT_WORDS"]).read().upper().split())
assert os.path.exists("run-stdin-test")
for number, case in enumerate(read_cases(sys.stdin.read())):
    play, referee = case.position.play, Referee
    {fault}
    print(referee(words).judge(case.position).answer)
"""


@pytest.fixture
def search_for_failure(run_command):
    def search_for_failure(fault, *options):
        Path("words.txt").write_text(WORDS.replace(" ", "\n"))
        Path("mine").mkdir()
        program = Path("mine/run-stdin-test")
        program.write_text(PROGRAM.format(python=sys.executable, fault=fault))
        program.chmod(0o755)
        # `-n` bounds the search: on a slow machine, neither time limit may change the result.
        time_limits = "--seconds", 250, "--timeout", 60
        arguments = "--words", "words.txt", "--seed", 1, "-n", 60, *time_limits, *options
        return run_command("generate", "--against", "mine", *arguments)

    return search_for_failure


def test_cases_are_seeded_distinct_and_fair(run_command, kind):
    text = run_command("generate", "--seed", 5, "-n", 40).stdout
    run_command("generate", "--seed", 5, "-n", 40, "--out", "more.in")
    assert Path("more.in").read_text() == text
    assert run_command("generate", "--seed", 6, "-n", 40).stdout != text
    positions = [case.position for case in read_cases(text)]
    assert len({position.get_identity() for position in positions}) == 40
    assert all(isinstance(kind.auditor.audit_position(position), Fair) for position in positions)
    answers = Path("more.out").read_text().split()
    assert answers == [kind.referee.judge(position).answer for position in positions]
    assert 0 < answers.count("illegal") < 40


@pytest.mark.slow
def test_a_correct_program_passes(search_for_failure):
    result = search_for_failure("pass")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "passed all 60 cases" in result.stderr


@pytest.mark.slow
def test_a_wrong_answer_is_shrunk(search_for_failure):
    result = search_for_failure('referee = BUGS_BY_NAME["no-word-list"]')
    assert result.exit_code == 1
    assert len(read_position(result.stdout).get_all_tiles()) <= 4
    assert "The answer is illegal" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "report"),
    [
        ('if len(play) > 2: os.write(2, b"oh\\x1b[2J"); os._exit(3)', "exit status 3\n  oh\\x1b"),
        ('if len(play) > 2: print("debug")', "printed: debug | "),
    ],
    ids=["crash", "stray-line"],
)
def test_a_crash_or_extra_output_is_shrunk_and_reported(search_for_failure, fault, report):
    result = search_for_failure(fault)
    assert len(read_position(result.stdout).get_all_tiles()) == 3
    assert report in result.stderr


@pytest.mark.slow
def test_a_hang_is_reported_with_one_case(search_for_failure):
    result = search_for_failure("time.sleep(20)", "--timeout", 0.1, "--seconds", 1)
    assert result.exit_code == 1 and "time limit" in result.stderr
    assert len(list(read_cases(result.stdout))) == 1


@pytest.mark.slow
def test_a_program_that_reads_only_one_case(search_for_failure):
    result = search_for_failure("if number: break", "-n", 4)
    assert len(list(read_cases(result.stdout))) == 2
    assert "fail together" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "kept.in"], "kept.out already exists"),
        (["--out", "cases.txt"], "ends in .in"),
        (["--out", "gone/cases.in"], "no such directory"),
        (["--against", "no-program-of-this-name"], "no such program"),
        (["--against", "kept.out", "-n", 1], "needs a #! line"),
    ],
)
def test_a_usage_error_overwrites_no_file(run_command, arguments, message):
    Path("kept.out").write_text("14\n")
    Path("kept.out").chmod(0o755)
    with pytest.raises(UsageError, match=message):
        run_command("generate", *arguments)
    assert Path("kept.out").read_text() == "14\n"
