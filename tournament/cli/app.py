"""The `tournament` command. Subcommands import their heavy parts lazily, to start fast."""

import atexit
import gc
import io
import sys
from typing import Annotated
lazy from importlib import metadata

import typer

from tournament.cli.check import check
from tournament.cli.collect import collect
from tournament.cli.deliver import deliver
from tournament.cli.doctor import doctor
from tournament.cli.explain import explain
from tournament.cli.fuzz import fuzz
from tournament.cli.generate import generate
from tournament.cli.init import init
from tournament.cli.kit import create_kit
from tournament.cli.run import run
from tournament.cli.watch import watch
from tournament.core.errors import Fault, UsageError
from tournament.core.safe_text import escape_unprintable
lazy from tournament.cli.verbose import enable_logging

# Most objects live for the whole run, so the default threshold would spend 10% of it in the GC.
_GC_THRESHOLD = 50_000

app = typer.Typer(
    help="Run every student's tests on every student's program, and publish the standings.\n\n"
    "Example: tournament init demo && tournament run demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (run, fuzz, init, doctor, collect, deliver, watch, check, explain, generate):
    app.command()(command)
app.command("kit")(create_kit)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"tournament {metadata.version('tournament')}")
        raise typer.Exit


@app.callback()
def apply_global_options(
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Log each decision to stderr.")
    ] = False,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Show the version, and exit."
        ),
    ] = False,
) -> None:
    if verbose:
        enable_logging()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may support only ASCII
    gc.set_threshold(_GC_THRESHOLD)
    atexit.register(gc.freeze)  # skip the final collection, which would traverse all of pandas
    try:
        app()
    except (UsageError, Fault, OSError) as error:
        print(f"tournament: {escape_unprintable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
