"""The environment variables that a program starts with."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from tournament.core.languages.language import Language, get_limit_values
from tournament.core.languages.registry import LANGUAGES
from tournament.process import command_wrappers, memory_checkers, toolchains
from tournament.process.execution_config import ExecutionConfig
from tournament.process.workspace import Workspace

# These describe a terminal, a login session or a locale. Programs never inherit them, so that a
# grade can't depend on them, and so that a new terminal doesn't invalidate the stored launches.
_SESSION_VARIABLE = re.compile(
    r"_|PWD|OLDPWD|SHLVL|PS\d|TTY|GPG_TTY|COLUMNS|LINES|STY|WINDOW(ID|PATH)?|(WAYLAND_)?DISPLAY"
    r"|XAUTHORITY|PATH|TMPDIR|TZ|LANG|LANGUAGE|(NO_|FORCE_|CLI|LS_)COLORS?(_FORCE)?|COLORTERM"
    r"|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|WSL_INTEROP|PYTEST_CURRENT_TEST|.*SESSION.*"
    r"|(LC_|TERM|SSH_|TMUX|XDG_(SEAT|VTNR|ACTIVATION)|DESKTOP_|DBUS_|GNOME_|GIO_|KONSOLE_|KITTY_"
    r"|ALACRITTY_|WEZTERM_|GHOSTTY_|ITERM_|WT_|VSCODE_|ZELLIJ|ATUIN_|FNM_MULTISHELL|SUDO_).*"
)


def build_environment(execution_config: ExecutionConfig, workspace: Workspace) -> dict[str, str]:
    """Return the complete environment of a program, and install its wrappers in `workspace`."""
    home_directory = workspace.tmp_directory if execution_config.uses_sandbox else Path.home()
    values = {
        **get_limit_values(execution_config.run_limits.memory_bytes, execution_config.stack_bytes),
        "tmp_directory": workspace.tmp_directory,
        "home_directory": home_directory,
        "support_directory": workspace.read_only_directory,
    }
    fixed_env = get_fixed_variables(values)
    course_env = dict(execution_config.env)
    for language in LANGUAGES:
        for name, template in language.workspace_variables.items():
            fixed_env[name] = fixed_env.get(name, "") + template.format_map(values)
            if name in language.limit_variables and name in course_env:  # a list of options
                fixed_env[name] += f" {course_env.pop(name)}"
    program_path = toolchains.get_search_path(execution_config)
    toolchain_homes = toolchains.find_toolchain_homes(program_path)
    env = {
        **(
            {"HOME": workspace.tmp_directory}
            if execution_config.uses_sandbox
            else get_inherited_variables()
        ),
        **{home.variable: directory for home, directory in toolchain_homes},
        "PATH": program_path,
        "PWD": workspace.program_directory,
        "TMPDIR": workspace.tmp_directory,
        "TERM": "dumb",
        "GIT_CONFIG_NOSYSTEM": "1",  # git aborts if a config file is unreadable
        **workspace.resource_paths,
        **fixed_env,
        **course_env,
    }
    env["PATH"] = command_wrappers.install_wrappers(workspace.read_only_directory, env, values)
    return memory_checkers.add_log_variables(env, workspace.tmp_directory)


def get_fixed_variables(
    limit_values: Mapping[str, object], limited_languages: Iterable[Language] = LANGUAGES
) -> dict[str, str]:
    """Return the variables that affect behaviour and hold no path, so a replay can set them.

    The `limit_variables` are included only for `limited_languages`.
    """
    return {
        "LANG": "C.UTF-8",
        **{name: value for language in LANGUAGES for name, value in language.variables.items()},
        "OMP_NUM_THREADS": "1",  # the default, one thread per core, exceeds the limits
        **{
            name: template.format_map(limit_values)
            for language in limited_languages
            for name, template in language.limit_variables.items()
        },
    }


def get_inherited_variables() -> dict[str, str]:
    """Return the variables of `os.environ` that a program inherits when there is no sandbox."""
    return {
        name: value for name, value in os.environ.items() if not _SESSION_VARIABLE.fullmatch(name)
    }
