"""A Dask cluster on loopback against a local run on the same cores: python benchmarks/cluster.py"""

import argparse
import tempfile
from pathlib import Path

from classes import measure_run, write_python_entrant, write_suites
from dask_cluster import start_cluster

CASES_PER_SUITE = 20


def main(root, entrant_count):
    directory = root / "class"
    write_suites(directory, entrant_count, CASES_PER_SUITE, seed=3)
    for number in range(entrant_count):
        write_python_entrant(directory, number)
    local = measure_run(directory, root / "local", "-j", 2)
    with start_cluster(root / "dask") as (address, _):
        remote = measure_run(directory, root / "remote", "--scheduler", address)
    overhead = remote.elapsed_seconds / local.elapsed_seconds - 1
    print(
        f"local {local.elapsed_seconds:.1f} s, "
        f"two Dask workers {remote.elapsed_seconds:.1f} s: {overhead:+.0%} (target +15%)"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entrants", type=int, default=100)
    with tempfile.TemporaryDirectory() as root:
        main(Path(root), parser.parse_args().entrants)
