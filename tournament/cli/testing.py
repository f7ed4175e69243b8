"""`testing PROGRAM INPUT_DIR EXPECTED_DIR`: check a program against files of expected output."""

from argparse import Namespace
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import get_args

from tournament.cli.standalone import DEFAULT_TIMEOUT, CommandParser, parse_seconds, run_command
from tournament.core.comparison import CompareMode
from tournament.core.errors import UsageError
from tournament.core.kind import Kind
from tournament.core.safe_text import escape_unprintable
from tournament.core.verdict import Verdict
from tournament.kinds.inline.kind import Inline, InlineSettings
from tournament.kinds.pairs.case_discovery import find_cases
from tournament.kinds.pairs.kind import Pairs, PairsSettings
from tournament.kinds.pairs.testing import ProgramTester
from tournament.process.unconfined import find_program, run_tests_in_order

_HEADINGS = {Verdict.PASS: "NOTE", Verdict.UNJUDGED: "UNJUDGED"}


def main() -> None:
    run_command("testing", run_tests)


def run_tests(arguments: list[str]) -> int:
    options = _build_parser().parse_args(arguments)
    program, kind = find_program(options.program), _create_kind(options)
    checker = find_program(options.checker) if options.checker else None
    expected_directory = options.expected or options.input_directory
    files, unpaired = find_cases(options.input_directory, expected_directory, kind.naming)
    for line in unpaired:
        print(escape_unprintable(f"UNPAIRED {line}"))
    if not files:
        inputs, answers = kind.naming.input_pattern, kind.naming.answer_pattern
        requirement = (
            f"has a match in {expected_directory} ({inputs} and {answers}, or the same name in "
            f"both)"
        )
        raise UsageError(
            f"no cases: no file in {options.input_directory} "
            f"{requirement if answers else f'is named {inputs}'}"
            "; for other names, give --inputs and --answers, as in the course's tournament.toml"
        )
    verdict_counts = Counter[Verdict]()
    tester = ProgramTester(program, kind, options.timeout, checker)
    with closing(run_tests_in_order(tester.run_case, files, options.jobs)) as results:
        for result in results:
            verdict_counts[result.verdict] += 1
            if result.detail_lines:
                text = f"{_HEADINGS.get(result.verdict, 'FAIL')} {result.name}: "
                print(escape_unprintable(text + "\n    ".join(result.detail_lines)), flush=True)
    other_counts = {"unjudged": verdict_counts[Verdict.UNJUDGED], "unpaired": len(unpaired)}
    suffix = "".join(f"; {count} {label}" for label, count in other_counts.items() if count)
    print(f"{verdict_counts[Verdict.PASS]} of {len(files)} passed{suffix}")
    return 0 if verdict_counts[Verdict.PASS] == len(files) and not unpaired else 1


def _create_kind(options: Namespace) -> Kind:
    is_inline = options.kind == Inline.name
    if not is_inline and options.comment is not None:
        raise UsageError("--comment is for --kind inline")
    if is_inline and (options.answers or options.expected):
        raise UsageError("inline cases hold their own answers: drop --answers and EXPECTED_DIR")
    names = ("compare", "tolerance", "inputs", "answers", "comment")
    settings = {name: value for name in names if (value := getattr(options, name)) is not None}
    try:
        return Inline(InlineSettings(**settings)) if is_inline else Pairs(PairsSettings(**settings))
    except ValueError as error:
        raise UsageError(str(error)) from error


def _build_parser() -> CommandParser:
    parser = CommandParser(
        "testing",
        "Run PROGRAM on each input file and compare what it prints, word by word, with the\n"
        "expected file of the same name (or NAME.out for NAME.in). Exits 0 only if all pass.",
        "testing square sqInput sqOutput",
    )
    add = parser.add_argument
    add("program", metavar="PROGRAM", help="searched for in the current directory, then on PATH")
    add(
        "input_directory",
        metavar="INPUT_DIR",
        type=Path,
        help="a file for each case, given on stdin",
    )
    add(
        "expected",
        metavar="EXPECTED_DIR",
        type=Path,
        nargs="?",
        help="the expected outputs (default: NAME.out beside each NAME.in)",
    )
    add(
        "-t",
        "--timeout",
        type=parse_seconds,
        default=DEFAULT_TIMEOUT,
        metavar="S",
        help="seconds for each case (default %(default)g)",
    )
    add(
        "--compare",
        choices=get_args(CompareMode),
        help="the same words (default), bytes, JSON values, or lines in any order",
    )
    add(
        "--exact",
        dest="compare",
        action="store_const",
        const="exact",
        help="compare bytes, and give each input as it is saved",
    )
    add("--tolerance", type=float, metavar="E", help="for numbers, absolute or relative")
    add("--checker", metavar="PROGRAM", help="a Kattis output validator, which then decides")
    add("--inputs", metavar="PATTERN", help="instead of '*.in', such as '*-in.json'")
    add("--answers", metavar="PATTERN", help="instead of '*.out' or '*.ans'")
    add(
        "--kind",
        choices=(Pairs.name, Inline.name),
        help="inline: each case is a source file with INPUT: and CHECK: comments",
    )
    add("--comment", metavar="TEXT", help="what begins a comment in inline cases (default //)")
    parser.add_jobs_option()
    return parser
