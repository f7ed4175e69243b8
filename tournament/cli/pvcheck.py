"""`pvcheck`: check the sections that a program prints against a file of tests."""

import json
import os
import re
import shutil
import sys
import time
from argparse import Namespace
from contextlib import closing
from functools import partial
from typing import BinaryIO

from tournament.cli.pvcheck_options import build_export_parser, build_info_parser, build_run_parser
from tournament.cli.standalone import run_command
from tournament.core.errors import Fault, UsageError
from tournament.core.safe_text import escape_unprintable
from tournament.core.text import to_os_string
from tournament.kinds.pvcheck import valgrind
from tournament.kinds.pvcheck.exports import build_json_report, format_csv_report
from tournament.kinds.pvcheck.runner import PvcheckResult, PvcheckRunConfig, run_test
from tournament.kinds.pvcheck.suite import PvcheckTest, PvcheckTestFile, build_tests, read_test_file
from tournament.kinds.pvcheck.text_report import TextReport
from tournament.process.unconfined import run_tests_in_order
lazy from tournament.kinds.pvcheck.html_report import render_html_report  # Jinja2 is slow to import

MAX_EXIT_STATUS = 254
DEFAULT_TEST_NAME = "NoName"


class _UnknownTestError(UsageError):
    pass


def main() -> None:
    run_command("pvcheck", dispatch_command)


def dispatch_command(arguments: list[str]) -> int:
    try:
        match arguments:
            case ["info", *rest]:
                return _list_tests(build_info_parser().parse_args(rest))
            case ["export", *rest]:
                return _export_test(build_export_parser().parse_args(rest))
            case ["run", *rest] | [*rest]:
                return _run_test_file(build_run_parser().parse_args(rest))
    except UsageError as error:
        # Scripts written for pvcheck 0.1.6 expect this stream and these statuses.
        print(f"pvcheck: {escape_unprintable(str(error))}")
        return 2 if isinstance(error, _UnknownTestError) else 1


def _list_tests(options: Namespace) -> int:
    tests = build_tests(_read_test_file(options.file))
    for number, test in enumerate(tests, 1):
        print(
            f"{number:{len(str(len(tests)))}} {escape_unprintable(test.title or DEFAULT_TEST_NAME)}"
        )
    return 0


def _export_test(options: Namespace) -> int:
    test = _select_test(build_tests(_read_test_file(options.file)), options)
    if test.input is None and test.file is None:
        raise UsageError(f"test {options.test} has neither [.INPUT] nor [.FILE] to export")
    name = re.sub(r"[ /\\\x00-\x1f]", "_", test.title or DEFAULT_TEST_NAME)
    with open(to_os_string(f"{name}.dat"), "wb") as file:
        file.write(test.stdin + (test.file or "").encode())
    return 0


def _run_test_file(options: Namespace) -> int:
    start_time = time.time()
    config = _read_test_file(options.config).sections if options.config else []
    tests = build_tests(_read_test_file(options.file), config)
    if options.test is not None:
        tests = [_select_test(tests, options)]
    if options.valgrind and not shutil.which(valgrind.PROGRAM):
        raise Fault(f"-V needs {valgrind.PROGRAM}, which is not on PATH")
    with _open_log(options.log) as log:
        results = _run_tests(tests, options)
        document = build_json_report(results, options.file, start_time)
        log.write(f"{json.dumps(document)}\n".encode())
    if options.format == "json":
        sys.stdout.write(json.dumps(document, indent=4))
    elif options.format == "csv":
        sys.stdout.write(format_csv_report(results))
    elif options.format == "html":
        sys.stdout.write(render_html_report(results, options.file))
    return min(sum(not result.passed for result in results), MAX_EXIT_STATUS)


def _run_tests(tests: list[PvcheckTest], options: Namespace) -> list[PvcheckResult]:
    """Run `tests` and return their results. In text format, print each as it finishes."""
    program = [options.program, *options.arguments]
    executable = shutil.which(options.program)
    settings = PvcheckRunConfig(
        program, options.timeout, options.output_limit, options.valgrind, executable
    )
    is_terminal = sys.stdout.isatty()
    use_colour = options.color == "YES" or (options.color == "AUTO" and is_terminal)
    report = TextReport(options.verbosity, options.errors, use_colour)
    is_text_format = options.format in ("text", "interactive")
    results: list[PvcheckResult] = []
    with closing(run_tests_in_order(partial(run_test, settings), tests, options.jobs)) as finished:
        for result in finished:
            if is_text_format:
                print(report.format_test(result, is_first=not results), end="", flush=is_terminal)
            results.append(result)
    if is_text_format:
        print(report.format_summary(results), end="")
    return results


def _read_test_file(path: str) -> PvcheckTestFile:
    file = read_test_file(path, path)
    for line, warning in file.warnings:
        print(escape_unprintable(f"pvcheck: {path}, line {line}: {warning}"), file=sys.stderr)
    return file


def _select_test(tests: list[PvcheckTest], options: Namespace) -> PvcheckTest:
    number: int = options.test
    if not 1 <= number <= len(tests):
        raise _UnknownTestError(
            f"{options.file} has no test {number}: `pvcheck info` lists its {len(tests)}"
        )
    return tests[number - 1]


def _open_log(path: str) -> BinaryIO:
    try:
        return open(os.path.expanduser(path), "ab")
    except OSError as error:
        raise Fault(
            f"cannot open the log {path}: {error.strerror}; name another with -l"
        ) from error
