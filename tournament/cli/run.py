"""`tournament run`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.console import Console

from tournament.cli.options import (
    Anonymous,
    ConfigFile,
    Jobs,
    NoSandbox,
    ResultsDirectory,
    RoundName,
    Scheduler,
    Timeout,
    Words,
)
from tournament.cli.progress import show_progress
lazy from tournament import api
lazy from tournament.report.terminal import summary
lazy from tournament.report.write import is_anonymous


class Isolation(StrEnum):
    SUITE = "suite"


def run(
    class_path: Annotated[
        Path, typer.Argument(metavar="[CLASS]", help="A directory or zip of submissions.")
    ] = Path(),
    out: ResultsDirectory = Path("results"),
    jobs: Jobs = None,
    timeout: Timeout = None,
    words: Words = None,
    config: ConfigFile = None,
    isolate: Annotated[
        Isolation | None, typer.Option(help="Launch each suite separately. Slower.")
    ] = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Run everything again.")] = False,
    no_sandbox: NoSandbox = False,
    round_name: RoundName = None,
    reopen: Annotated[
        bool,
        typer.Option(
            "--reopen", help="Select a finished round's commits by the current deadlines."
        ),
    ] = False,
    anonymous: Anonymous = None,
    scheduler: Scheduler = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the class as understood, and stop.")
    ] = False,
) -> None:
    """Run every test on every program, then write the standings and the leaderboard.

    Example: tournament run submissions.zip --out results --round week-3
    """
    if dry_run:
        opened = api.open_class(class_path, out, config, timeout, words, round_name, reopen)
        with opened as (_, submissions, _):
            Console().print(summary.format_class_summary(submissions))
        return
    with show_progress() as progress:
        results = api.run(
            class_path,
            out=out,
            config=config,
            jobs=jobs,
            timeout=timeout,
            words=words,
            isolate="suite" if isolate else None,
            no_cache=no_cache,
            no_sandbox=no_sandbox,
            round=round_name,
            reopen=reopen,
            anonymous=anonymous,
            scheduler=scheduler,
            progress=progress,
        )
    Console().print(summary.format_run_summary(results, out, is_anonymous(out, anonymous)))
    if not results.complete:
        raise typer.Exit(1)
