import os
import sys

import pytest

from tournament.process.launcher import Launch, run_launch


def test_launch_works_without_pidfd_open_and_memfd_create(monkeypatch):
    monkeypatch.delattr(os, "pidfd_open", raising=False)
    monkeypatch.delattr(os, "memfd_create", raising=False)
    outcome = run_launch(Launch(["sh", "-c", "cat; exit 3"], b"some input\n"))
    assert (outcome.stdout, outcome.status) == (b"some input\n", 3)


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
def test_stdin_is_a_memfd_without_os_memfd_create(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    assert run_launch(Launch(["readlink", "/proc/self/fd/0"])).stdout.startswith(b"/memfd:")
