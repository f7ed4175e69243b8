"""Generate classes, and measure a tournament run on one."""

import compileall
import contextlib
import itertools
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from scrabble_styles import SCRABBLE_STYLES

import rules
import tournament
from rules.games import generate_positions
from rules.lexicon import get_default_words_path, load_words
from rules.referee import Referee

BIN = Path(sys.executable).parent
TOURNAMENT = os.environ.get("BENCHMARKED_COMMAND", BIN / "tournament")  # to time another release
FAULTS = ("", "", "no bingo", "blanks score", "crossings unchecked")

for package in (rules, tournament):  # as an installation would
    compileall.compile_dir(package.__path__[0], quiet=1)


def format_entrant_name(number):
    return f"entrant-{number:04}"


def get_style_name(styles, entrant_number):
    return list(styles)[entrant_number % len(styles)]


def write_executable(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def write_suites(directory, entrant_count, cases_per_suite, seed):
    positions = generate_positions(Referee(load_words(get_default_words_path())), seed)
    for number in range(entrant_count):
        suite = "".join(
            position.to_canonical_text()
            for position in itertools.islice(positions, cases_per_suite)
        )
        write_executable(directory / "suites" / f"{format_entrant_name(number)}.in", suite)


def write_python_entrant(directory, number, crash_salt=None, buffer_answers=False):
    """Write a Scrabble entrant. Its fault and its style depend on `number`."""
    checker = Path(__file__).with_name("student_checker.py").read_text()
    settings = {
        "FAULT": FAULTS[number % len(FAULTS)],
        "CRASH_SALT": crash_salt,
        "ANSWERS_AT_THE_END": buffer_answers,
    }
    for name, value in settings.items():
        checker = re.sub(rf"(?m)^{name} = .*", f"{name} = {value!r}", checker)
    checker += f"# {number}\n"  # identical submissions would be run only once
    program_directory = directory / "implementations" / format_entrant_name(number)
    for name, text in SCRABBLE_STYLES[get_style_name(SCRABBLE_STYLES, number)].items():
        if name == "words.txt":
            text = get_default_words_path().read_text()
        write_executable(program_directory / name, text.replace("CHECKER\n", checker))


@dataclass
class RunMetrics:
    elapsed_seconds: float
    launch_count: int
    cpu_seconds: float  # CPU time of the coordinator and its workers
    peak_mb: float  # the sum of their peak memory


def measure_run(directory, output_directory, *options):
    """Run `tournament run` on `directory`, and return its time and resource usage."""
    arguments = [
        TOURNAMENT,
        "run",
        directory,
        "--out",
        output_directory,
        *map(str, options),
    ]
    log = Path(f"{output_directory}.log")
    start_time = time.perf_counter()
    cpu_by_pid, peak_kb_by_pid = {}, {}
    with log.open("w") as file, subprocess.Popen(arguments, stdout=file) as coordinator:
        harness = psutil.Process(coordinator.pid)
        while True:
            with contextlib.suppress(psutil.Error, OSError):
                for process in (harness, *harness.children()):
                    cpu_by_pid[process.pid] = sum(process.cpu_times()[:2])
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    for kilobytes in re.findall(r"VmHWM:\s*(\d+)", status):
                        peak_kb_by_pid[process.pid] = int(kilobytes)
            with contextlib.suppress(subprocess.TimeoutExpired):
                assert coordinator.wait(0.25) == 0, log.read_text()
                break
    elapsed_seconds = time.perf_counter() - start_time
    launch_count = int(re.search(r"launches: ([\d,]+)", log.read_text())[1].replace(",", ""))
    return RunMetrics(
        elapsed_seconds, launch_count, sum(cpu_by_pid.values()), sum(peak_kb_by_pid.values()) / 1024
    )
