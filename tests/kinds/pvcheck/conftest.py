import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from tournament.cli.pvcheck import dispatch_command


@dataclass
class PvcheckOutput:
    status: int
    out: str
    err: str

    @property
    def tests(self):
        return json.loads(self.out)["tests"]


@pytest.fixture
def run_pvcheck(tmp_path, monkeypatch, capsys):
    """Return a function that runs `pvcheck` in an empty directory, which is also $HOME."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))

    def run_pvcheck(*arguments):
        try:
            status = dispatch_command(list(arguments))
        except SystemExit as system_exit:
            status = system_exit.code
        return PvcheckOutput(status, *capsys.readouterr())

    return run_pvcheck


@pytest.fixture
def run_test_file(run_pvcheck):
    """Return a function that tests a program that prints `output`, then runs `shell_code`."""

    def run_test_file(test, output="", *flags, shell_code="", program=None):
        Path("pvcheck.test").write_bytes(test if isinstance(test, bytes) else test.encode())
        Path("output").write_bytes(os.fsencode(output))
        return run_pvcheck(
            *flags, "--", *(program or ["sh", "-c", f"cat output; {shell_code}", "sh"])
        )

    return run_test_file
