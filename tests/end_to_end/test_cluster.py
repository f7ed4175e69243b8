"""A cluster gives the same grades as a local run, even if workers die or are misconfigured."""

import socket
import subprocess
from importlib.metadata import distribution

import pytest

from benchmarks.dask_cluster import start_cluster
from tests.classroom import (
    build_cli_command,
    find_processes_by_tmpdir,
    make_class,
    make_scrabble_program,
    read_points,
    read_result_csv_files,
    wait_until,
    write_files,
)
from tests.end_to_end.test_misbehaviour import SUITES, write_misbehaving_class
from tournament import Fault, run

pytestmark = pytest.mark.slow

PROGRAM_NAMES = ["crashes", "reads-all-first", "sleeps", "debugs", "leaks-state", "does-not-build"]


def test_same_tables_as_a_local_run_even_if_a_worker_dies(tmp_path):
    class_directory = write_misbehaving_class(tmp_path / "class", PROGRAM_NAMES)
    # Its build embeds one worker's path in a script that another worker may run.
    makefile = "all:\n\techo $(CURDIR)/checker > run-stdin-test\n"
    files = {"Makefile": makefile, "checker": make_scrabble_program('if word == "GO": sys.exit(1)')}
    write_files(class_directory / "implementations/built", files)
    run(class_directory, out=tmp_path / "local")
    with start_cluster(tmp_path / "dask") as (address, workers):
        run(class_directory, out=tmp_path / "all-workers", scheduler=address)
        arguments = build_cli_command(
            "run", class_directory, "--out", tmp_path / "worker-killed", "--scheduler", address
        )
        with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as coordinator:
            wait_until(lambda: list(tmp_path.glob("dask/worker-0/tournament-*/*")))
            workers[0].kill()
        assert coordinator.returncode == 0
    assert read_result_csv_files(tmp_path / "all-workers") == read_result_csv_files(
        tmp_path / "local"
    )
    assert read_result_csv_files(tmp_path / "worker-killed") == read_result_csv_files(
        tmp_path / "local"
    )
    wait_until(lambda: not find_processes_by_tmpdir(tmp_path / "dask"), 10)


def test_misconfigured_workers_lower_no_grade(tmp_path, monkeypatch):
    tools_directory = write_files(tmp_path / "tools", {"lua": '#!/bin/sh\nexec python3 "$@"\n'})
    (tools_directory / "lua").chmod(0o755)
    write_files(tmp_path, {"lib/pyseccomp.py": "raise RuntimeError('Unable to find libseccomp')"})
    complete_env = {"PATH": f"{tools_directory}:/usr/bin:/bin"}
    no_sandbox_env, no_lua_env = (
        complete_env | {"PYTHONPATH": str(tmp_path / "lib")},
        {"PATH": "/usr/bin:/bin"},
    )
    monkeypatch.setenv("PATH", complete_env["PATH"])
    programs = {f"quiet-{n}": f"lua main 2> /dev/null # {n}" for n in range(4)}
    class_directory = make_class(
        tmp_path / "class", programs, SUITES, f'grant = ["{tools_directory}"]'
    )
    write_files(
        class_directory,
        {f"implementations/{name}/main": make_scrabble_program() for name in programs},
    )
    with start_cluster(tmp_path / "dask", [no_sandbox_env, no_lua_env, complete_env]) as (
        address,
        workers,
    ):
        options = {"out": tmp_path / "out", "scheduler": address}
        assert (
            run(class_directory, **options).standings.loc[list(programs), "passed"].tolist()
            == [6] * 4
        )
        # Cached launches of the capable worker are not reused once no worker has its environment.
        workers[2].kill()
        results = run(class_directory, **options)
        assert "lua" in results.program_results["quiet-0"].fault and not results.complete
        assert read_points(tmp_path / "out")["first"] == (0, 0)
        workers[1].kill()
        with pytest.raises(Fault, match="can't be sandboxed"):
            run(class_directory, **options)


def test_an_unreachable_scheduler_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr("tournament.engine.cluster.CONNECT_TIMEOUT_SECONDS", 0.5)
    class_directory = make_class(tmp_path / "class", {"right": make_scrabble_program()}, SUITES)
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{non_listening_socket.getsockname()[1]}"
        with pytest.raises(Fault, match=f"can't reach a Dask scheduler at {address}"):
            run(class_directory, out=tmp_path / "out", scheduler=address)


def test_a_worker_with_another_dask_version_is_reported_immediately(tmp_path):
    entry_points = distribution("distributed").read_text("entry_points.txt")
    fake_metadata_files = {
        "METADATA": "Name: distributed\nVersion: 2001.1.0\n",
        "entry_points.txt": entry_points,
    }
    write_files(tmp_path / "lib/distributed-2001.1.0.dist-info", fake_metadata_files)
    class_directory = make_class(tmp_path / "class", {"right": make_scrabble_program()}, SUITES)
    with (
        start_cluster(tmp_path / "dask", [{"PYTHONPATH": str(tmp_path / "lib")}]) as (address, _),
        pytest.raises(Fault, match=r"versions differ: .* has 2001\.1\.0"),
    ):
        run(class_directory, out=tmp_path / "out", scheduler=address)
