"""Remember which staff cases are hidden, since earlier rounds may have published them."""

from collections.abc import Container
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from tournament.grading.results import Results
from tournament.grading.vetting.case_digests import hash_case_input
from tournament.rounds.records import ROUNDS_DIRECTORY, read_record, write_record
from tournament.rounds.stored import Round

_HIDDEN_CASES_PATH = f"{ROUNDS_DIRECTORY}/hidden.json"


@dataclass(frozen=True)
class _HiddenCasesRecord:
    input_digests: set[str]


def update_hidden_digests(
    output_directory: Path, draft_directory: Path, results: Results
) -> set[str]:
    """Save and return the input digests of the staff cases that any run has hidden.

    A case stays hidden after it leaves the class, until the staff have it as a visible case.
    """
    stored_path = output_directory / _HIDDEN_CASES_PATH
    digests = (
        read_record(stored_path, _HiddenCasesRecord).input_digests
        if stored_path.exists()
        else set()
    )
    staff_suites = (results.suites.get(e.name, ()) for e in results.entrants if e.is_staff)
    # Visible cases come last, so that an input that is both hidden and visible is public.
    for case in sorted(chain(*staff_suites), key=lambda case: not case.hidden):
        if case.hidden and case.identity:
            digests.add(hash_case_input(case, results.kind))
        elif digests and case.counts:
            digests.discard(hash_case_input(case, results.kind))
    if digests or stored_path.exists():
        (draft_directory / ROUNDS_DIRECTORY).mkdir(exist_ok=True)
        write_record(draft_directory / _HIDDEN_CASES_PATH, {"input_digests": sorted(digests)})
    return digests


def find_withdrawn_digests(stored_round: Round, hidden_digests: Container[str]) -> set[str]:
    """Return the `hidden_digests` that `stored_round` published as staff cases."""
    return {
        entry.input_digest
        for row in stored_round.standings
        if row["staff"]
        for entry in stored_round.suites.get(row["name"], ())
        if entry.is_published and entry.input_digest in hidden_digests
    }
