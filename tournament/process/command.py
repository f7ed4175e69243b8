"""Build the argv for a configured command or a `run-stdin-test` file."""

import os
import posixpath
import re
import shutil
import stat
from collections.abc import Sequence

from tournament.core.entrant import ENTRY_POINT
from tournament.core.shell_arguments import insert_arguments
from tournament.process.bundle import Bundle, BundleFile
from tournament.process.command_wrappers import WRAPPED_COMMANDS

_SHELL = "/bin/sh"
_SIMPLE_COMMAND = re.compile(r"\.?/[\w./+-]+( [\w./+=-]+)*")


def build_shell_argv(command: str, args: Sequence[str] = ()) -> list[str]:
    """Return the argv that runs the shell command `command` and passes `args` to its program."""
    if _SIMPLE_COMMAND.fullmatch(command):  # a shell would double the cost of a small program
        return [*command.split(), *args]
    # Vetting has excluded the cases with arguments if `command` is ambiguous.
    script = insert_arguments(command) if args else None
    return [_SHELL, "-c", script or command, "sh", *args]


def build_entry_point_argv(bundle: Bundle, search_path: str, directory: str) -> list[str]:
    """Return the argv that runs the entry point in `directory` as a shell would.

    If its shebang names an interpreter that is wrapped, or is not on `search_path`, that is looked
    up by name.
    """
    script = f"./{ENTRY_POINT}"
    header = next(
        (file.content[:256] for file in bundle if _is_entry_point(file, directory)), b"\0"
    )
    if not header.startswith(b"#!"):
        return [script] if b"\0" in header else [_SHELL, script]
    interpreter = os.fsdecode(header[2:].partition(b"\n")[0].partition(b"\0")[0]).split()
    if not interpreter or not os.path.isabs(interpreter[0]):
        return [script]
    directory, name = os.path.split(interpreter[0])
    is_installed = directory in search_path.split(":") and shutil.which(interpreter[0])
    if is_installed and name not in WRAPPED_COMMANDS:
        return [*interpreter, script]  # split into words, as macOS does and Linux doesn't
    return ["/usr/bin/env", name, *interpreter[1:], script]


def _is_entry_point(file: BundleFile, directory: str) -> bool:
    return file.path == posixpath.join(directory, ENTRY_POINT) and stat.S_ISREG(file.mode)
