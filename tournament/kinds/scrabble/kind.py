"""The Scrabble assignment: a board and a play in, the score or `illegal` out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import override

from rules.answers import ILLEGAL, AnswerLine, normalize_answer, read_answers
from rules.board import EMPTY_BOARD, PREMIUM_NAMES, PREMIUMS, TILE_VALUES, Placement, Position
from rules.bugs import BUG_CATALOGUE, Bug
from rules.explanation import explain_judgement
from rules.fairness import FairnessAuditor, Undecided, Unfair
from rules.grammar import MalformedCase, ParsedCase, read_cases, read_position
from rules.lexicon import get_default_words_path
from rules.numbering import detect_zero_based_coordinates
from rules.referee import Legal, Referee
from rules.text import decode_text, read_text
from tournament.core.case import Case, Input, Status, SuiteFile
from tournament.core.kind import (
    AnswerSource,
    Delivery,
    Drawing,
    ExitPolicy,
    Kind,
    Resource,
    TypicalBug,
)
from tournament.core.suite_files import Naming
from tournament.kinds.scrabble import word_list
from tournament.kinds.scrabble.diagnoser import ScrabbleDiagnoser
from tournament.kinds.scrabble.mutator import ScrabbleMutator, build_input

STARTER_FILE = "robby.in"
# Illegal with any word list: off-centre, with a gap, diagonal, and two more off-centre plays.
_ILLEGAL_PLAYS = (
    ((3, 3, "A"), (3, 4, "T")),
    ((8, 8, "G"), (8, 10, "O")),
    ((8, 8, "N"), (9, 9, "O")),
    ((10, 5, "C"), (11, 5, "A"), (12, 5, "T")),
    ((5, 11, "A"),),
)


@dataclass(frozen=True)
class ScrabbleSettings:
    words: str | None = None


class Scrabble(Kind):
    name = "scrabble"
    settings_type = ScrabbleSettings
    settings: ScrabbleSettings
    delivery = Delivery.STREAM
    answer_source = AnswerSource.REFEREE
    exit_policy = ExitPolicy.ANY
    free_text = False
    naming = Naming(starter="robby")

    @classmethod
    @override
    def sample_class(cls) -> dict[str, Path]:
        """Return the sample class's directories, two of which ship as packages in the wheel."""
        directories = {".": Path(__file__).with_name("sample")}
        for part in ("suites", "implementations"):
            directories[part] = Path(
                next(iter(import_module(f"tournament_sample_{part}").__path__))
            )
        return directories

    @cached_property
    def word_list_path(self) -> Path:
        configured_path = self.settings.words
        return (
            self.home / Path(configured_path).expanduser()
            if configured_path
            else get_default_words_path()
        )

    @override
    def resources(self) -> list[Resource]:
        return [word_list.build_resource(self.word_list_path)]

    @override
    def referee_packages(self) -> list[str]:
        return ["rules"]

    @override
    def own_files(self) -> list[Path]:
        return [self.word_list_path]

    @cached_property
    def lexicon(self) -> frozenset[str]:
        return word_list.load_words(self.word_list_path)

    @cached_property
    def referee(self) -> Referee:
        return Referee(self.lexicon)

    @cached_property
    def auditor(self) -> FairnessAuditor:
        return FairnessAuditor(self.lexicon)

    @cached_property
    @override
    def starters(self) -> Sequence[Case]:
        text = decode_text(files("rules").joinpath(STARTER_FILE).read_bytes())
        return tuple(
            self.vet(replace(self._build_case(STARTER_FILE, case), suite="robby", number=number))
            for number, case in enumerate(read_cases(text), 1)
        )

    @override
    def simplest_inputs(self) -> list[Input]:
        plays = (tuple(map(Placement._make, play)) for play in _ILLEGAL_PLAYS)
        illegal_inputs = [build_input(Position(EMPTY_BOARD, play)) for play in plays]
        return [*(case.input for case in self.starters), *illegal_inputs]

    @override
    def shape(self, case: Case) -> tuple[bool, bool]:
        """Return (the board is empty, the play is legal)."""
        position = self.get_position(case)
        return position.board == EMPTY_BOARD, isinstance(self.referee.judge(position), Legal)

    @override
    def other_layouts(self, given: Input) -> dict[str, Input]:
        text = given.stdin.decode()
        compact_text = re.sub(r"(?<![0-9])\s+|\s+(?![0-9])", "", text)
        padded_text = re.sub(r"[0-9]+|\S", r" \g<0>\t", text).replace("\n", "\n\n")
        return {
            "on one line, without spaces": Input(compact_text.encode()),
            "with extra whitespace": Input(padded_text.encode()),
        }

    @override
    def drawing(self) -> Drawing:
        static = Path(__file__).with_name("static")
        data = {"premiums": PREMIUMS, "names": PREMIUM_NAMES, "values": TILE_VALUES}
        return Drawing(static / "board.js", static / "board.css", data)

    @override
    def typical_bugs(self, cases: Sequence[Case]) -> list[TypicalBug]:
        expected_answers = [(self.get_position(case), case.expected) for case in cases]

        def is_caught(referee: Bug) -> bool:
            return any(
                referee.judge(position).answer != expected
                for position, expected in expected_answers
            )

        return [
            TypicalBug(bug.description, bug.hint, is_caught(bug(self.lexicon)))
            for bug in BUG_CATALOGUE
        ]

    def get_position(self, case: Case) -> Position:
        """Return the parsed board and play of `case`, which must not be malformed."""
        stdin = case.input.stdin
        if stdin not in self._position_cache:
            self._position_cache[stdin] = read_position(stdin.decode())
        return self._position_cache[stdin]

    @cached_property
    def _position_cache(self) -> dict[bytes, Position]:
        """Parsed positions by stdin. Vetting, diagnosis and the reports request the same cases."""
        return {}

    def _build_case(self, label: str, case: ParsedCase | MalformedCase) -> Case:
        if isinstance(case, MalformedCase):
            return Case(label, case.line, case.title, status=Status.MALFORMED, reason=str(case))
        case_input = build_input(case.position)
        self._position_cache[case_input.stdin] = case.position
        return Case(label, case.line, case.title, case_input, case.position.get_identity())

    @override
    def describe_test_format(self) -> str:
        rows = [*["." * 15] * 7, ".....HORN......", *["." * 15] * 7, "((6 8 F) (7 8 A) (9 8 M))"]
        return (
            "Put your cases in a file `NAME.in`, and optionally their answers in `NAME.out`. A "
            "case is a board that a real game can reach, then a play as `(row column tile)` "
            "placements, counted from 1. "
            "A lower-case letter is a blank. A program reads many cases from "
            "stdin, and prints a line for each: the score, or `illegal`. Its word list is the "
            "file that `$TOURNAMENT_WORDS` names. This case plays FARM, and its answer is `9`:\n\n"
        ) + "\n".join(f"    {row}" for row in rows)

    @override
    def read(self, file: SuiteFile) -> list[Case]:
        try:
            text = read_text(file.path)
        except OSError as error:
            reason = f"the file can't be read: {error.strerror}"
            return [Case(file.label, 1, status=Status.MALFORMED, reason=reason)]
        cases = [self._build_case(file.label, case) for case in read_cases(text)]
        if file.answers is None or not cases:
            return cases
        label = str(PurePosixPath(file.label).parent / file.answers.name)
        try:
            answers = read_answers(read_text(file.answers))
        except OSError as error:
            return _set_doubt_on_first_case(cases, f"{label} can't be read: {error.strerror}")
        return _attach_claimed_answers(cases, answers, label)

    @override
    def vet(self, case: Case) -> Case:
        if case.status is Status.MALFORMED:
            return case
        position = self.get_position(case)
        expected = self.referee.judge(position).answer
        fairness = self.auditor.audit_position(position)
        if isinstance(fairness, Unfair):
            return replace(case, expected=expected, status=Status.UNFAIR, reason=fairness.reason)
        if isinstance(fairness, Undecided):
            doubt = "; ".join(filter(None, [fairness.reason, case.doubt]))
            return replace(case, expected=expected, doubt=doubt, undecided=True)
        return replace(case, expected=expected)

    @override
    def answer(self, case: Case, output: str) -> str | None:
        return normalize_answer(output)

    @override
    def accepts(self, expected: str, output: str) -> bool:
        return output.strip() == expected

    @override
    def explain(self, case: Case) -> list[str]:
        if case.status is Status.MALFORMED:
            return []
        judgement = self.referee.judge(self.get_position(case))
        lines = explain_judgement(judgement)
        if case.expected not in (None, judgement.answer):
            lines.append(f"a ruling sets the answer to {case.expected}")
        return lines

    @override
    def size(self, case: Case) -> int:
        """Return the number of tiles on the board and in the play."""
        return len(case.input.stdin.translate(None, b". \n()0123456789"))

    @override
    def diagnoser(self, cases: Sequence[Case]) -> ScrabbleDiagnoser:
        return ScrabbleDiagnoser(self.lexicon, list(map(self.get_position, cases)))

    @override
    def create_mutator(self) -> ScrabbleMutator:
        return ScrabbleMutator(self.referee, self.auditor)

    @override
    def suite_mistake(self, cases: Sequence[Case]) -> str:
        illegal_cases = [case for case in cases if case.expected == ILLEGAL]
        legal_count = sum(case.expected not in (None, ILLEGAL) for case in cases)
        if len(illegal_cases) <= legal_count:
            return ""
        return detect_zero_based_coordinates(
            self.referee, map(self.get_position, illegal_cases), legal_count
        )

    @override
    def publish(self, name: str, cases: Sequence[Case], titles: bool) -> dict[str, bytes]:
        answered_cases = [case for case in cases if case.expected is not None]
        input_bytes = b"".join(
            (f"# {case.title}\n".encode() if titles and case.title else b"") + case.input.stdin
            for case in answered_cases
        )
        answers = "".join(f"{case.expected}\n" for case in answered_cases)
        return {f"{name}.in": input_bytes, f"{name}.out": answers.encode()}


def _attach_claimed_answers(cases: list[Case], answers: list[AnswerLine], label: str) -> list[Case]:
    """Return `cases` with `claimed` set from `answers`, paired by index.

    If the counts differ, no answer is used. Otherwise they are used up to the first invalid one.
    """
    if len(answers) != len(cases):
        invalid_line = next((line for line in answers if line.answer is None), None)
        if invalid_line is not None:
            message_prefix = _describe_invalid_answer(label, invalid_line) + "; it has"
        else:
            line_number = answers[min(len(cases), len(answers) - 1)].line if answers else 1
            message_prefix = f"{label}, line {line_number}: the file has"
        counts = f"{len(answers)} answers for {len(cases)} cases, so none of them is used"
        return _set_doubt_on_first_case(cases, f"{message_prefix} {counts}")
    for index, line in enumerate(answers):
        if line.answer is None:  # a mistyped answer, or a heading that shifts the rest
            doubt = (
                f"{_describe_invalid_answer(label, line)}, so the answers from there on are not "
                f"used"
            )
            return cases[:index] + _set_doubt_on_first_case(cases[index:], doubt)
        cases[index] = replace(cases[index], claimed=line.answer)
    return cases


def _describe_invalid_answer(label: str, line: AnswerLine) -> str:
    return f"{label}, line {line.line}: {line.text[:40]!a} is neither a whole number nor 'illegal'"


def _set_doubt_on_first_case(cases: list[Case], doubt: str) -> list[Case]:
    return [replace(cases[0], doubt=doubt), *cases[1:]]
