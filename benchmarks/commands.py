"""Time every command at two input sizes, 1x and 10x: python benchmarks/commands.py [SEED]"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import term
from classes import BIN, format_entrant_name, write_executable, write_python_entrant, write_suites

from rules.lexicon import get_default_words_path

SMALL_SIZE = 50
COMMANDS = (
    "run-stdin-test < mine/tests.in",
    "tournament explain mine/tests.in --game",
    "tournament check mine/tests.in",
    "tournament check mine",
    "tournament generate --count {size} --seed {seed}",
    "tournament generate --count {size} --seed {seed} --against mine",
    "testing cat cases cases",
    "testing cat cases --compare json",
    "pvcheck -f cases.test -l log cat",
    "pvcheck -f cases.test -l log -F html cat",
    "pvcheck info cases.test",
    "tournament run class --dry-run",
    "tournament run class",
    "tournament run class --anonymous --round again",
    'python -c \'import tournament; tournament.run("class", out="api").verdicts\'',
    "tournament doctor class --only c",
    "tournament collect git/class",
    "tournament watch git/class --once --out git/results",
    "tournament deliver git/class --push --out git/results",
)


def prepare_inputs(directory, size, seed):
    """Write `size` cases for the single-user commands, and a class with `size` cases in total."""
    write_suites(directory / "one", 1, size, seed)
    shutil.copytree(Path(__file__).parents[1] / "implementations/instructor", directory / "mine")
    (directory / "one/suites" / f"{format_entrant_name(0)}.in").rename(directory / "mine/tests.in")
    write_suites(directory / "class", size // 10, 10, seed)
    for number in range(size // 10):
        write_python_entrant(directory / "class", number)
    term.create_repositories(directory / "git", size // 10, seed)
    numbers = random.Random(seed).sample(range(10**6), size)
    for number in numbers:
        for suffix in (".in", ".out"):
            write_executable(directory / "cases" / f"{number}{suffix}", f"{number}\n")
    tests = (f"[.TEST]\n[.INPUT]\nsaid: [N]\n{n}\n[N]\n{n}\n" for n in numbers)
    write_executable(directory / "cases.test", "".join(tests))


def time_command(command, directory):
    env = {"PATH": f"{BIN}:/usr/bin:/bin", "TOURNAMENT_WORDS": str(get_default_words_path())}
    start_time = time.perf_counter()
    subprocess.run(command, shell=True, cwd=directory, env=env, capture_output=True, check=True)
    return time.perf_counter() - start_time


def main(root, seed):
    sizes = (SMALL_SIZE, SMALL_SIZE * 10)
    for size in sizes:
        prepare_inputs(root / str(size), size, seed)
    for command in COMMANDS:
        small, large = (
            time_command(command.format(size=n, seed=seed), root / str(n)) for n in sizes
        )
        print(f"{small:5.2f} s {large:5.2f} s {large / small:4.1f}x  {command}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        main(Path(root), int(sys.argv[1]) if sys.argv[1:] else 11)
