"""`tournament init`."""

import shlex
import shutil
from pathlib import Path
from typing import Annotated

import typer

from tournament.core.entrant import ENTRY_POINT
from tournament.core.errors import UsageError
from tournament.core.safe_text import escape_unprintable
from tournament.course.kinds import DEFAULT_KIND, find_kind


def init(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty directory.")],
    kind: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="The kind of the sample, such as pairs, pytest or junit."
        ),
    ] = DEFAULT_KIND,
) -> None:
    """Write a sample class, with a commented tournament.toml.

    Example: tournament init demo && tournament run demo
    """
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise UsageError(f"{directory} already exists; name a new or empty directory")
    sources = find_kind(kind).sample_class()
    if not sources:
        raise UsageError(f"the kind {kind} has no sample class")
    for destination, source in sources.items():
        ignored_files = shutil.ignore_patterns("__pycache__")
        shutil.copytree(
            source,
            directory / destination,
            ignore=ignored_files,
            copy_function=shutil.copyfile,
            dirs_exist_ok=True,
        )
    for script in directory.rglob(ENTRY_POINT):
        script.chmod(0o755)
    print(
        escape_unprintable(
            f"Wrote a sample class. Next: tournament run {shlex.quote(str(directory))}"
        )
    )
