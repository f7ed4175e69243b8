"""The command lines of `pvcheck run`, `pvcheck info` and `pvcheck export`."""

from typing import Any

from tournament.cli.standalone import (
    DEFAULT_TIMEOUT,
    CommandParser,
    make_integer_parser,
    parse_seconds,
)

FORMATS = ("text", "json", "csv", "html", "interactive")


def build_run_parser() -> CommandParser:
    parser = CommandParser(
        "pvcheck [run]",
        "Run PROGRAM once for each test and check the [SECTIONS] that it prints. The exit status\n"
        "is the number of failed tests.\n\n"
        "other commands:\n"
        "  pvcheck info FILE      list the tests\n"
        "  pvcheck export N FILE  write the input of test N to NAME.dat",
        "pvcheck -f sum.test ./sum",
    )
    add = parser.add_argument

    def add_option(short: str, long: str, default: object, help_text: str, **kwargs: Any) -> None:
        """Add an option that takes `default` if it is absent or has no value."""
        help_text += "" if default is None else " (default %(default)s)"
        add(short, long, nargs="?", default=default, const=default, help=help_text, **kwargs)

    add("program", metavar="PROGRAM", help="a path, or a name to look for on PATH")
    add(
        "arguments",
        metavar="ARG",
        nargs="*",
        default=[],
        help="if one starts with a dash, put -- before PROGRAM",
    )
    add("-f", "--file", default="pvcheck.test", help="the test file (default %(default)s)")
    add_option("-c", "--config", None, "sections to put ahead of the test file's", metavar="FILE")
    add_option("-T", "--test", None, "run only the Nth test", type=int, metavar="N")
    add("-F", "--format", choices=FORMATS, default="text", help="default text; so is interactive")
    add_option(
        "-t", "--timeout", DEFAULT_TIMEOUT, "seconds for each test", type=parse_seconds, metavar="S"
    )
    add_option(
        "-L", "--output_limit", 10000, "lines allowed", type=make_integer_parser(0), metavar="N"
    )
    add_option("-v", "--verbosity", 3, "how much the text shows", type=int, choices=range(5))
    add_option(
        "-e", "--errors", 4, "lines of errors a section", type=make_integer_parser(1), metavar="N"
    )
    add_option("-C", "--color", "AUTO", "colour the text", choices=("YES", "NO", "AUTO"))
    add_option("-l", "--log", "~/.pvcheck.log", "each run adds a line of JSON", metavar="FILE")
    add("-V", "--valgrind", action="store_true", help="fail a test on a leak or a memory error")
    parser.add_jobs_option()
    return parser


def build_info_parser() -> CommandParser:
    parser = CommandParser(
        "pvcheck info", "List the tests of a file by number.", "pvcheck info sum.test"
    )
    parser.add_argument("file", metavar="FILE")
    return parser


def build_export_parser() -> CommandParser:
    parser = CommandParser(
        "pvcheck export",
        "Write a test's [.INPUT], then its [.FILE], to NAME.dat in the current directory.",
        "pvcheck export 2 sum.test",
    )
    parser.add_argument("test", metavar="N", type=int, help="as `pvcheck info` numbers them")
    parser.add_argument("file", metavar="FILE")
    return parser
