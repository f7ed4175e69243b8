"""A class of 1,000 fast entrants: python benchmarks/scale.py [ENTRANTS]"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from classes import format_entrant_name, measure_run, write_executable, write_suites
from playwright.sync_api import sync_playwright

CASES_PER_SUITE, JOBS = 20, 2
C_CHECKER = Path(__file__).parents[1] / "implementations/written-in-c/checker.c"
# Post-processes the C checker's answers, so that most entrants fail different cases.
BUGGY_COMMAND = "./checker | sed 's/^{}$/0/; s/^{}$/illegal/'"


def write_class(directory, entrant_count):
    write_suites(directory, entrant_count, CASES_PER_SUITE, seed=2)
    subprocess.run(["cc", "-O2", C_CHECKER, "-o", directory / ".checker"], check=True)
    for number in range(entrant_count):
        program = directory / "implementations" / format_entrant_name(number)
        launch = (
            BUGGY_COMMAND.format(4 + number % 37, 5 + number % 29) if number % 4 else "./checker"
        )
        if number % 200 == 199:
            launch = "exit 1"
        write_executable(program / "run-stdin-test", f"#!/bin/sh\n{launch}\n# {number}\n")
        shutil.copy(directory / ".checker", program / "checker")


def time_page_load(page_path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        start_time = time.perf_counter()
        page.goto(page_path.as_uri())
        page.screenshot()
        return time.perf_counter() - start_time


def main(root, entrant_count):
    write_class(root / "class", entrant_count)
    metrics = measure_run(root / "class", root / "out", "-j", JOBS)
    site = root / "out/site"
    size = sum(path.stat().st_size for path in site.rglob("*")) / 2**20
    with open(root / "out/failures.csv", "rb") as file:
        failures = sum(1 for _ in file) - 1
    print(
        f"{entrant_count} entrants, {entrant_count**2 * CASES_PER_SUITE:,} verdicts, "
        f"{failures:,} failures: "
        f"{metrics.elapsed_seconds:.0f} s, "
        f"of which the harness used {metrics.cpu_seconds:.0f} s of CPU and "
        f"{metrics.peak_mb:.0f} MB; site {size:.0f} MB, "
        f"opens in {time_page_load(site / 'index.html'):.2f} s"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        main(Path(root), int(sys.argv[1]) if sys.argv[1:] else 1000)
