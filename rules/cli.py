"""`run-stdin-test`: read cases from stdin and print one answer per case to stdout."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Iterable, Sequence

from rules.board import check_blank_count
from rules.grammar import MalformedCase, ParsedCase, read_cases
from rules.lexicon import WordListError, get_default_words_path, load_words
from rules.referee import Referee
from rules.text import decode_text

PROGRAM_NAME = "run-stdin-test"
MAX_INPUT_BYTES = 500_000_000
MAX_MESSAGES = 20
USAGE_TEXT = f"""\
Reads Scrabble test cases from standard input, and prints a line for each: the
play's score, or "illegal".

    {PROGRAM_NAME} < suites/robby.in

A case is a board of 15 rows of 15 squares ("." is empty, A-Z a tile, a-z a
blank) and then a play of (row column tile) placements: ((8 8 A) (8 9 T))"""


def main(arguments: Sequence[str] | None = None, referee: type[Referee] = Referee) -> int:
    """Run the command and return its exit status: 0, or 2 for invalid usage or input."""
    options = _build_parser().parse_args(arguments)
    words_path = options.words or os.environ.get("TOURNAMENT_WORDS")
    if options.words_path:
        print(words_path or get_default_words_path())
        return 0
    if sys.stdin is None or sys.stdin.isatty():
        print(USAGE_TEXT, file=sys.stderr)
        return 2
    # Like any Unix filter, exit without a traceback on Ctrl-C or a closed pipe.
    for name in ("SIGINT", "SIGPIPE"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    gc.disable()  # judging creates no cycles, and each collection would traverse the word list
    try:
        words = load_words(words_path or get_default_words_path())
        content = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    except (WordListError, OSError) as error:
        return _report_errors([str(error)])
    if len(content) > MAX_INPUT_BYTES:
        return _report_errors([f"stdin must be at most {MAX_INPUT_BYTES // 10**6} MB"])
    gc.freeze()  # also exclude the word list from the collection at exit
    return _report_errors(_print_answers(referee(words), read_cases(decode_text(content))))


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        PROGRAM_NAME,
        usage="%(prog)s [--words FILE] < FILE.in",
        description=USAGE_TEXT,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--words",
        metavar="FILE",
        help="the word list (default: $TOURNAMENT_WORDS, or else the list that is installed)",
    )
    parser.add_argument("--words-path", action="store_true", help="print that list's path and exit")
    return parser


def _print_answers(referee: Referee, cases: Iterable[ParsedCase | MalformedCase]) -> list[str]:
    """Print the answer to each case, and return an error message for each invalid case.

    Output stops at the first invalid case, so that line N is always the answer to case N.
    """
    answers: list[str] = []
    errors: list[str] = []
    try:
        for number, case in enumerate(cases, 1):
            cause = (
                case.cause if isinstance(case, MalformedCase) else check_blank_count(case.position)
            )
            if cause:
                errors.append(f"case {number}, line {case.line}, column {case.column}: {cause}")
            elif isinstance(case, ParsedCase) and not errors:
                answers.append(referee.judge(case.position).answer)
    finally:
        if answers:
            print("\n".join(answers), flush=True)
    return errors


def _report_errors(messages: Sequence[str]) -> int:
    """Print up to MAX_MESSAGES of `messages` to stderr, and return the exit status."""
    for message in messages[:MAX_MESSAGES]:
        print(f"{PROGRAM_NAME}: {message}", file=sys.stderr)
    if len(messages) > MAX_MESSAGES:
        print(f"{PROGRAM_NAME}: and {len(messages) - MAX_MESSAGES} more", file=sys.stderr)
    return 2 if messages else 0
