import os
import shutil
import subprocess
import sys
from importlib.resources import files

import pytest

from rules.board import Position
from rules.bugs import BUG_CATALOGUE, BUGS_BY_NAME
from rules.fairness import Fair, FairnessAuditor
from rules.grammar import read_cases
from rules.lexicon import get_default_words_path
from rules.referee import Rule
from tests.rules.builders import ROBBY, ROOT, parse_positions

PROGRAMS = ROOT / "implementations"
STUDENTS = sorted(path.name for path in PROGRAMS.glob("[a-z]*") if path.name != "instructor")


def read_suite(name):
    return (ROOT / "suites" / f"{name}.in").read_text()


def read_expected_answers(name):
    return (ROOT / "suites" / f"{name}.out").read_text().split()


def run_program(command, text):
    environment = os.environ | {"TOURNAMENT_WORDS": str(get_default_words_path())}
    return subprocess.run(
        command, input=text, env=environment, capture_output=True, text=True, timeout=60
    )


ALL_POSITIONS = [position for name in STUDENTS for position in parse_positions(read_suite(name))]
ALL_ANSWERS = [answer for name in STUDENTS for answer in read_expected_answers(name)]


def test_the_starter_suite_is_the_packaged_one():
    assert files("rules").joinpath("robby.in").read_text() == ROBBY
    assert read_expected_answers("robby") == ["14", "9", "25", "16", "16"]


@pytest.mark.parametrize("name", STUDENTS)
def test_a_suite_has_fifteen_titled_fair_cases_with_answers(words, referee, name):
    cases = list(read_cases(read_suite(name)))
    assert len({case.position.get_identity() for case in cases}) == len(cases) >= 15
    assert all(case.title for case in cases)
    assert all(
        isinstance(FairnessAuditor(words).audit_position(case.position), Fair) for case in cases
    )
    assert [referee.judge(case.position).answer for case in cases] == read_expected_answers(name)


def test_the_suites_break_every_rule_that_a_fair_case_can(referee):
    broken = {getattr(referee.judge(position), "rule", None) for position in ALL_POSITIONS}
    assert set(Rule) - broken == {Rule.TOO_MANY_TILES}


@pytest.mark.parametrize("bug", BUG_CATALOGUE, ids=lambda bug: bug.name)
def test_the_suites_catch_every_bug(words, bug):
    assert [bug(words).judge(position).answer for position in ALL_POSITIONS] != ALL_ANSWERS


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(STUDENTS) & set(BUGS_BY_NAME)))
def test_entrant_has_the_bug_it_is_named_after(words, name):
    process = run_program(
        [sys.executable, PROGRAMS / name / "run-stdin-test"], "".join(map(read_suite, STUDENTS))
    )
    assert process.stdout.split() == [
        BUGS_BY_NAME[name](words).judge(case).answer for case in ALL_POSITIONS
    ]


def test_crashing_entrant_answers_until_a_tile_is_off_the_board():
    off_board = ROBBY.replace("(8 9 N)", "(8 16 N)")
    process = run_program(
        [sys.executable, PROGRAMS / "crashes-off-board/run-stdin-test"], ROBBY + off_board
    )
    assert (process.returncode, process.stdout.split()) == (1, read_expected_answers("robby"))


@pytest.mark.skipif(not (shutil.which("cc") and shutil.which("make")), reason="needs cc and make")
def test_the_referee_agrees_with_the_checker_in_c(tmp_path, referee, generated_positions):
    shutil.copytree(PROGRAMS / "written-in-c", tmp_path, dirs_exist_ok=True)
    subprocess.run(["make", "-s"], cwd=tmp_path, check=True, timeout=120)
    sample = generated_positions + ALL_POSITIONS
    process = run_program(
        [tmp_path / "run-stdin-test"], "".join(map(Position.to_canonical_text, sample))
    )
    assert process.stdout.split() == [referee.judge(position).answer for position in sample]
