"""Find where a case's arguments belong in a shell command, which may be a pipeline or a list."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<comment>\#.*)
    | (?P<operator>&&|\|\||[;|&\n()])
    | (?:'[^']*' | "(?:\\[\s\S]|[^"\\])*" | `[^`]*` | \$\((?:[^()]|\([^()]*\))*\)
        | \\[\s\S] | [<>]& | [^\s;|&()])+""",
    re.VERBOSE,
)
_UNEXPANDED_TEXT = re.compile(r"""("(?:\\.|[^"\\])*")|'[^']*'|\\.""")
_POSITIONAL_PARAMETER = re.compile(r"\$\{?[@*1-9]")
_COMMAND_PREFIX = re.compile(r"exec$|\w+=")
_INLINE_SCRIPT = re.compile(r"\b(ba|da|z)?sh -\w*c ")
_COMPOUND_WORDS = {"if", "for", "while", "until", "case", "{"}
_BUILTINS = set(". : [ cd echo exit export false printf set test true ulimit umask unset".split())
_UTILITIES = set("cat chmod cp cut grep head make mkdir rm sed sleep sort tail tee tr uniq".split())


class _SimpleCommand(NamedTuple):
    name: str
    end_offset: int
    preceding_operator: str


def insert_arguments(command: str) -> str | None:
    """Return `command` with "$@" after the program's words, or None if the program is ambiguous.

    A command that already expands its positional parameters is returned unchanged.
    """
    tokens = [token for token in _TOKEN.finditer(command) if not token["comment"]]
    if any(_POSITIONAL_PARAMETER.search(_UNEXPANDED_TEXT.sub(r"\1", t[0])) for t in tokens):
        return command
    if _INLINE_SCRIPT.search(command) and not _POSITIONAL_PARAMETER.search(command):
        return None
    commands = list(_iter_simple_commands(tokens))
    if any(token[0].startswith("<<") for token in tokens) or any(
        simple_command.name in _COMPOUND_WORDS for simple_command in commands
    ):
        return None
    candidates = [c for c in commands if c.name not in _BUILTINS | _UTILITIES]
    candidates = candidates or [c for c in commands if c.name not in _BUILTINS] or commands
    # In `a && b`, a prepares for b. In `a || b`, each starts the program.
    targets = candidates[:1]
    for candidate in candidates[1:]:
        if candidate.preceding_operator not in ("&&", "||"):
            return None
        targets = [*targets, candidate] if candidate.preceding_operator == "||" else [candidate]
    for target in reversed(targets):
        command = f'{command[: target.end_offset]} "$@"{command[target.end_offset :]}'
    return command


def _iter_simple_commands(tokens: list[re.Match[str]]) -> Iterator[_SimpleCommand]:
    name, end_offset, operator = "", 0, ""
    for token in tokens:
        if not token["operator"]:
            end_offset = token.end()
            if not (name or _COMMAND_PREFIX.match(token[0])):
                # A submission's own file, such as ./sort, is never a utility.
                is_system_path = token[0].startswith(("/bin/", "/usr/bin/"))
                name = posixpath.basename(token[0]) if is_system_path else token[0]
        elif name:
            yield _SimpleCommand(name, end_offset, operator)
            name, operator = "", token[0]
        elif token[0] not in "\n(":
            operator = token[0]
    if name:
        yield _SimpleCommand(name, end_offset, operator)
