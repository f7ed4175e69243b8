"""A real Dask scheduler and workers on loopback, each a process with a separate TMPDIR."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from distributed import Client

DASK = Path(sys.executable).with_name("dask")


@contextlib.contextmanager
def start_cluster(directory, environments=({}, {})):
    """Yield the scheduler's address and the worker processes, one per item of `environments`."""
    with contextlib.ExitStack() as stack:

        def start_process(name, *arguments, env=()):
            (directory / name).mkdir(parents=True)
            process = subprocess.Popen(
                [DASK, *arguments, "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"],
                cwd=directory / name,
                env=os.environ | {"TMPDIR": str(directory / name)} | dict(env),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        scheduler_file = directory / "scheduler.json"
        start_process(
            "scheduler",
            "scheduler",
            "--port",
            "0",
            "--no-dashboard",
            "--scheduler-file",
            scheduler_file,
        )
        deadline = time.monotonic() + 60
        while not (scheduler_file.exists() and scheduler_file.read_text().rstrip().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        address = json.loads(scheduler_file.read_text())["address"]
        options = ("--nthreads", "1", "--no-nanny", "--no-dashboard")
        workers = [
            start_process(f"worker-{number}", "worker", address, *options, env=env)
            for number, env in enumerate(environments)
        ]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(len(workers), timeout=60)
        yield address, workers
