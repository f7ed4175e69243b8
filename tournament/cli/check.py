"""`tournament check`."""

import contextlib
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.console import Console

from tournament.cli.options import ConfigFile, Timeout, Words
from tournament.cli.progress import show_progress
from tournament.core.errors import UsageError
lazy from tournament.core.entrant import Entrant
lazy from tournament.course.course import load_course
lazy from tournament.course.execution_config import build_execution_config
lazy from tournament.course.intake.entrants import read_submission
lazy from tournament.course.intake.suites import resolve_suite_file
lazy from tournament.course.settings import SETTINGS_FILENAME
lazy from tournament.engine.engine import Engine
lazy from tournament.engine.executor import LocalExecutor
lazy from tournament.engine.store import Store
lazy from tournament.grading.check import submission_check
lazy from tournament.grading.check.partial_course import (
    drop_missing_directories,
    load_staff_programs,
)
lazy from tournament.grading.vetting.copies import PublicationHistory
lazy from tournament.report.exports.check_reports import write_check_report
lazy from tournament.report.terminal.check import format_check_report
lazy from tournament.rounds.published import read_public_history


def check(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="[SUBMISSION or SUITE]", help="Your directory or archive, or one test file."
        ),
    ] = Path(),
    reference: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="A correct program, to check your answers and to shrink a case that you fail.",
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(
            "--name", metavar="NAME", help="Your name on the site, to tell your cases from copies."
        ),
    ] = None,
    published: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The site's all-rounds.zip. Needs --name."),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also write JUnit XML (.xml) or Gradescope's results (.json)."
        ),
    ] = None,
    words: Words = None,
    timeout: Timeout = None,
    config: ConfigFile = None,
) -> None:
    """Check your tests and your program before you submit them. Exit status 0 means ready.

    Example: tournament check my-submission
    """
    if not path.exists():
        raise UsageError(f"{path}: no such file or directory")
    if report and report.suffix.lower() not in (".xml", ".json"):
        raise UsageError(f"--report must end in .xml or .json, got {report}")
    history = (
        read_public_history(published, name or "")
        if published
        else PublicationHistory(trusts_watermarks=not name)
    )
    course_directory = path if (path / SETTINGS_FILENAME).is_file() else Path()
    course = load_course(course_directory, config, timeout, {"words": words})
    course, missing_settings = drop_missing_directories(course)
    is_suite_only = path.is_file() and course.kind.naming.get_input_stem(path.name) is not None
    with contextlib.ExitStack() as stack:
        temp_directory = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="tournament-"))
        )
        course, staff = load_staff_programs(course, reference, missing_settings, temp_directory)
        if course.settings.reference and not staff.references:
            missing_settings.append("reference")
        if is_suite_only:
            entrant = Entrant(path.stem, None, (resolve_suite_file(path, course.kind.naming),))
        else:
            entrant = read_submission(
                path, course.settings, course.kind.naming, temp_directory, course.base_directory
            )
        store = stack.enter_context(contextlib.closing(Store(":memory:")))
        executor = stack.enter_context(contextlib.closing(LocalExecutor(1)))
        progress = stack.enter_context(show_progress())
        engine = Engine(
            store, executor, build_execution_config(course, use_sandbox=False), progress
        )
        check_result = submission_check.check_submission(
            course,
            replace(entrant, name=name or entrant.name),
            engine,
            not is_suite_only,
            staff,
            history,
        )
    console = Console(soft_wrap=True)
    lines = list(format_check_report(check_result, course.kind, missing_settings))
    for line in lines:
        console.print(line)
    if report:
        write_check_report(report, check_result, course.kind, "\n".join(map(str, lines)))
    raise typer.Exit(0 if check_result.is_ready else 1)
