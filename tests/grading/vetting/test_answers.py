"""References, checkers and rulings, on classes of shell scripts that double a number."""

import pytest

import tournament
from tests.classroom import read_csv_records, write_files
from tests.end_to_end.documented_examples import get_failed_verdicts
from tournament import UsageError
from tournament.cli.testing import run_tests

pytestmark = pytest.mark.slow

CORRECT_SCRIPT = "read n; echo $((n * 2))"
OVERFLOWING_SCRIPT = "read n; echo $((n * 2 % 100))"
REFERENCE_SETTING = 'reference = "instructor"\n'
# Accepts any even number.
CHECKER_SCRIPT = """#!/bin/sh
read output
case $output in
  crash) echo no such number >&2; kill -SEGV $$;;
  hang) sleep 20;;
  zero) exit 0;;
  *[02468]) exit 42;;
esac
echo "$output is odd" > "$3"teammessage.txt
exit 43
"""


@pytest.fixture
def run_class(tmp_path):
    def write_and_run_class(settings, programs=None, cases=None, files=None, **options):
        files = {"tournament.toml": f'kind = "pairs"\nrun = "sh main.sh"\n{settings}'} | (
            files or {}
        )
        files |= {f"implementations/{n}/main.sh": text for n, text in (programs or {}).items()}
        for name, (case_input, answer) in (cases or {}).items():
            files[f"suites/{name}.in"] = f"{case_input}\n"
            if answer is not None:
                files[f"suites/{name}.out"] = answer
        return tournament.run(
            write_files(tmp_path / "class", files), out=tmp_path / "out", **options
        )

    return write_and_run_class


def test_a_case_where_the_reference_is_outvoted_is_unscored_until_a_ruling(run_class, tmp_path):
    programs = {
        "instructor": OVERFLOWING_SCRIPT,
        "right": CORRECT_SCRIPT,
        "also": CORRECT_SCRIPT,
        "overflows": OVERFLOWING_SCRIPT,
    }
    programs |= {"broken": "exit 1", "broken-too": "exit 2"}
    cases = {"right/big": (60, "120\n"), "also/same": (60, None), "also/slip": (2, "5\n")}
    results = run_class(REFERENCE_SETTING, programs, cases)
    assert [(case.title, case.expected) for case in results.cases] == [("slip", "4\n")]
    assert get_failed_verdicts(results)["right"] == {}
    (row,) = [
        row for row in read_csv_records(tmp_path / "out/review.csv") if "outvoted" in row["detail"]
    ]
    assert "2 of 3 working programs say '120'; the reference says '20'" in row["detail"]

    failed_verdicts = get_failed_verdicts(
        run_class(f"{REFERENCE_SETTING}[rulings]\n{row['ruling']}")
    )
    assert failed_verdicts["right"] == {}
    assert (
        failed_verdicts["instructor"]
        == failed_verdicts["overflows"]
        == {"right/big": "wrong", "also/same": "wrong"}
    )


@pytest.mark.parametrize(
    ("reference", "expected_reason"),
    [
        ("python3 -c \"print(*set('abcdefgh'))\"", "the reference's answer to it varies"),
        ("date +%s", "the reference's answer to it varies"),
        ("echo 2; echo ==7== ERROR SUMMARY: 1 errors >&2", "the reference fails on it (memory"),
    ],
)
def test_review_says_why_a_case_earns_nothing(run_class, tmp_path, reference, expected_reason):
    assert not run_class(REFERENCE_SETTING, {"instructor": reference}, {"author/1": (1, "2")}).cases
    details = [row["detail"] for row in read_csv_records(tmp_path / "out/review.csv")]
    assert any(f"it earns nothing, as {expected_reason}" in detail for detail in details)


def test_the_reference_decides_on_files_and_must_agree_on_the_status(run_class, tmp_path):
    programs = {
        "instructor": 'read n; echo 1 > f; [ $n = 3 ] && exec python3 -c "1/0"; exit $n',
        "other": "echo 2 > f",
        "echo": "echo 1 > f",
    }
    files = {"suites/a/0.outputs/f": "2", "suites/a/2.status": "1", "suites/a/3.status": "1"}
    results = run_class(REFERENCE_SETTING, programs, {f"a/{n}": (n, "") for n in (0, 2, 3)}, files)
    assert [case.reason for case in results.suites["a"]] == [
        "",
        "the reference ends with exit status 2, where the case expects 1",
        "the reference fails on it (uncaught exception, exit status 1)",
    ]
    assert [name for name, failed in get_failed_verdicts(results).items() if failed] == ["other"]
    (row,) = [row for row in read_csv_records(tmp_path / "out/review.csv") if row["file"] == "0.in"]
    upheld = get_failed_verdicts(run_class(f"{REFERENCE_SETTING}[rulings]\n{row['ruling']}"))
    assert [name for name, failed in upheld.items() if not failed] == ["other"]


def test_a_mistyped_ruling_is_rejected(run_class):
    programs = {"instructor": CORRECT_SCRIPT, "says-seven": "echo 7"}
    (case,) = run_class(REFERENCE_SETTING, programs, {"author/1": (2, "5\n")}).cases

    def get_expected_outputs(ruling):
        return [
            ruled_case.expected
            for ruled_case in run_class(f"{REFERENCE_SETTING}[rulings]\n{case.id} = {ruling}").cases
        ]

    with pytest.raises(
        UsageError, match=rf"{case.id}: 'struck' is not .*{{ answer = \"struck\" }}"
    ):
        get_expected_outputs('"struck"')
    assert get_expected_outputs('"Strike"') == []
    assert get_expected_outputs("5") == ["5"]
    assert get_expected_outputs('"7"') == ["7"]
    assert get_expected_outputs('{ answer = "strike" }') == ["strike"]


def test_a_ruling_copied_from_review_csv_round_trips(run_class, tmp_path):
    settings = f'compare = "exact"\n{REFERENCE_SETTING}'
    answers = [b"strike", b'\x1b"\\\r\n\t\x7f', "\u202e\xa0é😀".encode(), b"\xff\0", b""]
    run_class(
        settings,
        {"instructor": CORRECT_SCRIPT},
        {f"a/{n}": (n, answer) for n, answer in enumerate(answers)},
    )
    lines = "\n".join(row["ruling"] for row in read_csv_records(tmp_path / "out/review.csv"))
    results = run_class(f"{settings}[rulings]\n{lines}", cases={"a/0": (0, "changed since")})
    assert [case.expected.encode(errors="surrogateescape") for case in results.cases] == answers


def test_a_checker_runs_once_for_each_distinct_output(run_class, tmp_path):
    programs = {f"says-{n}-{copy}": f"echo {n} # {copy}" for n in (3, 4) for copy in "abc"}
    log = tmp_path / "log"
    script = CHECKER_SCRIPT.replace("read output", f"read output; echo $output >> {log}")
    files = {"judge/main.sh": script}
    settings = 'checker = "judge"\n[entrants.judge]\nrun = "sh main.sh"'
    cases = {"instructor/1": (1, "2"), "instructor/2": (2, "4")}
    results = run_class(settings, programs, cases, files, no_sandbox=True)
    assert sorted(log.read_text().split()) == ["3", "3", "4", "4"]
    assert {name[:6] for name, failed in get_failed_verdicts(results).items() if failed} == {
        "says-3"
    }
    assert not results.warnings
    assert run_class(settings, no_sandbox=True).launches == 0


def test_a_checker_decides_for_references_and_authors_too(run_class):
    programs = {"instructor": CORRECT_SCRIPT, "ta": "read n; echo $((n == 3 ? 7 : 100))"}
    cases = {"a/1": (1, "8"), "a/2": (2, "9"), "a/3": (3, "6")}
    settings = 'checker = "judge"\nreference = ["instructor", "ta"]'
    suite = run_class(settings, programs, cases, {"judge/run": CHECKER_SCRIPT}).suites["a"]
    assert [(case.counts, case.disputed) for case in suite] == [
        (True, False),
        (True, True),
        (False, False),
    ]


def test_a_checker_failure_leaves_the_case_unjudged(run_class, tmp_path):
    programs = {word: f"echo {word}" for word in ("crash", "hang", "zero", "2")}
    files = {"judge/run-stdin-test": CHECKER_SCRIPT}
    results = run_class(
        'checker = "judge"', programs, {"instructor/1": (1, "2")}, files, timeout=0.5
    )
    unjudged = {"instructor/1": "unjudged"}
    assert get_failed_verdicts(results) == {
        "crash": unjudged,
        "hang": unjudged,
        "zero": unjudged,
        "2": {},
    }
    causes = {"crash": "signal 11", "hang": "time limit", "zero": "status 0, where 42 accepts"}
    for name, cause in causes.items():
        fault = results.program_results[name].fault
        assert "judge/" in fault and cause in fault and "no such number" not in fault
    (row,) = [row for row in read_csv_records(tmp_path / "out/review.csv") if row["file"] == "1.in"]
    assert "no such number" in row["detail"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "checker: .*judge is not a directory"),
        ({"judge/notes.txt": ""}, "checker: can't tell how to start"),
        ({"judge/build": "#!/bin/sh\nexit 1"}, "the checker in judge/ does not build"),
        ({"judge/a.py": "1/0"}, "judge/ fails on all .* ZeroDivisionError"),
    ],
)
def test_a_checker_that_never_works_stops_the_run(run_class, files, message):
    with pytest.raises(UsageError, match=message):
        run_class(
            f'checker = "judge"\n{REFERENCE_SETTING}',
            {"instructor": CORRECT_SCRIPT},
            {"a/1": (1, "2")},
            files,
        )


def test_the_testing_command_accepts_a_checker(tmp_path, capsys):
    files = {
        f"{output}.{extension}": output
        for output in ("3", "4", "zero")
        for extension in ("in", "ans")
    }
    write_files(tmp_path, files | {"4.ans": "2", "judge": CHECKER_SCRIPT})
    (tmp_path / "judge").chmod(0o755)
    assert run_tests(["cat", str(tmp_path), "--checker", str(tmp_path / "judge")]) == 1
    first, second, last = capsys.readouterr().out.splitlines()
    assert (first, last) == ("FAIL 3.in: 3 is odd", "1 of 3 passed; 1 unjudged")
    assert second.startswith("UNJUDGED zero.in: the checker") and "exit status 0" in second


def test_arguments_files_and_statuses_that_the_assignment_does_not_use_earn_nothing(run_class):
    programs = {name: f"{CORRECT_SCRIPT} # {name}" for name in ("right", "also")}
    programs["instructor"] = "read n; [ $n -ge 0 ] || exit 1; echo $((n * 2))"
    programs["minds-arguments"] = f"[ $# = 0 ] || exit 2; {CORRECT_SCRIPT}"
    cases = {"a/1": (1, "2"), "a/2": (1, "2"), "a/3": (1, "2"), "a/4": (-1, "")}
    files = {"suites/a/2.args": "x", "suites/a/3.files/junk": "y", "suites/a/4.status": "1"}
    results = run_class(REFERENCE_SETTING, programs, cases, files)
    statuses = [case.status for case in results.suites["a"]]
    assert statuses == ["counts", "repeated", "repeated", "unanswered"]
    assert results.standings.loc["a", "broke"] == 0
