"""Measures `run-stdin-test` and the fairness proof: python benchmarks/referee.py [FILE.in]

Times are CPU times, the minimum over several runs, so that machine load has little effect.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import rules
from rules.fairness import FairnessAuditor
from rules.games import generate_positions
from rules.grammar import ParsedCase, read_cases
from rules.lexicon import get_default_words_path, load_words
from rules.referee import Referee
from rules.text import read_text

POSITION_COUNT = 10_000
SIZES = (10_000, 100_000)
# A child's peak memory includes its parent's at the fork, so a small process must start it.
MEASURE_SCRIPT = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status != 0)
"""


class ResourceUsage(NamedTuple):
    cpu_seconds: float
    peak_mb: float


def measure_referee(text: str, run_count: int) -> ResourceUsage:
    command = [
        sys.executable,
        "-c",
        MEASURE_SCRIPT,
        str(Path(sys.executable).with_name("run-stdin-test")),
    ]
    per_megabyte = 10**6 if sys.platform == "darwin" else 10**3
    usages = []
    with tempfile.TemporaryFile() as file:
        file.write(text.encode())
        file.flush()
        for _ in range(run_count):
            os.lseek(file.fileno(), 0, os.SEEK_SET)
            cpu_seconds, memory = subprocess.check_output(command, stdin=file).split()
            usages.append(ResourceUsage(float(cpu_seconds), int(memory) / per_megabyte))
    return min(usages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="cases to use, instead of generated ones")
    file = parser.parse_args().file
    words = load_words(get_default_words_path())
    if file:
        cases = read_cases(read_text(file))
        positions = [case.position for case in cases if isinstance(case, ParsedCase)]
    else:
        positions = list(islice(generate_positions(Referee(words), seed=1), POSITION_COUNT))
    compileall.compile_dir(Path(rules.__file__).parent, quiet=1)  # as an installer does

    startup = measure_referee(positions[0].to_canonical_text(), run_count=10)
    print(f"start-up and one case: {startup.cpu_seconds:.3f} s, {startup.peak_mb:.0f} MB")
    texts = [position.to_canonical_text() for position in positions]
    extra = []
    for size in SIZES:
        usage = measure_referee("".join(islice(cycle(texts), size)), run_count=3)
        extra.append(
            ResourceUsage(usage.cpu_seconds - startup.cpu_seconds, usage.peak_mb - startup.peak_mb)
        )
        print(
            f"{size:,} cases: {usage.cpu_seconds:.2f} s, {usage.peak_mb:.0f} MB, "
            f"{size / usage.cpu_seconds:,.0f} cases a second with start-up"
        )
    print(
        f"{SIZES[1] // SIZES[0]} times the cases, beyond start-up: "
        f"{extra[1].cpu_seconds / extra[0].cpu_seconds:.1f} times the time, "
        f"{1000 * extra[1].peak_mb / SIZES[1]:.2f} kB of memory a case"
    )

    # Audit each board once, because the auditor caches results by board.
    distinct = list({position.board: position for position in positions}.values())
    auditor = FairnessAuditor(words)
    start_time = time.process_time()
    verdicts = Counter(
        type(auditor.audit_position(position)).__name__.lower() for position in distinct
    )
    rate = len(distinct) / (time.process_time() - start_time)
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.items())
    print(f"fairness: {rate:,.0f} distinct boards a second ({counts})")


if __name__ == "__main__":
    main()
