"""`tournament fuzz`."""

from pathlib import Path
from typing import Annotated

import typer

from tournament.cli.options import (
    ConfigFile,
    Jobs,
    NoSandbox,
    ResultsDirectory,
    Scheduler,
    Timeout,
    Words,
)
from tournament.cli.progress import show_progress
from tournament.cli.run import Isolation
from tournament.core.safe_text import escape_unprintable
lazy from tournament import api
lazy from tournament.report.fuzz.summary import format_fuzz_summary


def fuzz(
    class_path: Annotated[
        Path, typer.Argument(metavar="[CLASS]", help="A directory or zip of submissions.")
    ] = Path(),
    out: ResultsDirectory = Path("results"),
    cases: Annotated[
        int, typer.Option(metavar="N", help="The number of valid inputs to run each program on.")
    ] = 1000,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="The same seed gives the same findings.")
    ] = 0,
    jobs: Jobs = None,
    timeout: Timeout = None,
    words: Words = None,
    config: ConfigFile = None,
    isolate: Annotated[Isolation | None, typer.Option(help="As in the last run.")] = None,
    no_sandbox: NoSandbox = False,
    round_name: Annotated[
        str | None, typer.Option("--round", metavar="NAME", help="As in the last run.")
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Search for valid inputs that programs fail and no test found. Points never change.

    Example: tournament fuzz hw3 --out results --cases 2000
    """
    with show_progress() as progress:
        results = api.fuzz(
            class_path,
            out=out,
            cases=cases,
            seed=seed,
            config=config,
            jobs=jobs,
            timeout=timeout,
            words=words,
            isolate="suite" if isolate else None,
            no_sandbox=no_sandbox,
            round=round_name,
            scheduler=scheduler,
            progress=progress,
        )
    print(escape_unprintable("\n".join(format_fuzz_summary(results, out))))
    if not results.complete:
        raise typer.Exit(1)
