"""Scripts on a program's PATH that start a runtime with options that no variable can carry."""

import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from tournament.core.languages.language import CommandWrapper
from tournament.core.languages.registry import LANGUAGES

WRAPPED_COMMANDS = frozenset(language.wrapper.command for language in LANGUAGES if language.wrapper)


def install_wrappers(directory: str, env: Mapping[str, str], values: Mapping[str, object]) -> str:
    """Write the wrappers and support files under `directory`, and return the new PATH.

    `env` is the program's environment, and `values` are for the registry's templates.
    """
    wrapper_directory = Path(directory, "command-wrappers")
    wrapper_directory.mkdir(exist_ok=True)
    for language in LANGUAGES:
        for name, content in language.support_files.items():
            Path(directory, name).write_text(content)
        wrapper = language.wrapper
        if wrapper and (executable := shutil.which(wrapper.command, path=env["PATH"])):
            path = wrapper_directory / wrapper.command
            path.write_text(_format_script(wrapper, executable, env, values))
            path.chmod(0o755)
    return f"{wrapper_directory}:{env['PATH']}"


def list_options(
    wrapper: CommandWrapper, env: Mapping[str, str], values: Mapping[str, object]
) -> list[str]:
    """Return the options of `wrapper`, followed by those in its variable, which take precedence."""
    options = [word.format_map(values) for word in wrapper.options.split()]
    variable_value = env.get(wrapper.variable, "")
    try:
        return options + shlex.split(variable_value)
    except ValueError:  # the setting `env` has an unmatched quote, which the runtime will report
        return options + variable_value.split()


def _format_script(
    wrapper: CommandWrapper, executable: str, env: Mapping[str, str], values: Mapping[str, object]
) -> str:
    def format_exec(variables: Mapping[str, str]) -> str:
        return f'exec {shlex.join([executable, *list_options(wrapper, variables, values)])} "$@"'

    lines = ["#!/bin/sh"]
    if wrapper.replaced_file:
        path = shlex.quote(str(Path(executable).resolve().parent.parent / wrapper.replaced_file))
        lines.append(f'true 2>/dev/null <{path} && exec {shlex.quote(executable)} "$@"')
    if name := wrapper.variable:
        # A variable that the program or a warm start has changed stays, and may be announced.
        value = shlex.quote(env[name])
        lines.append(f"case ${name} in {value}) unset {name};; *{value}*) {format_exec({})};; esac")
    return "\n".join([*lines, format_exec(env), ""])
