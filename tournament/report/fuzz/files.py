"""The directory `fuzz/` of a results directory."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from tournament.core.case import Case
from tournament.core.errors import UsageError
from tournament.core.kind import Kind
from tournament.core.staging import stage_reports
from tournament.grading.fuzzing.case_factory import write_files
from tournament.grading.fuzzing.results import Finding, FuzzResults
from tournament.grading.results import Results
from tournament.report.exports import tables
from tournament.report.formatting import truncate_text

FUZZ_DIRECTORY = "fuzz"
_HEADER = ("implementation", "case", "verdict", "expected", "got", "validated", "new")


def write_fuzz_directory(output_directory: Path, kind: Kind, fuzz: FuzzResults) -> None:
    """Replace `fuzz/` in `output_directory`."""
    with stage_reports(output_directory, (FUZZ_DIRECTORY,), ()) as draft_directory:
        directory = draft_directory / FUZZ_DIRECTORY
        _write_suite(directory / "suite", kind, fuzz.suite)
        _write_findings(directory / "failures.csv", fuzz.findings, fuzz.is_validated)
        if fuzz.set_apart:
            _write_suite(directory / "set-apart", kind, [trial.case for trial in fuzz.set_apart])
            findings = (
                Finding(name, trial.case, failure, is_new=False)
                for trial in fuzz.set_apart
                for name, failure in sorted(trial.failures.items())
            )
            _write_findings(directory / "set-apart.csv", findings, is_validated=False)


def publish_cases(kind: Kind, name: str, cases: Sequence[Case], titles: bool) -> dict[str, bytes]:
    """Return the test files of `cases`, without the directory `name` that a kind may add."""
    files = kind.publish(name, cases, titles) if cases else {}
    return {path.removeprefix(f"{name}/"): content for path, content in files.items()}


def check_points_unchanged(results: Results, output_directory: Path) -> None:
    """Raise UsageError if writing the reports of `results` would change any points or grades."""
    with tempfile.TemporaryDirectory(prefix="tournament-") as temp_path:
        tables.write_scores(Path(temp_path, "scores.csv"), results.standings)
        tables.write_gradebook(Path(temp_path, "gradebook.csv"), results)
        for path in sorted(Path(temp_path).iterdir()):
            stored_path = output_directory / path.name
            if stored_path.exists() and stored_path.read_bytes() != path.read_bytes():
                raise UsageError(
                    f"{stored_path} differs from what this class gives now, and fuzz never changes "
                    "points. Pass the options of the last run, such as --round; or repeat "
                    "`tournament run` first; or use another --out"
                )


def _write_suite(directory: Path, kind: Kind, cases: Sequence[Case]) -> None:
    directory.mkdir(parents=True)
    write_files(directory, publish_cases(kind, FUZZ_DIRECTORY, cases, titles=True))


def _write_findings(path: Path, findings: Iterable[Finding], is_validated: bool) -> None:
    rows = (
        (
            name,
            case.number,
            verdict.label,
            truncate_text(case.expected or "", tables.MAX_CELL_LENGTH),
            truncate_text(observation.output, tables.MAX_CELL_LENGTH),
            "yes" if is_validated else "no",
            "yes" if is_new else "no",
        )
        for name, case, (verdict, observation), is_new in findings
    )
    tables.write_csv(path, _HEADER, rows)
