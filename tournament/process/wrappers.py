"""Find the runtime, such as Python or Java, behind a program's shell wrappers."""

import os
import posixpath
import re
import shlex
import signal
import socket
import struct
from collections.abc import Sequence
from itertools import dropwhile

import psutil

from tournament.process.bundle import Bundle
from tournament.process.start_strategy import WarmStartError

_CREDENTIALS = struct.Struct("iII")
_SHELLS = ("sh", "bash", "dash")
_MAX_WRAPPER_DEPTH = 4
_MAX_WRAPPER_LENGTH = 4096
# Deterministic commands that start nothing that runs after the program.
_SETUP_COMMANDS = "cd export set unset ulimit umask exit dirname basename pwd readlink realpath"
_ASSIGNMENT = re.compile(r"\w+=")
_INNERMOST_SUBSTITUTION = re.compile(r"\$\(([^()`]*)\)|`([^()`]*)`")
_VOLATILE_VARIABLE = re.compile(r"\$\{?(\$|S?RANDOM|SECONDS|EPOCH|BASHPID|PPID|PYTHONPATH)")


def find_runtime_command(
    runtime_pattern: re.Pattern[str], argv: Sequence[str], files: Bundle, depth: int = 0
) -> list[str]:
    """Return the last command that `argv` runs, if its name matches `runtime_pattern`.

    Return [] if it doesn't, or if anything other than set-up commands precedes it.
    """
    words = list(dropwhile(_is_command_prefix, argv))
    if not words or depth > _MAX_WRAPPER_DEPTH:
        return []
    name, arguments = posixpath.basename(words[0]), words[1:]
    if runtime_pattern.fullmatch(name):
        return words
    if name in _SHELLS and arguments[:1] == ["-c"] and arguments[1:]:
        inner_argv = _parse_last_command(arguments[1])
    elif name in _SHELLS:
        script = next((word for word in arguments if not word.startswith("-")), "")
        inner_argv = _parse_last_command(_read_wrapper_text(posixpath.basename(script), files))
    else:
        first_line = _read_wrapper_text(name, files).partition("\n")[0]
        if "/" not in words[0] or not first_line.startswith("#!"):
            return []
        inner_argv = [*first_line[2:].split(), *words]
    return find_runtime_command(runtime_pattern, inner_argv, files, depth + 1)


def receive_handshake(channel: socket.socket, group_id: int, max_size: int) -> tuple[bytes, int]:
    """Return the first message on `channel`, which has SO_PASSCRED, and its sender's pid."""
    message, ancillary_data, _, _ = channel.recvmsg(max_size, socket.CMSG_LEN(_CREDENTIALS.size))
    if not message:
        raise WarmStartError("the process exited before the handshake")
    pid = _CREDENTIALS.unpack(ancillary_data[0][2])[0]
    if os.getpgid(pid) != group_id:
        raise WarmStartError(f"the handshake came from pid {pid}, outside the process group")
    return message, pid


def kill_wrappers(pid: int, group_id: int) -> bool:
    """Kill the wrappers above `pid`, so that this subreaper adopts it. Return False if none."""
    parent_pid = psutil.Process(pid).ppid()
    if parent_pid == os.getpid():
        return False
    if os.getpgid(parent_pid) != group_id:
        raise WarmStartError(f"parent pid {parent_pid} is outside the process group")
    kill_wrappers(parent_pid, group_id)
    os.kill(parent_pid, signal.SIGKILL)
    os.waitpid(parent_pid, 0)
    return True


def _is_command_prefix(word: str) -> bool:
    return word in ("exec", "env", "/usr/bin/env") or bool(_ASSIGNMENT.match(word))


def _read_wrapper_text(name: str, files: Bundle) -> str:
    """Return the start of the only file with base name `name`: a wrapper may use any path to it."""
    matches = [file for file in files if posixpath.basename(file.path) == name]
    return os.fsdecode(matches[0].content[: _MAX_WRAPPER_LENGTH + 1]) if len(matches) == 1 else ""


def _parse_last_command(script: str) -> list[str]:
    """Return the last command of `script`, or [] unless all others are simple set-up commands."""
    if len(script) > _MAX_WRAPPER_LENGTH or _VOLATILE_VARIABLE.search(script):
        return []
    script = re.sub(
        r"(?m)^[ \t]*#.*|\\\n|<&0|(?:&|2)?> ?/dev/null(?: 2>&1)?(?= *&& *pwd)", "", script
    )
    while substitution := _INNERMOST_SUBSTITUTION.search(script):
        commands = _split_commands(substitution[1] or substitution[2] or "")
        if not commands or not all(map(_is_setup_command, commands)):
            return []
        script = f"{script[: substitution.start()]}directory{script[substitution.end() :]}"
    *earlier_commands, last_command = _split_commands(script) or [[]]
    return last_command if all(map(_is_setup_command, earlier_commands)) else []


def _split_commands(script: str) -> list[list[str]]:
    """Return each command's words, or [] for a pipeline, redirection, subshell or `&` job."""
    lexer = shlex.shlex(script, posix=True, punctuation_chars="();<>|&\n`")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    commands: list[list[str]] = [[]]
    try:
        for token in lexer:
            if token.strip("\n") in ("", ";", "&&", "||"):
                commands.append([])
            elif re.search(r"[();<>|&`]", token):
                return []
            else:
                commands[-1].append(token)
    except ValueError:  # unclosed quotation
        return []
    return list(filter(None, commands))


def _is_setup_command(command: list[str]) -> bool:
    words = list(dropwhile(_ASSIGNMENT.match, command))
    return not words or words[0] in _SETUP_COMMANDS.split()
