"""Verify that the run commands can pass a case's arguments to the program."""

from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from tournament.core.case import Case
from tournament.core.errors import UsageError
from tournament.core.shell_arguments import insert_arguments
from tournament.course.settings import SETTINGS_FILENAME, Settings
from tournament.grading.vetting.references import mark_unanswered


def reject_undeliverable_arguments(
    settings: Settings, cases: Sequence[Case], staff: Container[str]
) -> Iterator[Case]:
    """If a run command is ambiguous, yield the students' cases with arguments as unanswered.

    Raise `UsageError` instead if a staff case or the checker needs arguments.
    """
    commands = {"run": settings.run}
    commands |= {f"entrants.{name}.run": table.run for name, table in settings.entrants.items()}
    checker_setting = settings.checker and f"entrants.{Path(settings.checker).name}.run"
    affected_cases = [case for case in cases if case.input.args]
    for setting, command in commands.items():
        if not command or insert_arguments(command):
            continue
        message = (
            f"{SETTINGS_FILENAME}: {setting}: can't tell which part of {command!r} takes the "
            'arguments; put "$@" after the program, as in \'./prog "$@" | ./filter\''
        )
        if setting == checker_setting or any(case.suite in staff for case in affected_cases):
            raise UsageError(message)
        for case in affected_cases:
            yield mark_unanswered(case, "the course's run command takes no arguments", message)
