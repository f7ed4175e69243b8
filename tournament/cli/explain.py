"""`tournament explain`."""

from pathlib import Path
from typing import Annotated

import typer
lazy from rich.console import Console

from tournament.cli.options import ConfigFile, Words
from tournament.core.case import Case, Status
from tournament.core.errors import UsageError
from tournament.core.safe_text import escape_unprintable
lazy from tournament.cli.scrabble_course import load_scrabble
lazy from tournament.course.intake.suites import resolve_suite_file
lazy from tournament.kinds.scrabble.drawing import LEGEND, draw_position
lazy from tournament.kinds.scrabble.explain import explain_case
lazy from tournament.kinds.scrabble.kind import Scrabble


def explain(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file of Scrabble cases.")],
    number: Annotated[
        int | None, typer.Argument(metavar="N", min=1, help="Only this case, counting from 1.")
    ] = None,
    game: Annotated[bool, typer.Option("--game", help="List plays that build the board.")] = False,
    words: Words = None,
    config: ConfigFile = None,
) -> None:
    """Draw each case's board, and show the arithmetic of its score or the rule that it breaks.

    Example: tournament explain suites/robby.in 3 --game
    """
    _, kind = load_scrabble("explain", config, words, None)
    cases = _read_cases(kind, file)
    if number is not None and number > len(cases):
        raise UsageError(f"{file}: there is no case {number}; the last is case {len(cases)}")
    console = Console(soft_wrap=True)
    print(LEGEND)
    for case_number, case in enumerate(cases, 1):
        if number not in (None, case_number):
            continue
        title = f": {case.title}" if case.title else ""
        print(escape_unprintable(f"\nCase {case_number}, line {case.line}{title}"))
        if case.status is Status.MALFORMED:
            print(escape_unprintable(f"malformed: {file}, {case.reason}"))
            continue
        console.print(draw_position(kind.get_position(case)))
        print(escape_unprintable("\n".join(explain_case(kind, kind.vet(case), game))))


def _read_cases(kind: Scrabble, file: Path) -> list[Case]:
    cases = kind.read(resolve_suite_file(file, kind.naming))
    if not cases:
        raise UsageError(f"{file}: no case in it")
    return cases
