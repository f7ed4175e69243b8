"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Words = Annotated[
    Path | None, typer.Option("--words", metavar="FILE", help="The word list, one word per line.")
]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="Settings to use instead of tournament.toml."),
]
Timeout = Annotated[
    float | None,
    typer.Option("--timeout", metavar="S", help="CPU seconds for start-up and one case."),
]
ResultsDirectory = Annotated[
    Path, typer.Option("--out", metavar="DIR", help="The results directory.")
]
Jobs = Annotated[
    int | None,
    typer.Option("-j", "--jobs", metavar="N", min=1, max=1024, help="Default: all cores."),
]
NoSandbox = Annotated[bool, typer.Option("--no-sandbox", help="Run programs with your privileges.")]
RoundName = Annotated[
    str | None, typer.Option("--round", metavar="NAME", help="Keep this as a round of the term.")
]
Anonymous = Annotated[
    bool | None,
    typer.Option(
        "--anonymous/--named",
        help="Publish aliases instead of names. The choice persists in the results directory.",
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run programs on this Dask cluster.")
]
