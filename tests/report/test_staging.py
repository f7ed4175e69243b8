"""Reports are replaced atomically, at whichever step the writer is killed."""

import itertools
import signal
import subprocess
import sys

import pytest

from tests.report.factories import read_file_tree
from tournament.core.staging import stage_reports

pytestmark = pytest.mark.slow

REPLACED_NAMES, EXTENDED_NAMES = ("scores", "site", "stale"), ("rounds",)
UNMANAGED_FILES = {"store.sqlite": b"", "rounds/first/file": b""}
OLD_FILES = dict.fromkeys(("scores", "site/a", "site/b", "stale", "rounds/second/a"), b"old")
NEW_FILES = dict.fromkeys(("scores", "site/a", "site/c", "rounds/second/c"), b"new")
# Sends itself SIGKILL after argv[2] file system changes, just before the next one.
WRITER_SCRIPT = f"""
import os, pathlib, sys
from tournament.core.staging import stage_reports

remaining_count = int(sys.argv[2])
def count_change(event, arguments):
    global remaining_count
    if event in ("os.rename", "os.remove") or (event == "open" and "draft" in str(arguments[0])):
        remaining_count -= 1
        if remaining_count < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(count_change)
with stage_reports(pathlib.Path(sys.argv[1]), {REPLACED_NAMES}, {EXTENDED_NAMES}) as draft:
    for name, data in {NEW_FILES}.items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).write_bytes(data)
"""


def read_visible_files(output_directory):
    return {
        name: data
        for name, data in read_file_tree(output_directory).items()
        if not name.startswith(".")
    }


def test_sigkill_at_any_step_never_mixes_versions_and_the_next_run_recovers(tmp_path):
    recovered_states = []
    for step in itertools.count():
        output_directory = tmp_path / str(step)
        for name, data in (UNMANAGED_FILES | OLD_FILES).items():
            (output_directory / name).parent.mkdir(parents=True, exist_ok=True)
            (output_directory / name).write_bytes(data)
        status = subprocess.run(
            [sys.executable, "-c", WRITER_SCRIPT, output_directory, str(step)], timeout=60
        ).returncode
        assert not {b"old", b"new"} <= set(read_visible_files(output_directory).values())
        site_files = {
            name for name in read_visible_files(output_directory) if name.startswith("site/")
        }
        assert site_files in (set(), {"site/a", "site/b"}, {"site/a", "site/c"})
        if status == 0:
            break
        assert status == -signal.SIGKILL
        with stage_reports(output_directory, REPLACED_NAMES, EXTENDED_NAMES):
            recovered_states.append(read_visible_files(output_directory))
        assert recovered_states[-1] in (UNMANAGED_FILES | OLD_FILES, UNMANAGED_FILES | NEW_FILES)
    assert (recovered_states[0], recovered_states[-1]) == (
        UNMANAGED_FILES | OLD_FILES,
        UNMANAGED_FILES | NEW_FILES,
    )
    assert read_file_tree(output_directory) == UNMANAGED_FILES | NEW_FILES
