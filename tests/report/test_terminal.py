"""Tests of the console summary for a large class."""

from pathlib import Path

from rich.console import Console

from tests.report.factories import HORN, SCRABBLE, make_results, replace_program_result
from tournament.core.entrant import Entrant
from tournament.core.verdict import Verdict
from tournament.report.terminal import summary


def test_summary_is_short_and_prints_each_fault_message_once():
    names = [f"student-{number:03}" for number in range(130)]
    entrants = [Entrant(name, problems=(f"[red]what is {name}.rar?",)) for name in names]
    failures = {name: {(names[0], 1): Verdict.NOT_BUILT} for name in names[:119]}
    failures |= {name: {(names[0], 1): Verdict.UNJUDGED} for name in names[119:]}
    results = make_results(SCRABBLE, entrants, {names[0]: [HORN]}, failures)
    for name in names[:119]:
        results = replace_program_result(results, name, global_failure="it did not build")
    for name in names[119:]:
        results = replace_program_result(
            results, name, fault="install ghc" if name < names[-1] else "install go"
        )
    console = Console(width=200, record=True)
    console.print(summary.format_run_summary(results, Path("out"), False))
    summary_text = console.export_text()
    assert len(summary_text.splitlines()) < 45
    assert "and 114 more FAIL EVERY CASE: it did not build." in summary_text
    assert summary_text.count("install ghc") == 1
    assert "student-123 and 5 more could not be judged: install ghc" in summary_text
    assert "student-129 could not be judged: install go" in summary_text
    assert "[red]what is student-000.rar?" in summary_text and "122 more problems" in summary_text
    assert "INCOMPLETE" in summary_text and str(Path("out/staff/index.html")) in summary_text
