"""Compare this pvcheck with pvcheck 0.1.6, in one run on one machine.

    PVCHECK_PEER=/path/to/its/pvcheck python benchmarks/against_pvcheck.py [--unordered-only]

Runs of the two alternate, and each time is the median over the rounds. Exits 1 on a missed target.
"""

import compileall
import contextlib
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import rules
import tournament

PVCHECK = str(Path(sys.executable).with_name("pvcheck"))
BUSY_LOOP = "i=0; while [ $i -lt 150000 ]; do i=$((i + 1)); done; cat"
FLOOD_BYTES = 200_000_000
MAX_MEMORY_MB = 60


def measure_command(
    command: Sequence[str], program: Sequence[str], expected_status: int = 0
) -> tuple[float, float]:
    """Run `command` on `program`, and return its elapsed seconds and peak memory in MB."""
    argv = [*command, "-F", "text", "-l", "log", "-t", "120", "--", *program]
    start_time = time.perf_counter()
    process = subprocess.Popen(argv, stdout=subprocess.DEVNULL)
    _, wait_status, usage = os.wait4(process.pid, 0)
    elapsed_seconds = time.perf_counter() - start_time
    process.returncode = os.waitstatus_to_exitcode(wait_status)
    if process.returncode != expected_status:
        sys.exit(f"{command[0]} exited with {process.returncode}, not {expected_status}")
    return elapsed_seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def compare_speed(
    name: str,
    peer: str,
    program: Sequence[str],
    target_speedup: float,
    round_count: int,
    *flags: str,
) -> bool:
    """Print both median times, and return whether the speedup reaches `target_speedup`."""
    times = [
        (measure_command([peer], program)[0], measure_command([PVCHECK, *flags], program)[0])
        for _ in range(round_count)
    ]
    peer_seconds, elapsed_seconds = map(statistics.median, zip(*times, strict=True))
    print(
        f"{name}: {peer_seconds:.2f} s, ours {elapsed_seconds:.2f} s: "
        f"{peer_seconds / elapsed_seconds:.2f}x (target {target_speedup}x)"
    )
    return bool(peer_seconds / elapsed_seconds >= target_speedup)


def write_echo_tests(count: int) -> None:
    """Write `count` tests that `cat header -` passes."""
    tests = (f"[.TEST]\ntest {n}\n[.INPUT]\n{n}\n[A]\n{n}\n" for n in range(count))
    Path("pvcheck.test").write_text("".join(tests))


def write_unordered_test(count: int) -> None:
    generator = random.Random(0)
    lines = [f"item {n} {generator.uniform(0, 100):.2f}\n" for n in range(count)]
    Path("pvcheck.test").write_text("[.SECTIONS]\nA unordered\n[A]\n" + "".join(lines))
    generator.shuffle(lines)
    Path("output").write_text("[A]\n" + "".join(lines))


def compare_memory(name: str, peer: str, source: str) -> bool:
    """Print both peak memory sizes on a very large output. Return whether the target is met."""
    program = ["sh", "-c", f"{source} | head -c {FLOOD_BYTES}"]
    peer_mb, peak_mb = (
        measure_command([command], program, expected_status=1)[1] for command in (peer, PVCHECK)
    )
    print(f"{name}: {peer_mb:.0f} MB, ours {peak_mb:.0f} MB (target under {MAX_MEMORY_MB} MB)")
    return peak_mb < MAX_MEMORY_MB


def run_comparisons(peer: str) -> list[bool]:
    write_unordered_test(2000)
    targets_met = [compare_speed("2,000 unordered lines", peer, ["cat", "output"], 25, 3)]
    if "--unordered-only" in sys.argv:
        return targets_met
    Path("header").write_text("[A]\n")
    write_echo_tests(500)
    targets_met += [compare_speed("500 trivial tests", peer, ["cat", "header", "-"], 1, 9)]
    write_echo_tests(20)
    busy_program = ["sh", "-c", f"{BUSY_LOOP} header -"]
    targets_met.append(
        compare_speed("20 CPU-bound tests, ours with -j 2", peer, busy_program, 1.7, 3, "-j", "2")
    )
    write_echo_tests(1)
    targets_met.append(compare_memory("200 MB of lines", peer, f"yes {'x' * 99}"))
    targets_met.append(compare_memory("200 MB on one line", peer, "tr '\\0' x < /dev/zero"))
    return targets_met


def main() -> None:
    peer = os.environ.get("PVCHECK_PEER") or sys.exit("set PVCHECK_PEER to pvcheck 0.1.6's path")
    peer = os.path.abspath(peer)
    for package in (rules, tournament):  # as pip does for the peer when it installs it
        compileall.compile_dir(package.__path__[0], quiet=2, rx=re.compile("examples"))
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        sys.exit(0 if all(run_comparisons(peer)) else 1)


if __name__ == "__main__":
    main()
