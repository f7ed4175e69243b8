"""`tournament doctor`."""

from pathlib import Path
from typing import Annotated

import typer
lazy from rich.console import Console

from tournament.cli.options import ConfigFile
from tournament.cli.progress import show_progress
from tournament.core.errors import UsageError
lazy from tournament.course.course import load_course
lazy from tournament.course.execution_config import build_execution_config
lazy from tournament.doctor import probes, sandbox_checks, toolchain_checks
lazy from tournament.report.terminal import doctor as report


def doctor(
    class_path: Annotated[
        Path, typer.Argument(metavar="[CLASS]", help="The class whose settings to try.")
    ] = Path(),
    config: ConfigFile = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Try only this language or command. May be repeated."),
    ] = None,
) -> None:
    """Show what this machine's sandbox enforces, and test each installed toolchain in it.

    For toolchains that fail, it prints the tournament.toml settings that fix them. Exit status 0
    means that all work with the current settings.

    Example: tournament doctor hw3 --only rust
    """
    if not class_path.exists():
        raise UsageError(f"{class_path}: no such file or directory")
    course = load_course(class_path if class_path.is_dir() else class_path.parent, config)
    selected_probes = probes.select_probes(only) if only else probes.PROBES
    console = Console(soft_wrap=True)
    for line in report.format_sandbox_report(
        sandbox_checks.check_sandbox(build_execution_config(course, use_sandbox=True))
    ):
        console.print(line)
    with show_progress() as progress:
        examination = toolchain_checks.check_toolchains(course, selected_probes, progress)
    for line in report.format_toolchain_report(examination, course.settings):
        console.print(line)
    all_passed = examination.before and not any(trial.error_output for trial in examination.before)
    raise typer.Exit(0 if all_passed else 1)
