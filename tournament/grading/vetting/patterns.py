"""The settings that select staff cases by glob pattern: `hidden` and `weights`."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from tournament.core.case import Case, SuiteFile
from tournament.core.entrant import Entrant
from tournament.core.errors import UsageError
from tournament.course.settings import SETTINGS_FILENAME, Settings


def matches_pattern(file: SuiteFile, case: Case, pattern: str) -> bool:
    """Return whether `pattern` matches `file`, one of its parent directories, or `case.title`."""
    directory_pattern = f"{pattern.rstrip('/')}/*"
    return (
        file.matches(pattern) or file.matches(directory_pattern) or fnmatchcase(case.title, pattern)
    )


def compute_case_weights(
    entrants: Sequence[Entrant], cases: Sequence[Case], weights: Mapping[str, float]
) -> list[float]:
    """Return each case's weight: that of the first matching pattern for a staff case, else 1."""
    files = _index_staff_files(entrants)

    def get_weight(case: Case) -> float:
        file = files.get((case.suite, case.file))
        matching_weights = (
            pattern_weight
            for pattern, pattern_weight in weights.items()
            if file and matches_pattern(file, case, pattern)
        )
        return next(matching_weights, 1)

    return list(map(get_weight, cases))


def check_patterns(settings: Settings, entrants: Sequence[Entrant], cases: Iterable[Case]) -> None:
    """Raise UsageError if a `hidden` or `weights` pattern matches no staff case.

    A mistyped pattern would otherwise publish hidden cases or change grades.
    """
    files = _index_staff_files(entrants)
    staff_cases = [(file, case) for case in cases if (file := files.get((case.suite, case.file)))]
    examples = ", ".join(file.name or file.label for file in list(files.values())[:3])
    hint = f"staff file names include {examples}" if files else "there are no staff suite files"
    for setting, patterns in (("hidden", settings.hidden), ("weights", settings.scoring.weights)):
        for pattern in patterns:
            if not any(matches_pattern(file, case, pattern) for file, case in staff_cases):
                raise UsageError(
                    f'{SETTINGS_FILENAME}: {setting}: "{pattern}" matches no staff case; {hint}'
                )


def _index_staff_files(entrants: Sequence[Entrant]) -> dict[tuple[str, str], SuiteFile]:
    staff = (entrant for entrant in entrants if entrant.is_staff)
    return {(entrant.name, file.label): file for entrant in staff for file in entrant.suite_files}
