import pytest

import tournament
from tests.classroom import write_files
from tests.end_to_end.documented_examples import get_failed_verdicts
from tournament.core.case import Case
from tournament.core.observation import Observation
from tournament.core.verdict import Verdict
from tournament.grading.judging.judge import judge_observation
from tournament.kinds.inline.directives import extract_directives
from tournament.kinds.inline.kind import Inline


@pytest.mark.parametrize(
    ("expected", "stdout", "stderr", "status", "is_pass"),
    [
        ("TypeError on line 3", "", "TypeError on Line 3: int is not bool", 1, True),
        ("TypeError on line 3", "", "SymbolError on line 3", 1, True),
        ("TypeError on line 3", "partial", "what(): TypeError on line 3", -6, True),
        ("TypeError on line 3", "", "TypeError on line 30", 1, False),
        ("TypeError on line 3", "", "TypeError", 1, False),
        ("TypeError on line 3", "", "TypeError on line 3", 0, False),
        ("TypeError on line 3", "", "MathError on line 3", 1, False),
        ("SizeError on line 3", "", "SizeError: 2 and 3 differ", 1, True),
        ("SizeError", "", "IndexError", 1, False),
        ("MainError on line 1", "", "MainError on line 9", 1, True),
        ("", "", "TypeError on line 3", 1, False),
        ("", "", "", 1, False),
        ("42", "42", "MathError", 1, False),
        ("no such name", "no such name", "", 1, True),
    ],
)
def test_an_error_exit_is_judged_by_stderr(expected, stdout, stderr, status, is_pass):
    observed = Observation(stdout, status=status, stderr=stderr)
    verdict = judge_observation(Inline(), Case("", 1, expected=expected), observed)
    assert (verdict is Verdict.PASS) == is_pass


def test_check_empty_is_removed_from_the_source():
    assert extract_directives("x // CHECK_EMPTY:\n// CHECK_EMPTY:\n", "//")[0] == "x //\n"


@pytest.mark.slow
def test_an_error_test_counts_if_the_reference_reports_its_error(tmp_path):
    messages = {
        "instructor": "TypeError on line 1: cannot add",
        "own-words": "OperandError on Line 1: bad operand",
        "off-by-one": "TypeError on line 2",
    }
    files = {
        f"implementations/{name}/run-stdin-test": f"echo '{message}' >&2; exit 1"
        for name, message in messages.items()
    }
    files["suites/own-words/same.in"] = "a // CHECK:TypeError on line 1"
    files["suites/own-words/other.in"] = "b // CHECK:TypeError on line 7"
    files["tournament.toml"] = 'kind = "inline"\nreference = "instructor"'
    results = tournament.run(write_files(tmp_path / "class", files), out=tmp_path / "out")
    assert [(case.title, case.disputed) for case in results.cases] == [("same", False)]
    assert get_failed_verdicts(results) == {
        "instructor": {},
        "own-words": {},
        "off-by-one": {"own-words/same": "crash"},
    }
