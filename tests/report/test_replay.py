"""Replay commands, run in a real shell."""

import subprocess

import pytest

from tournament.core.case import Input
from tournament.core.entrant import Entrant
from tournament.core.safe_text import escape_unprintable
from tournament.course.settings import LimitSettings, Settings
from tournament.report.feedback.replay import (
    ReplayCommandBuilder,
    ReplayConfig,
    build_replay_config,
    format_escaped_inputs,
)


def run_shell_command(command, directory):
    return subprocess.run(
        ["sh", "-c", command], cwd=directory, capture_output=True, timeout=20
    ).stdout


@pytest.mark.parametrize(
    "stdin",
    [
        b"",
        b"$(touch made) `touch made` \\n\n",
        b"-n 100% 'no' final newline\\",
        b"one\nEND_OF_INPUT\ntouch made\n",
        bytes(range(256)),
        b"long\n" * 10_000,
        "é\t日本\u202e\r\n\n".encode() * 50 + b"\x011",
    ],
    ids=["empty", "expansions", "unended", "delimiter", "every byte", "long", "unicode"],
)
def test_any_input_replays_exactly_and_runs_nothing(tmp_path, stdin):
    command = ReplayCommandBuilder(
        ReplayConfig("cat # all of it"), tmp_path / "my inputs"
    ).build_command(Input(stdin))
    assert escape_unprintable(command) == command
    assert str(tmp_path) not in command
    assert run_shell_command(command, tmp_path) == stdin
    assert not (tmp_path / "made").exists()


def test_non_ascii_input_stays_readable(tmp_path):
    builder = ReplayCommandBuilder(ReplayConfig("cat"), tmp_path)
    lines, tabbed = Input("año\n日本\n".encode()), Input("año\t1\n日本".encode())
    assert "\naño\n日本\n" in builder.build_command(lines)
    assert not list(format_escaped_inputs(lines))
    assert builder.build_command(tabbed) == "printf 'año\\t1\\n'\\\n'日本' | ( cat )"
    assert list(format_escaped_inputs(tabbed)) == ["  input:", "  | año\t1", "  | 日本"]


def test_arguments_and_files_replay_exactly(tmp_path):
    arguments = ("two words", "$HOME; x", "", "\x1b[2J\n")
    case_input = Input(b"", arguments, (("data/a file", b"held\x00"),))
    command = ReplayCommandBuilder(ReplayConfig("printf '<%s>'"), tmp_path).build_command(
        case_input
    )
    assert "\x1b" not in command
    assert run_shell_command(command, tmp_path) == b"<two words><$HOME; x><><\x1b[2J\n>"
    assert (tmp_path / "data/a file").read_bytes() == b"held\x00"


def test_a_replay_has_the_launchs_directory_stack_limit_and_variables_but_no_secret(tmp_path):
    (tmp_path / "hw 4").mkdir()
    settings = Settings(folder="hw 4", limits=LimitSettings(stack_mb=3), env={"TOKEN": "s3cret"})
    program = 'ulimit -s; echo $PYTHONHASHSEED $LANG "${PWD##*/}"; cat "$CASE" -'
    case_input = Input(b"typed\n", files=(("case.txt", b"source\n"),), env=(("CASE", "case.txt"),))
    command = ReplayCommandBuilder(
        build_replay_config(Entrant("a"), program, settings), tmp_path
    ).build_command(case_input)
    assert run_shell_command(command, tmp_path) == b"3072\n0 C.UTF-8 hw 4\nsource\ntyped\n"
    assert "s3cret" not in command


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("/home/prof/venv/bin/python main.py", "python main.py"),
        ("~/venvs/course/bin/python ./src/main.py", "python ./src/main.py"),
        ("scala -cp .:/srv/course/lib/a.jar Main", "scala -cp .:a.jar Main"),
        ("'/home/my prof/bin/run' 2>/dev/null", "'run' 2>/dev/null"),
        ("/usr/bin/env python3 ../lib/x.py", "/usr/bin/env python3 ../lib/x.py"),
        ('"$PWD"/bin/main "$TMPDIR"/out/a', '"$PWD"/bin/main "$TMPDIR"/out/a'),
    ],
)
def test_a_replay_omits_the_instructors_directory_paths(command, expected):
    assert build_replay_config(Entrant("a"), command, Settings()).command == expected


def test_a_replay_passes_the_jvm_its_limits_on_the_command_line():
    settings = Settings(limits={"stack_mb": 64, "memory_mb": 1000})
    config = build_replay_config(Entrant("a"), "cd java && java Main 2>&1", settings)
    assert config.command.startswith("cd java && java -Xss64m ")
    assert " -Xmx700m " in config.command and config.command.endswith(" Main 2>&1")
    assert "JAVA_TOOL_OPTIONS" not in config.variables
