"""Differential tests of the exit status, JSON and CSV against pvcheck 0.1.6.

PVCHECK_PEER is the path of its executable. PVCHECK_CASES sets how many scenarios are run.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.kinds.pvcheck.scenarios import generate_scenario

PEER = os.environ.get("PVCHECK_PEER")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PEER, reason="PVCHECK_PEER is not set")]


def run_peer(*arguments):
    environment = os.environ | {"LANG": "C.UTF-8"}
    process = subprocess.run([PEER, *arguments], capture_output=True, env=environment, timeout=60)
    return process.returncode, process.stdout.decode()


def parse_json_fields(document):
    """Return the key-value pairs of the JSON `document` in order, without the timestamp."""
    return [
        pair for pair in json.loads(document, object_pairs_hook=list) if pair[0] != "created_at"
    ]


@pytest.mark.parametrize("seed", range(int(os.environ.get("PVCHECK_CASES", 40))))
def test_generated_scenario(run_pvcheck, seed):
    files, arguments = generate_scenario(seed)
    for name, text in files.items():
        Path(name).write_bytes(text.encode())
    report = "json" if seed % 4 == 0 else "csv"  # the log holds the JSON in either case
    Path("launches").write_text("0\n")
    expected_status, expected_stdout = run_peer("-F", report, "-l", "theirs.log", *arguments)
    Path("launches").write_text("0\n")
    actual = run_pvcheck("-F", report, "-l", "ours.log", *arguments)
    assert parse_json_fields(Path("ours.log").read_text()) == parse_json_fields(
        Path("theirs.log").read_text()
    )
    assert actual.status == expected_status
    assert (
        actual.out == expected_stdout
        if report == "csv"
        else parse_json_fields(actual.out) == parse_json_fields(expected_stdout)
    )


@pytest.mark.parametrize(
    ("flags", "script"),
    [
        (["-t", "0"], "true"),
        (["-t", "0.1"], "echo '[A]'; exec sleep 5"),
        (["-L", "2"], "echo '[A]'; echo 1"),
        (["-L", "2"], "echo '[A]'; echo 1; printf 2"),
        (["-L", "0"], "echo 1 >&2"),
    ],
)
def test_limits(run_test_file, flags, script):
    actual = run_test_file("[A]\n1\n", "", "-F", "json", *flags, program=["sh", "-c", script])
    expected_status, expected_stdout = run_peer(
        "-F", "json", "-l", "log", *flags, "--", "sh", "-c", script
    )
    assert (actual.status, parse_json_fields(actual.out)) == (
        expected_status,
        parse_json_fields(expected_stdout),
    )


def test_info(run_pvcheck):
    Path("t").write_text("[.TEST]\n[A]\n" + "[.TEST]\n two words\nmore\n" * 10)
    actual = run_pvcheck("info", "t")
    assert (actual.status, actual.out) == run_peer("info", "t")
