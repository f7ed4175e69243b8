"""Helpers that create small classes with known answers, run the CLI and read its CSV files."""

import contextlib
import csv
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil

# Scores of two-tile opening plays from the centre: (letter + letter) x 2. QX and VV are not words.
OPENING_SCORES = {
    "AT": "4", "GO": "6", "ME": "8", "HI": "10", "KA": "12", "OX": "18", "ZA": "22", "QI": "22",
    "BE": "8", "DO": "6", "WE": "10", "UP": "8", "QX": "illegal", "VV": "illegal",
}  # fmt: skip
# Scores of the starter suite's plays, keyed by the letters placed.
STARTER_SCORES = {"HORN": "14", "FAM": "9", "PASTE": "25", "OB": "16", "BIT": "16"}

PROGRAM_TEMPLATE = """#!/usr/bin/env python3
import os, re, sys, time
ANSWERS = {answers!r}
def answer(play):
    word = "".join(re.findall("[A-Z]", play))
    return word, ANSWERS.get(word, "illegal")
cases = (answer(line) for line in sys.stdin if line.startswith("("))
{before}
for number, (word, score) in enumerate(cases):
    {per_case}
    print(score)
{after}
"""


def format_opening_case(word):
    """Return the text of a case that plays `word` on an empty board, rightward from the centre."""
    play = " ".join(f"(8 {8 + offset} {tile})" for offset, tile in enumerate(word))
    return ("." * 15 + "\n") * 15 + f"({play})\n\n"


def make_scrabble_program(per_case="pass", before="", after=""):
    """Return the source of a Python program that looks up answers in SCORES and STARTER_SCORES.

    The parameters inject code: `per_case` runs before each answer is printed and may use `number`,
    `word` and `score`; `before` and `after` run before and after the loop over `cases`.
    """
    per_case = per_case.replace("\n", "\n    ")
    return PROGRAM_TEMPLATE.format(
        answers=OPENING_SCORES | STARTER_SCORES, per_case=per_case, before=before, after=after
    )


def write_files(directory, files):
    """Write `files` (relative path -> str or bytes) under `directory`, and return `directory`."""
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return directory


def make_class(class_directory, programs, suites, config=None):
    """Write a Scrabble class. `suites` maps each author to space-separated opening words."""
    files = {f"implementations/{name}/run-stdin-test": text for name, text in programs.items()}
    for name, words in suites.items():
        files[f"suites/{name}.in"] = "".join(map(format_opening_case, words.split()))
    if config is not None:
        files["tournament.toml"] = config
    return write_files(class_directory, files)


def build_cli_command(*args):
    return [str(Path(sys.executable).with_name("tournament")), *map(str, args)]


def run_cli(*args, status=0, cwd=None):
    """Run the `tournament` command, assert that it exits with `status`, and return its output."""
    completed_process = subprocess.run(
        build_cli_command(*args),
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | {"COLUMNS": "300"},
    )
    assert completed_process.returncode == status, (
        completed_process.stdout + completed_process.stderr
    )
    assert "Traceback" not in completed_process.stderr, completed_process.stderr
    return completed_process.stdout + completed_process.stderr


def parse_launch_count(cli_output):
    return int(re.search(r"launches: ([\d,]+)", cli_output)[1].replace(",", ""))


def read_csv_records(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_points(output_directory):
    """Return {entrant: (passed, broke)} from scores.csv."""
    records = read_csv_records(output_directory / "scores.csv")
    return {row["entrant"]: (int(row["passed"]), int(row["broke"])) for row in records}


def read_failures(output_directory):
    """Return {program: {(suite, case number): verdict}} from failures.csv."""
    failures_by_program = {}
    for row in read_csv_records(output_directory / "failures.csv"):
        failures_by_program.setdefault(row["implementation"], {})[
            row["suite"], int(row["case"])
        ] = row["verdict"]
    return failures_by_program


def read_result_csv_files(output_directory):
    return [
        (output_directory / name).read_bytes()
        for name in ("scores.csv", "matrix.csv", "failures.csv")
    ]


def find_processes_by_tmpdir(directory):
    """Return the other processes whose TMPDIR contains the path `directory`."""
    matches = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.pid != os.getpid() and str(directory) in process.environ().get("TMPDIR", ""):
                matches.append(process)
    return matches


def wait_until(condition, timeout_seconds=60):
    """Poll until `condition()` is true. Fail the test after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
