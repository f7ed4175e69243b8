"""Factories for `Results` objects small enough that their points can be calculated manually."""

import csv
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tournament.core.case import Case, Input, Status, SuiteFile
from tournament.core.entrant import Entrant, Member
from tournament.core.kind import Kind
from tournament.core.observation import Observation
from tournament.core.verdict import Verdict
from tournament.course.settings import ScoringSettings, Settings
from tournament.grading.results import FailureGroup, ProgramResult, Results, ReviewItem
from tournament.kinds.pairs.kind import Pairs
from tournament.kinds.scrabble.kind import Scrabble

SCRABBLE = Scrabble()
CRASH_OBSERVATION = Observation(status=-11, stderr="private stderr")
MARKUP = "<img src=x onerror=alert(1)></script>"

OutputOrVerdict = str | Verdict  # a wrong output, or the verdict of a program that gave no output


def make_members(id: str, email: str = "") -> tuple[Member]:
    return (Member(id=id, email=email),)


def make_canvas_members(id: str, email: str = "") -> tuple[Member]:
    return (Member(id=id, email=email, canvas_id=id),)


def make_results(
    kind: Kind,
    entrants: Sequence[Entrant],
    suites: Mapping[str, Sequence[Case]],
    failures: Mapping[str, Mapping[tuple[str, int], OutputOrVerdict]],
    scoring: ScoringSettings | None = None,
) -> Results:
    """Build `Results` without launching any program.

    Each entrant in `failures` has a program, which passes every case except the
    (suite, case number) keys listed for it.
    """
    scoring = scoring or ScoringSettings()
    suite_files = (SuiteFile("tests", Path("tests")),)
    entrants = [replace(e, suite_files=suite_files) if e.name in suites else e for e in entrants]
    numbered_suites = {
        name: [replace(case, suite=name, number=number) for number, case in enumerate(cases, 1)]
        for name, cases in suites.items()
    }
    cases = [case for suite in numbered_suites.values() for case in suite if case.counts]
    program_results = {}
    for name, program_failures in failures.items():
        outcomes = [program_failures.get((case.suite, case.number), Verdict.PASS) for case in cases]
        verdicts = [Verdict.WRONG if isinstance(outcome, str) else outcome for outcome in outcomes]
        observations = [
            CRASH_OBSERVATION
            if outcome is Verdict.CRASH
            else Observation(outcome if isinstance(outcome, str) else "")
            for outcome in outcomes
        ]
        program_results[name] = ProgramResult(
            np.array(verdicts, dtype=np.uint8), observations, "cat"
        )
    settings = Settings(title="Round Robin", scoring=scoring)
    return Results(settings, kind, entrants, numbered_suites, cases, program_results)


def replace_program_result(results: Results, name: str, **changes: object) -> Results:
    """Return a copy of `results` with `changes` applied to the `ProgramResult` of `name`."""
    program_result = replace(results.program_results[name], **changes)
    return replace(results, program_results={**results.program_results, name: program_result})


def make_scrabble_case(
    placements: str, expected: str, board: Mapping[int, str] | None = None, **case_fields
) -> Case:
    """Return a Scrabble case. `board` maps 1-based row numbers to the start of each row's text."""
    rows = [(board or {}).get(row, "").ljust(15, ".") for row in range(1, 16)]
    stdin = "\n".join(rows) + f"\n({placements})\n\n"
    return Case(
        "tests.in", 1, input=Input(stdin.encode()), identity=stdin, expected=expected, **case_fields
    )


HORN = make_scrabble_case("(8 6 H) (8 7 O) (8 8 R) (8 9 N)", "14", title="The opening")
FARM = make_scrabble_case("(6 8 F) (7 8 A) (9 8 M)", "9", {8: ".....HORN"})
BLANK = make_scrabble_case("(8 6 h) (8 7 O) (8 8 R) (8 9 N)", "6", title=MARKUP)
OFF_CENTRE = make_scrabble_case("(1 1 A) (1 2 T)", "illegal")
OFF_BOARD = make_scrabble_case("(8 15 A) (8 16 T)", "illegal")
OVERLAP = make_scrabble_case("(8 8 A)", "illegal", {8: ".....HORN"})
UNFAIR = Case("tests.in", 40, status=Status.UNFAIR, reason="it needs two Zs", doubt="private doubt")


def make_scrabble_results(scoring: ScoringSettings | None = None) -> Results:
    """Return results with four students and five scored student cases. Points (passed + broke):

    correct 3 + 4, Counts Blanks 2 + 1, crashes 3 + 0, no-program 0 + 1.
    """
    entrants = [
        Entrant(
            "correct", source="canvas", members=make_canvas_members("70011", "right@example.edu")
        ),
        Entrant(
            "Counts Blanks", source="canvas", members=make_canvas_members("70012"), is_late=True
        ),
        Entrant(
            "crashes", source="moodle", members=make_members("70013"), problems=("private problem",)
        ),
        Entrant("no-program"),
        Entrant("instructor", is_staff=True),
        Entrant("robby", is_staff=True),
    ]
    suites = {
        "correct": [BLANK, UNFAIR, OFF_BOARD],
        "Counts Blanks": [OFF_CENTRE, FARM],
        "no-program": [OVERLAP],
        "robby": [HORN],
    }
    failures: dict[str, dict[tuple[str, int], OutputOrVerdict]] = {
        "correct": {},
        "Counts Blanks": {("correct", 1): "14"},
        "crashes": {("correct", 3): Verdict.CRASH, ("no-program", 1): "=1+1", ("robby", 1): MARKUP},
        "instructor": {("correct", 1): "7", ("correct", 3): "0", ("Counts Blanks", 1): "6"},
    }
    results = make_results(SCRABBLE, entrants, suites, failures, scoring)
    results = replace_program_result(
        results, "Counts Blanks", groups=[FailureGroup("blanks", "blanks score face value", [0])]
    )
    private_fields = {"build_log": "private build log", "advice": ("private advice",)}
    results = replace_program_result(
        results, "crashes", notes=("It exits with status 3.",), **private_fields
    )
    review_item = ReviewItem("most fail", "correct", results.cases[0], "private concern")
    return replace(results, review_items=[review_item], warnings=["private warning"])


def make_pairs_case(stdin: bytes | Input, expected: str, **case_fields) -> Case:
    case_input = stdin if isinstance(stdin, Input) else Input(stdin)
    return Case(
        "1.in",
        1,
        input=case_input,
        identity=case_input.identity(),
        expected=expected,
        **case_fields,
    )


def make_pairs_results(
    output: OutputOrVerdict, case: Case | None = None, subject: Entrant | None = None
) -> Results:
    """Return results in which `subject` prints `output` for the only case, by "Writes Tests"."""
    subject = subject or Entrant("subject", members=make_members("70014"))
    author = Entrant("Writes Tests", members=make_members("70015", "author@example.edu"))
    suites = {author.name: [case or make_pairs_case(b"3\n", "the square is 9\n")]}
    failures = {subject.name: {(author.name, 1): output}, author.name: {}}
    return make_results(Pairs(), [subject, author], suites, failures)


def read_csv_rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def read_file_tree(directory: Path) -> dict[str, bytes]:
    files = (path for path in sorted(directory.rglob("*")) if path.is_file())
    return {str(path.relative_to(directory)): path.read_bytes() for path in files}


def read_site_text(output_directory: Path) -> str:
    """Return the name and content of each site file and zip entry, except under static/."""
    content_by_name = read_file_tree(output_directory / "site")
    for name in [name for name in content_by_name if name.endswith(".zip")]:
        with zipfile.ZipFile(output_directory / "site" / name) as archive:
            content_by_name |= {
                f"{name}/{entry}": archive.read(entry) for entry in archive.namelist()
            }
    static_prefixes = ("static/", "/static/")
    return "\n".join(
        f"{name}\n{data.decode(errors='replace')}"
        for name, data in content_by_name.items()
        if not any(part in name for part in static_prefixes)
    )
