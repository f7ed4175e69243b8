"""Launch planning, layouts and case ids, without starting a process."""

import pytest

from tests.classroom import write_files
from tournament.core.errors import Fault, UsageError
from tournament.core.observation import TerminationReason
from tournament.course.programs import ProgramSource
from tournament.kinds.unit import junit_kind
from tournament.kinds.unit.kind import UnitTestSettings
from tournament.kinds.unit.launches import SuiteJob, SuiteLauncher
from tournament.kinds.unit.protocol import format_record
from tournament.kinds.unit.pytest_kind import Pytest
from tournament.process.launcher import LaunchOutcome
from tournament.process.program_config import ProgramConfig

TEST_COUNT = 3
FIRST_SUITE = 2000  # the inputs before it skip that test of the next suite, or set its seed


def simulate_driver(request, fatal_tests):
    """Return the outcome of a launch that exceeds its memory at any (suite, test) of the set."""
    events, skipped_indexes = [], set()
    termination = TerminationReason.EXITED
    for input_index in request.inputs:
        if input_index < FIRST_SUITE:
            skipped_indexes.add(input_index)
            continue
        events.append(("begin",))
        for index in sorted(set(range(TEST_COUNT)) - skipped_indexes):
            events.append(("start", index))
            if (input_index, index) in fatal_tests:
                termination = TerminationReason.MEMORY
                break
            events.append(("pass",))
        if termination is TerminationReason.MEMORY:
            break
        events += [("canary-failed",), ("end",)]
        skipped_indexes.clear()
    lines = (b"forged pass\nnonce " + format_record(*event) for event in events)
    return LaunchOutcome(termination, 0, b"nonce\n" + b"".join(lines))


def run_suites(suite_count, fatal_tests):
    """Return the (suite, test) pairs that failed, and the number of launches."""
    requests = []

    def launch(new_requests):
        requests.extend(new_requests)
        return [simulate_driver(request, fatal_tests) for request in new_requests]

    jobs = [SuiteJob(FIRST_SUITE + n, f"author-{n}", TEST_COUNT, False) for n in range(suite_count)]
    transcripts = SuiteLauncher(launch, range(FIRST_SUITE), 1, 48).run_suites(jobs)
    assert [len(t.results) for t in transcripts.values()] == [TEST_COUNT] * suite_count
    failures = {
        (job.input_index, r.index) for job, t in transcripts.items() for r in t.results if r.failure
    }
    return failures, len(requests)


def test_suites_share_launches():
    assert run_suites(30, set()) == (set(), 1)
    assert run_suites(300, set()) == (set(), 8)


@pytest.mark.parametrize(
    "fatal_tests", [{(2000, 0)}, {(2002, 2), (2001, 1)}, {(2001, 0), (2001, 1), (2001, 2)}]
)
def test_a_limit_of_the_whole_launch_costs_only_the_tests_that_exceed_it(fatal_tests):
    assert run_suites(3, fatal_tests)[0] == fatal_tests


def test_a_driver_that_does_not_start_is_no_fault_of_the_program():
    outcome = LaunchOutcome(TerminationReason.EXITED, 1, stderr=b"pip install pytest")
    with pytest.raises(Fault, match="pip install pytest"):
        SuiteLauncher(lambda requests: [outcome], range(FIRST_SUITE), 1, 48).run_suites(
            [SuiteJob(0, "", 1, False)]
        )


def test_a_program_has_neither_its_tests_nor_files_that_it_does_not_name(tmp_path):
    names = "conftest.py lab_checks.py tests/helpers.py README.md words.txt src/lab.py.bak".split()
    write_files(tmp_path, dict.fromkeys(names, "") | {"src/lab.py": "open('words.txt')"})
    kind = Pytest(UnitTestSettings("*_checks.py"))
    program = kind.prepare_program(ProgramSource(tmp_path, ProgramConfig()))
    assert [file.path for file in program.build_bundle()] == ["src/lab.py", "words.txt"]


def test_the_tokens_of_a_case_id_ignore_comments_and_layout_but_not_strings():
    split_tokens = Pytest().split_tokens
    tokens = split_tokens('def test():\n    assert f("a #b")')
    assert split_tokens('def test( ) :\n\t"""Text."""\n\tassert f( "a #b" )  # why') == tokens
    assert split_tokens('def test():\n    assert f("a  #b")') != tokens
    assert junit_kind.Junit().split_tokens('f("//" /* a */) // b') == ["f", "(", '"//"', ")"]


def test_missing_junit_gets_the_command_that_installs_it(tmp_path, monkeypatch):
    monkeypatch.setattr(junit_kind, "SYSTEM_JAR_DIRECTORY", tmp_path)
    with pytest.raises(UsageError, match="apt install junit4 junit5"):
        junit_kind.Junit().get_driver_commands()
