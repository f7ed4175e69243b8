"""`tournament kit`."""

from pathlib import Path
from typing import Annotated

import typer

from tournament.cli.options import ConfigFile, NoSandbox
from tournament.cli.progress import show_progress
from tournament.core.errors import UsageError
from tournament.core.safe_text import escape_unprintable
lazy from tournament.kit.contents import build_kit, write_kit
lazy from tournament.report.formatting import format_count


def create_kit(
    class_path: Annotated[
        Path, typer.Argument(metavar="[CLASS]", help="The directory with the course's files.")
    ] = Path(),
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new or empty directory, outside the class.")
    ] = Path("../kit"),
    config: ConfigFile = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Write what students need: a handout, public cases, provided files and CI workflows.

    Example: tournament kit class --out kit
    """
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UsageError(f"{out} already exists; name a new or empty directory")
    if class_path.is_dir() and out.resolve().is_relative_to(class_path.resolve()):
        raise UsageError(f"{out} is inside the class, where it would be read as a submission")
    with show_progress() as progress:
        kit = build_kit(class_path, out, config, not no_sandbox, progress)
    write_kit(kit, out)
    case_count_text = format_count(kit.public_case_count, "public case")
    print(escape_unprintable(f"Wrote {out}, with {case_count_text}:"))
    for name in sorted({"/".join(path.split("/")[:3]) for path in kit.files}):
        print(escape_unprintable(f"  {name}"))
    print("Add the assignment's own description to README.md, and give students the directory.")
