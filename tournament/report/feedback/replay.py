"""Shell commands that reproduce a launch, with the same command and byte-identical input."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from tournament.core.case import Input
from tournament.core.comparison import quote_text
from tournament.core.entrant import Entrant
from tournament.core.languages.language import Language, get_limit_values, split_words
from tournament.core.languages.registry import LANGUAGES
from tournament.core.safe_text import escape_unprintable
from tournament.core.shell_arguments import insert_arguments
from tournament.core.text import decode_output, encode_output
from tournament.course.settings import Settings
from tournament.process.command_wrappers import list_options
from tournament.process.environment import get_fixed_variables
from tournament.report.feedback.failure_text import format_labelled_text

_MAX_INLINE_BYTES = 16_000
_HEREDOC_DELIMITER = "END_OF_INPUT"
_MAX_PASTED_LINE_BYTES = 1000  # a terminal truncates longer lines
_PRINTF_LINE = re.compile(r"[^\n]{1,100}\n?|\n")
_PRINTF_ESCAPES = {"\n": r"\n", "\t": r"\t", "\r": r"\r", "\\": r"\\", "%": "%%", "'": r"\047"}
# Directories that exist only on the instructor's machine. A student's PATH resolves the basename.
_LOCAL_DIRECTORY = re.compile(
    r"""(?:(?:(?<=^['"])|(?<=[\s=]['"]))(?:~|/(?!usr/|bin/|dev/|proc/))[^'"$;|&<>:]*/"""
    r"""|(?<![^\s=:;|&<>(])(?:~|/(?!usr/|bin/|dev/|proc/))(?:\\ |[^\s'"$;|&<>:])*/)"""
)


@dataclass(frozen=True)
class ReplayConfig:
    """The parts of a program's launch configuration that a student may see and can reproduce."""

    command: str
    variables: Mapping[str, str] = field(default_factory=dict)
    stack_mb: int | None = None
    working_directory: str = ""


def build_replay_config(entrant: Entrant, command: str, settings: Settings) -> ReplayConfig:
    """Return the configuration for replaying `command`, without the instructor's local paths.

    `settings.env` may contain secrets, so it only overrides variables that the launcher sets.
    """
    # The limit flags of other languages are long, and would obscure the command.
    used_languages = [
        language
        for language in LANGUAGES
        if language.limit_variables and _uses_language(entrant, command, language)
    ]
    limits = settings.limits
    limit_values = get_limit_values(limits.memory_mb << 20, limits.stack_mb << 20)
    variables = get_fixed_variables(limit_values, used_languages)
    for name in variables.keys() & settings.env.keys():
        variables[name] = _LOCAL_DIRECTORY.sub("", settings.env[name])
    command = _LOCAL_DIRECTORY.sub("", command)
    for wrapper in filter(None, (language.wrapper for language in used_languages)):
        # A student has no wrapper scripts, so their options are written out.
        command_word = re.compile(
            rf"(?:^|(?<=[;&|(\n])|(?<=[;&|] )|(?<=exec )){wrapper.command}(?= )"
        )
        if command_word.search(command):
            words = [wrapper.command, *list_options(wrapper, variables, limit_values)]
            command = shlex.join(words).join(command_word.split(command))
            variables.pop(wrapper.variable, None)
    return ReplayConfig(command, variables, limits.stack_mb, settings.folder)


def _format_run_command(command: str, args: tuple[str, ...]) -> str:
    """Return shell code that runs `command` with `args` where a launch would pass them."""
    quoted_args = " ".join(map(_quote_shell_word, args))
    script = insert_arguments(command) if args else None
    if script == f'{command} "$@"':
        return f"{escape_unprintable(command)} {quoted_args}"
    if script:
        return f"set -- {quoted_args}; {escape_unprintable(script)}"
    return escape_unprintable(command)


def _uses_language(entrant: Entrant, command: str, language: Language) -> bool:
    """Return whether `command` or a file of `entrant` uses `language` or its virtual machine."""
    extensions = split_words(
        f"{other.source_extensions} {other.loaded_extensions}"
        for other in LANGUAGES
        if language.name in (other.name, other.runtime)
    )
    suffixes = tuple(f".{extension}" for extension in extensions)
    directories = os.walk(entrant.program) if entrant.program else ()
    return any(name in command for name in language.commands.split()) or any(
        name.endswith(suffixes) for _, _, names in directories for name in names
    )


class ReplayCommandBuilder:
    """Builds one program's replay commands, and writes long inputs to `inputs_directory`."""

    def __init__(
        self,
        config: ReplayConfig,
        inputs_directory: Path,
        paths_by_digest: dict[str, Path] | None = None,
    ) -> None:
        """`paths_by_digest` is shared between programs, so that each long input is stored once."""
        self._config = config
        self._inputs_directory = inputs_directory
        self._paths_by_digest = {} if paths_by_digest is None else paths_by_digest
        self.has_long_inputs = False

    def build_command(self, case_input: Input) -> str:
        """Return shell code that creates the files of `case_input` and runs the program on it."""
        config = self._config
        paths = {
            PurePosixPath(config.working_directory, name): data for name, data in case_input.files
        }
        directories = sorted(
            {_quote_shell_word(f"./{path.parent}") for path in paths if path.parent.name}
        )
        steps = [f"mkdir -p {' '.join(directories)}"] if directories else []
        steps += [
            self._redirect_stdin(f"cat > {_quote_shell_word(f'./{path}')}", data)
            for path, data in paths.items()
        ]
        variables = {**config.variables, **dict(case_input.env)}
        assignments = " ".join(
            f"{name}={_quote_shell_word(value)}" for name, value in variables.items()
        )
        parts = [
            f"cd {_quote_shell_word(f'./{config.working_directory}')} || exit"
            if config.working_directory
            else "",
            f"ulimit -s {config.stack_mb << 10}" if config.stack_mb else "",
            f"export {assignments}" if assignments else "",
            _format_run_command(config.command.strip(), case_input.args),
        ]
        # Use a subshell, so that every step gets stdin and the student's shell is unchanged.
        closing = "\n)" if re.search(r"#|<<", config.command) else " )"
        launch = f"( {'; '.join(filter(None, parts))}{closing}"
        return "\n".join([*steps, self._redirect_stdin(launch, case_input.stdin)])

    def _redirect_stdin(self, command: str, data: bytes) -> str:
        """Return `command` with `data` as stdin, from a file, a here-document or `printf`."""
        if not data:
            return f"{command} < /dev/null"
        if len(data) > _MAX_INLINE_BYTES:
            return f"{command} < {_quote_shell_word(self._store_input(data))}"
        if _can_use_heredoc(data):
            return f"{command} <<'{_HEREDOC_DELIMITER}'\n{data.decode()}{_HEREDOC_DELIMITER}"
        return f"{_format_printf(data)} | {command}"

    def _store_input(self, data: bytes) -> str:
        """Write `data` to the inputs directory, and return the relative path for commands."""
        digest = hashlib.blake2b(data, digest_size=10).hexdigest()
        path = self._inputs_directory / digest
        if not path.exists():
            self._inputs_directory.mkdir(exist_ok=True)
            try:
                path.hardlink_to(self._paths_by_digest[digest])
            except KeyError, OSError:  # the first copy, or a file system without hard links
                path.write_bytes(data)
                self._paths_by_digest[digest] = path
        self.has_long_inputs = True
        return f"{self._inputs_directory.name}/{digest}"


def format_escaped_inputs(case_input: Input) -> Iterator[str]:
    """Yield, as labelled text, each part of `case_input` that a replay can't show verbatim."""
    files = ((f"input file {quote_text(name)}", data) for name, data in case_input.files)
    for label, data in (("input", case_input.stdin), *files):
        if data and not _can_use_heredoc(data) and b"\0" not in data:
            yield from format_labelled_text(label, decode_output(data))


def _can_use_heredoc(data: bytes) -> bool:
    """Return whether `data` can be pasted into a terminal, where a tab would autocomplete."""
    return (
        data.endswith(b"\n")
        and len(data) <= _MAX_INLINE_BYTES
        and _HEREDOC_DELIMITER.encode() not in data
        and all(
            len(line) <= _MAX_PASTED_LINE_BYTES and decode_output(line).isprintable()
            for line in data.split(b"\n")
        )
    )


def _format_printf(data: bytes) -> str:
    """Return a command that prints `data`, with a continuation line for each line of `data`."""

    def escape_character(character: str) -> str:
        if character.isprintable() or character in _PRINTF_ESCAPES:
            return _PRINTF_ESCAPES.get(character, character)
        return "".join(f"\\{byte:03o}" for byte in encode_output(character))

    lines = _PRINTF_LINE.findall(decode_output(data))
    words = "'\\\n'".join("".join(map(escape_character, line)) for line in lines)
    return f"printf {'-- ' * words.startswith('-')}'{words}'"


def _quote_shell_word(text: str) -> str:
    """Return `text` quoted as one shell word that contains no raw control characters."""
    body = text.rstrip("\n")  # command substitution would strip trailing newlines
    if escape_unprintable(body) == body:
        return shlex.quote(text)
    trailing_newlines = shlex.quote(text[len(body) :]) if body != text else ""
    return f'"$({_format_printf(encode_output(body))})"{trailing_newlines}'
