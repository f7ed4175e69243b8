from dataclasses import replace

import pytest

from rules.board import EMPTY_BOARD, Position
from rules.fairness import FairnessAuditor
from tests.rules.builders import ROBBY, build_board, play_across
from tournament.core.case import Case, Status, SuiteFile
from tournament.core.errors import UsageError
from tournament.kinds.scrabble.kind import Scrabble, ScrabbleSettings

SCORES = ["14", "9", "25", "16", "16"]
AT = Position(EMPTY_BOARD, play_across(8, 8, "AT"))


@pytest.fixture(scope="module")
def kind():
    return Scrabble()


@pytest.fixture
def read_cases(kind, tmp_path):
    def read_cases(cases, answers=None):
        input_path, answer_path = tmp_path / "mine.in", tmp_path / "mine.out"
        input_path.write_text(cases)
        answer_path.write_text(answers or "")
        return kind.read(
            SuiteFile("tests/mine.in", input_path, None if answers is None else answer_path)
        )

    return read_cases


def test_a_case_is_sent_in_canonical_form_in_its_authors_order(kind, read_cases):
    first, second = read_cases(f"# Opening\n{EMPTY_BOARD}(8,9,T 8,8,A)\n{AT.to_canonical_text()}")
    assert first.input.stdin == b"...............\n" * 15 + b"((8 9 T) (8 8 A))\n\n"
    assert (first.file, first.line, first.title) == ("tests/mine.in", 2, "Opening")
    assert first.identity == second.identity
    assert kind.get_position(second) == AT


def test_a_blank_or_a_doubled_placement_makes_another_case(read_cases):
    plays = [AT.play, play_across(8, 8, "aT"), AT.play + AT.play[:1]]
    cases = read_cases("".join(Position(EMPTY_BOARD, play).to_canonical_text() for play in plays))
    assert len({case.identity for case in cases}) == 3


def test_a_malformed_case_keeps_its_index_and_its_answer(kind, read_cases):
    cases = read_cases(ROBBY.replace("(9 8 M))", "(9 8 M)"), "14\n9\n25\n16\nIllegal\n")
    vetted = [kind.vet(case) for case in cases]
    assert [case.claimed for case in vetted] == ["14", "9", "25", "16", "illegal"]
    assert [case.expected for case in vetted] == ["14", None, "25", "16", "16"]
    assert (vetted[1].status, vetted[1].identity) == (Status.MALFORMED, "")
    assert vetted[1].reason == "line 33, column 1: this parenthesis is not closed"
    assert kind.explain(vetted[1]) == []


@pytest.mark.parametrize(
    ("answers", "doubt"),
    [
        ("14\n25\n16\n16\n", "tests/mine.out, line 4: the file has 4 answers for 5 cases"),
        ("14\n9\n25\n16\n16\n3\n", "tests/mine.out, line 6: the file has 6 answers for 5 cases"),
        ("", "tests/mine.out, line 1: the file has 0 answers"),
        ("Answers\n14\n9\n25\n16\n16\n", "tests/mine.out, line 1: 'Answers' is neither"),
    ],
)
def test_answers_are_ignored_if_their_count_differs(read_cases, answers, doubt):
    cases = read_cases(ROBBY, answers)
    assert [case.claimed for case in cases] == [None] * 5
    assert cases[0].doubt.startswith(doubt)


def test_answers_are_used_up_to_the_first_invalid_line(read_cases):
    cases = read_cases(ROBBY, "14\nnine\x1b\n25\n16\n16\n")
    assert [case.claimed for case in cases] == ["14", None, None, None, None]
    assert cases[1].doubt.startswith(r"tests/mine.out, line 2: 'nine\x1b' is neither")


def test_an_unreadable_file_is_one_malformed_case(kind, tmp_path):
    (case,) = kind.read(SuiteFile("gone.in", tmp_path / "gone.in"))
    assert case.status is Status.MALFORMED


def test_an_unfair_case_does_not_count(kind, read_cases):
    (case,) = read_cases(
        Position(build_board(play_across(8, 1, "BEAUTIFUL")), ()).to_canonical_text()
    )
    assert kind.vet(case).status is Status.UNFAIR
    assert "BEAUTIFUL" in kind.vet(case).reason


def test_an_undecided_case_counts_and_is_doubted(kind, read_cases):
    zero_step_kind = Scrabble()
    zero_step_kind.lexicon, zero_step_kind.auditor = (
        kind.lexicon,
        FairnessAuditor(kind.lexicon, max_steps=0),
    )
    case = zero_step_kind.vet(read_cases(ROBBY)[1])
    assert (case.counts, case.expected) == (True, "9")
    assert case.doubt.startswith("undecided")


def test_starter_cases_and_illegal_plays(kind):
    assert [case.expected for case in kind.starters] == SCORES
    illegal_cases = [
        kind.vet(Case("", 1, input=case_input)) for case_input in set(kind.simplest_inputs()[5:])
    ]
    assert [(case.counts, case.expected) for case in illegal_cases] == [(True, "illegal")] * 5


def test_a_ruling_is_parsed_leniently_and_program_output_strictly(kind):
    rulings = ["Illegal", " 14\n", "014", "fourteen", ""]
    normalized = [kind.answer(kind.starters[0], ruling) for ruling in rulings]
    assert normalized == ["illegal", "14", "14", None, None]
    assert kind.accepts("14", " 14\r\n")
    assert not any(kind.accepts("14", output) for output in ["014", "14.0", "+14", "14 points"])
    assert not kind.accepts("illegal", "Illegal")


def test_an_explanation_mentions_a_ruling(kind):
    horn = kind.starters[0]
    assert kind.explain(horn)[-1] == "total: 14"
    assert kind.explain(replace(horn, expected="7"))[-1] == "a ruling sets the answer to 7"


@pytest.mark.parametrize(("titles", "heading"), [(True, "# Horn\n"), (False, "")])
def test_published_files(kind, read_cases, titles, heading):
    cases = [kind.vet(case) for case in read_cases(f"# Horn\n{ROBBY}oops")]
    assert kind.publish("all", cases, titles) == {
        "all.in": (heading + ROBBY).encode(),
        "all.out": b"14\n9\n25\n16\n16\n",
    }


def test_an_unusable_word_list_is_a_usage_error_when_first_needed(kind, tmp_path):
    misconfigured_kind = Scrabble(ScrabbleSettings("nowhere"), tmp_path)
    with pytest.raises(UsageError, match="nowhere"):
        misconfigured_kind.vet(kind.starters[0])
