"""Shared code for `testing` and `pvcheck`. They use argparse, which starts faster than Typer."""

import argparse
import gc
import io
import math
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn, override

from tournament.core.errors import Fault, UsageError
from tournament.core.safe_text import escape_unprintable

DEFAULT_TIMEOUT = 10.0
MAX_JOBS = 64


class CommandParser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, example: str) -> None:
        super().__init__(
            prog,
            description=description,
            epilog=f"example:\n  {example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    def add_jobs_option(self) -> None:
        self.add_argument(
            "-j",
            "--jobs",
            type=make_integer_parser(1, MAX_JOBS),
            default=1,
            metavar="N",
            help="run N tests at a time (default 1)",
        )

    @override
    def error(self, message: str) -> NoReturn:
        super().error(escape_unprintable(message))


def make_integer_parser(minimum: int, maximum: int = sys.maxsize) -> Callable[[str], int]:
    def parse_integer(text: str) -> int:
        try:
            if minimum <= int(text) <= maximum:
                return int(text)
        except ValueError:
            pass
        range_text = (
            f"of {minimum} or more" if maximum == sys.maxsize else f"from {minimum} to {maximum}"
        )
        raise argparse.ArgumentTypeError(f"expected an integer {range_text}, not '{text}'")

    return parse_integer


def parse_seconds(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected 0 or more seconds, such as 2.5, not '{text}'")


def run_command(name: str, command: Callable[[list[str]], int]) -> NoReturn:
    """Run `command` and exit with its status. Report user errors without a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Raise SystemExit, which unwinds through the launcher and so kills the program under test.
    for signal_number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signal_number) == signal.SIG_DFL:
            signal.signal(signal_number, lambda received, _: sys.exit(128 + received))
    gc.freeze()  # stop the collector from traversing every module, now and at exit
    try:
        status = command(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        status = 128 + signal.SIGPIPE
    except (UsageError, Fault, OSError) as error:
        print(f"{name}: {escape_unprintable(str(error))}", file=sys.stderr)
        status = 2 if isinstance(error, UsageError) else 1
    sys.exit(status)
