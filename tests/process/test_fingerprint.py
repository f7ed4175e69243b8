"""Whatever can change an outcome changes the fingerprint, and a new terminal does not."""

from dataclasses import replace

import pytest

from tests.classroom import write_files
from tournament.process.execution_config import ExecutionConfig, ResourceLimits
from tournament.process.fingerprint import compute_fingerprint

LIMITS = ResourceLimits(5, 1 << 30, 1 << 20, 10, 1 << 20)
SANDBOXED = ExecutionConfig(LIMITS, LIMITS)
UNCONFINED = replace(SANDBOXED, uses_sandbox=False)


def test_environment_affects_fingerprint_only_if_inherited(monkeypatch):
    before = compute_fingerprint(SANDBOXED), compute_fingerprint(UNCONFINED)
    for (
        name
    ) in "TERM_SESSION_ID SSH_CONNECTION OLDPWD SHLVL TMUX_PANE XDG_SESSION_ID LC_ALL".split():
        monkeypatch.setenv(name, "another")
    assert (compute_fingerprint(SANDBOXED), compute_fingerprint(UNCONFINED)) == before
    monkeypatch.setenv("CLASSPATH", "another")
    assert compute_fingerprint(SANDBOXED) == before[0]
    assert compute_fingerprint(UNCONFINED) != before[1]


def test_stack_size_and_path_order_affect_fingerprint(tmp_path):
    first, second = (str(write_files(tmp_path / name, {"cc": name})) for name in "ab")
    changes = [
        {},
        {"stack_bytes": 8 << 20},
        {"path_directories": (first, second)},
        {"path_directories": (second, first)},
    ]
    assert len({compute_fingerprint(replace(SANDBOXED, **change)) for change in changes}) == len(
        changes
    )


@pytest.mark.parametrize(
    ("bin_directory", "changed_file"),
    [
        ("venv/bin", "venv/lib/python3.12/site-packages/numpy-2.0.dist-info/RECORD"),
        ("tools/bin", "tools/bin/course-compiler"),
        ("pyenv/shims", "pyenv/version"),
        ("pyenv/shims", "pyenv/versions/3.12.1/bin/python3"),
        ("cargo/bin", "rustup/settings.toml"),
        ("cargo/bin", "rustup/toolchains/stable/bin/rustc"),
    ],
)
def test_toolchain_file_change_affects_fingerprint(
    tmp_path, monkeypatch, bin_directory, changed_file
):
    monkeypatch.setenv("RUSTUP_HOME", str(tmp_path / "rustup"))
    write_files(tmp_path, {f"{bin_directory}/rustup": ""})
    (tmp_path / bin_directory / "rustup").chmod(0o755)
    execution_config = replace(SANDBOXED, path_directories=(str(tmp_path / bin_directory),))
    before = compute_fingerprint(execution_config)
    write_files(tmp_path, {changed_file: "new"})
    assert compute_fingerprint(execution_config) != before
