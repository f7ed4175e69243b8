"""The `path` setting makes a toolchain readable, but not the secrets next to it."""

import os

import pytest

from tests.classroom import write_files
from tournament.process import referee, toolchains
from tournament.process.bundle import BundleFile
from tournament.process.execution_config import ExecutionConfig, ResourceLimits
from tournament.process.first_use import is_compiled_on_first_use
from tournament.process.program_config import ProgramConfig

LIMITS = ResourceLimits(5, 1 << 30, 1 << 20, 10, 1 << 20)


def test_path_makes_toolchains_readable_but_not_secrets(tmp_path, monkeypatch):
    required_files = [
        ".cargo/bin/rustup",
        ".rustup/toolchains/stable/bin/rustc",
        "venv/lib/python3.12/site-packages/numpy.py",
        "python/lib/python3.12/os.py",
        ".ghcup/ghc/9.8/bin/ghc",
        ".ghcup/ghc/9.8/lib/settings",
        ".local/lib/tool.so",
        "bin/script",
    ]
    secret_files = [
        ".cargo/credentials.toml",
        ".local/share/keyrings/a",
        "venv/solution.py",
        "lib/a",
    ]
    write_files(tmp_path, dict.fromkeys([*required_files, *secret_files, ".local/bin/tool"], ""))
    write_files(tmp_path, {"venv/pyvenv.cfg": f"home = {tmp_path}/python/bin\n"})
    (tmp_path / ".cargo/bin/rustup").chmod(0o755)
    (tmp_path / ".local/bin/ghc").symlink_to("../../.ghcup/ghc/9.8/bin/ghc")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("RUSTUP_HOME", raising=False)
    path = tuple(str(tmp_path / prefix / "bin") for prefix in (".cargo", "venv", ".local", ""))
    roots = toolchains.get_readable_paths(ExecutionConfig(LIMITS, LIMITS, path_directories=path))
    readable_files = [
        name
        for name in required_files + secret_files
        if any(toolchains.is_within(str(tmp_path / name), root) for root in roots)
    ]
    assert readable_files == required_files


def test_referee_is_withheld_in_a_course_virtual_environment(tmp_path):
    packages = "lib/python3.12/site-packages"
    tournament_paths = [f"{packages}/{name}" for name in ("rules", "tournament")] + [
        "bin/run-stdin-test"
    ]
    write_files(
        tmp_path,
        dict.fromkeys([*tournament_paths, f"{packages}/tournament-0.1.dist-info/RECORD"], ""),
    )
    execution_config = ExecutionConfig(
        LIMITS, LIMITS, referee_packages=("rules",), path_directories=(f"{tmp_path}/bin",)
    )
    assert {os.path.realpath(tmp_path / name) for name in tournament_paths} <= set(
        referee.get_withheld_paths(execution_config)
    )


@pytest.mark.parametrize(
    ("run_command", "script", "expected"),
    [
        (None, "#!/bin/sh\nexec go run .", True),
        (None, "cd src && cargo run -q", True),
        (None, "#!/usr/bin/env bash\n[ -f a.out ] || g++ *.cc\n./a.out", True),
        ("make -s run", "", True),
        ("sh run-stdin-test", "javac *.java && java Main", True),
        (None, "#!/usr/bin/env python3\nmake = go = cc = 1", False),
        (None, "#!/bin/sh\n# make sure that it runs\nexec python3 make.py", False),
        (None, "\x7fELF\0gcc ", False),
        ("java Main", "make", False),
    ],
)
def test_only_a_shell_script_that_calls_a_compiler_is_precompiled(run_command, script, expected):
    files = (BundleFile("run-stdin-test", 0o100755, 0, script.encode()),)
    assert is_compiled_on_first_use(ProgramConfig(run_command=run_command), files) == expected
