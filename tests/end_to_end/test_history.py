"""A grade depends only on the class and its settings, never on the cache of earlier runs."""

import contextlib
import shutil
import sqlite3
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.classroom import (
    OPENING_SCORES,
    STARTER_SCORES,
    make_class,
    make_scrabble_program,
    write_files,
)
from tournament import api, run
from tournament.engine.store import Store

pytestmark = pytest.mark.slow

WORDS = ("AT", "ZA", "QI", "GO")
AWK_SCORE_ASSIGNMENTS = "; ".join(
    f'score["{word}"] = "{score}"' for word, score in (OPENING_SCORES | STARTER_SCORES).items()
)
FAULTS = {
    "right": "",
    "leaks from ZA to QI": 'if (word == "QI" && last == "ZA") answer = 0',
    "remembers ZA": 'if (word == "QI" && seen["ZA"]) answer = 0',
    "crashes on GO after AT": 'if (word == "GO" && last == "AT") exit 1',
    "crashes on ZA": 'if (word == "ZA") exit 1',
    "is right only at first": 'if (last) answer = "illegal"',
    "follows a setting": 'if (word == ENVIRON["MISSED"]) answer = 0',
}
SETTINGS = ("", 'env = { MISSED = "AT" }', "[scoring]\nmax_cases = 2", "[limits]\ntimeout = 4")


def make_awk_program(fault):
    return (
        f"#!/bin/sh\nawk 'BEGIN {{ {AWK_SCORE_ASSIGNMENTS} }}\n"
        '/^\\(/ { word = $0; gsub(/[^A-Z]/, "", word)\n'
        'answer = word in score ? score[word] : "illegal"\n'
        f"{FAULTS[fault]}\nprint answer; last = word; seen[word] = 1 }}'\n"
    )


@contextlib.contextmanager
def interrupt_after_writes(write_count):
    """Simulate Ctrl-C at the end of the store's launch write number `write_count` + 1."""
    put_launches, remaining_writes = Store.put_launches, iter(range(write_count))

    def put_and_interrupt(*arguments):
        ids = put_launches(*arguments)
        if next(remaining_writes, None) is None:
            raise KeyboardInterrupt
        return ids

    with (
        mock.patch.object(Store, "put_launches", put_and_interrupt),
        contextlib.suppress(KeyboardInterrupt),
    ):
        yield


class TermStateMachine(RuleBasedStateMachine):
    """After each edit, compares a run in the reused results directory with one in a new one."""

    names = st.sampled_from(["one", "two", "three"])
    suites = st.lists(st.sampled_from(WORDS), min_size=1, unique=True).map(" ".join)
    interrupt_points = st.none() | st.integers(0, 8)

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.class_directory = self.root / "class"

    @initialize(suite=suites, fault=st.sampled_from(list(FAULTS)))
    def create_class(self, suite, fault):
        programs = {
            "leaks": make_awk_program("leaks from ZA to QI"),
            "one": make_awk_program(fault),
        }
        make_class(self.class_directory, programs, {"first": "QI", "one": suite})
        self.run_class("term")

    @rule(name=names, suite=suites, interrupt_point=interrupt_points)
    def submit_suite(self, name, suite, interrupt_point):
        make_class(self.class_directory, {}, {name: suite})
        self.assert_cached_equals_fresh(interrupt_point)

    @rule(name=names, fault=st.sampled_from(list(FAULTS)), interrupt_point=interrupt_points)
    def submit_program(self, name, fault, interrupt_point):
        make_class(self.class_directory, {name: make_awk_program(fault)}, {})
        self.assert_cached_equals_fresh(interrupt_point)

    @rule(name=names, suite_only=st.booleans(), interrupt_point=interrupt_points)
    def remove_submission(self, name, suite_only, interrupt_point):
        (self.class_directory / f"suites/{name}.in").unlink(missing_ok=True)
        if not suite_only:
            shutil.rmtree(self.class_directory / "implementations" / name, ignore_errors=True)
        self.assert_cached_equals_fresh(interrupt_point)

    @rule(text=st.sampled_from(SETTINGS), interrupt_point=interrupt_points)
    def change_settings(self, text, interrupt_point):
        write_files(self.class_directory, {"tournament.toml": text})
        self.assert_cached_equals_fresh(interrupt_point)

    def assert_cached_equals_fresh(self, interrupt_point):
        if interrupt_point is not None:
            with interrupt_after_writes(interrupt_point):
                self.run_class("term")
        shutil.rmtree(self.root / "fresh", ignore_errors=True)
        cached, fresh = self.run_class("term"), self.run_class("fresh")
        assert cached.verdicts.equals(fresh.verdicts) and cached.standings.equals(fresh.standings)
        for name, program_result in fresh.program_results.items():
            assert cached.program_results[name].notes == program_result.notes

    def run_class(self, output_name):
        with mock.patch.object(api, "write_reports"):  # reports take longer than the launches
            return run(self.class_directory, out=self.root / output_name, jobs=2)

    def teardown(self):
        shutil.rmtree(self.root)


TestTerm = TermStateMachine.TestCase
TestTerm.settings = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=4,
    stateful_step_count=7,
    suppress_health_check=list(HealthCheck),
)


def count_stored_launches(output_directory):
    with contextlib.closing(sqlite3.connect(output_directory / "store.sqlite")) as store:
        return store.execute("SELECT count(*) FROM launches").fetchone()[0]


def test_a_state_leak_fails_a_case_only_while_a_suite_triggers_it(tmp_path):
    class_directory, output_directory = tmp_path / "class", tmp_path / "out"
    make_class(class_directory, {"leaks": make_awk_program("leaks from ZA to QI")}, {"early": "QI"})
    assert run(class_directory, out=output_directory).standings.loc["leaks", "passed"] == 1
    initial_launch_count = count_stored_launches(output_directory)
    make_class(class_directory, {}, {"late": "ZA QI"})
    assert run(class_directory, out=output_directory).verdicts.loc["leaks"].tolist() == [
        "pass",
        "pass",
        "wrong",
    ]
    assert run(class_directory, out=output_directory).launches == 0
    (class_directory / "suites/late.in").unlink()
    assert (
        not run(class_directory, out=output_directory).program_results["leaks"].is_order_dependent
    )
    assert count_stored_launches(output_directory) == initial_launch_count


@pytest.mark.parametrize("write_count", [1, 4, 9])
def test_an_interrupted_search_repeats_no_launch_that_had_finished(tmp_path, write_count):
    crashing_program = make_scrabble_program('if word in ("ZA", "WE", "HI"): os._exit(1)')
    class_directory = make_class(
        tmp_path / "class", {"crashes": crashing_program}, {"all": " ".join(OPENING_SCORES)}
    )
    total_launch_count = run(class_directory, out=tmp_path / "whole", jobs=1).launches
    with interrupt_after_writes(write_count):
        run(class_directory, out=tmp_path / "out", jobs=1)
    stored_launch_count = count_stored_launches(tmp_path / "out")
    assert write_count < stored_launch_count < total_launch_count
    assert (
        run(class_directory, out=tmp_path / "out", jobs=1).launches
        == total_launch_count - stored_launch_count
    )


def test_without_a_sandbox_the_environment_is_part_of_the_cache_key(tmp_path, monkeypatch):
    class_directory = make_class(
        tmp_path / "class", {"it": make_awk_program("follows a setting")}, {"a": "AT"}
    )
    for failing_word, verdict in (("GO", "pass"), ("AT", "wrong")):
        monkeypatch.setenv("MISSED", failing_word)
        verdicts = run(class_directory, out=tmp_path / "out", no_sandbox=True).verdicts
        assert verdicts.loc["it"].tolist() == [verdict]
