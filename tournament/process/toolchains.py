"""A program's PATH on this machine, and the files that it may read."""

import functools
import glob
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from tournament.core.languages.language import ToolchainHome, split_words
from tournament.core.languages.registry import LANGUAGES
from tournament.process.execution_config import ExecutionConfig

TOOLCHAINS = sorted(split_words(language.commands for language in LANGUAGES), key=str.lower)
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_SYSTEM_DIRECTORIES = (
    "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /proc /var/lib/ghc /var/lib/gems".split()
)
_HARDWARE_INFO_DIRECTORIES = ("/sys/devices/system", "/sys/fs/cgroup", "/sys/kernel/mm")
# Not all of /etc: for root, that would expose passwords and keys.
_ETC_PATTERNS = (
    "alternatives ld.so.* passwd group nsswitch.conf localtime timezone locale.* *-release "
    "debian_version hosts protocols services mime.types magic* terminfo fonts ssl/certs "
    "ssl/openssl.cnf crypto-policies"
).split() + split_words(language.etc_patterns for language in LANGUAGES)
# The parts of any installation; the last is conda's. The rest is left out, since ~/.cargo, say,
# also holds credentials.
_INSTALLATION_PATTERNS = "bin lib lib32 lib64 libexec include share *-linux-gnu".split()
# Siblings of the shims directory of pyenv, rbenv and similar version managers.
_VERSION_MANAGER_PATTERNS = "version versions plugins *env.d".split()


def get_search_path(execution_config: ExecutionConfig) -> str:
    """Return a program's PATH: the course's `path`, this Python, then readable PATH entries."""
    return _build_search_path(
        execution_config.uses_sandbox,
        execution_config.path_directories,
        execution_config.granted_paths,
        _get_shell_path(),
    )


def get_sandbox_search_path(
    path_directories: tuple[str, ...], granted_paths: tuple[str, ...]
) -> str:
    """Return the PATH of a sandboxed program, where there is no `ExecutionConfig` yet."""
    return _build_search_path(True, path_directories, granted_paths, _get_shell_path())


def get_readable_paths(execution_config: ExecutionConfig) -> tuple[str, ...]:
    """Return the paths that a sandboxed program may read and execute, including hidden ones."""
    return _find_readable_paths(
        execution_config.path_directories, execution_config.granted_paths, _get_shell_path()
    )


def find_installed_toolchains(search_path: str) -> dict[str, str]:
    """Return the location of each known toolchain command on `search_path`, by name."""
    return {
        name: location for name in TOOLCHAINS if (location := shutil.which(name, path=search_path))
    }


def find_toolchain_homes(search_path: str) -> list[tuple[ToolchainHome, str]]:
    """Return each version manager on `search_path`, with the directory of its toolchains."""
    return [
        (home, os.environ.get(home.variable) or os.path.expanduser(home.default_directory))
        for language in LANGUAGES
        if (home := language.toolchain_home) and shutil.which(home.command, path=search_path)
    ]


def get_downloads_directory() -> Path:
    """Return the directory of the entrants' download caches, which no program may read."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tournament/downloads")


def is_within(path: str, directory: str) -> bool:
    return f"{path}/".startswith(directory.rstrip("/") + "/")


def find_matching_paths(directory: str, patterns: Iterable[str]) -> list[str]:
    """Return the paths under `directory` that match the glob `patterns`, sorted per pattern."""
    directory = glob.escape(directory.rstrip("/"))
    return [path for pattern in patterns for path in sorted(glob.glob(f"{directory}/{pattern}"))]


def _get_shell_path() -> tuple[str, ...]:
    return tuple(directory for directory in os.get_exec_path() if os.path.isabs(directory))


@functools.cache
def _build_search_path(
    uses_sandbox: bool,
    path_directories: tuple[str, ...],
    granted_paths: tuple[str, ...],
    shell_path: tuple[str, ...],
) -> str:
    if uses_sandbox:
        roots = _list_base_paths(granted_paths, shell_path)
        shell_path = tuple(
            entry for entry in shell_path if any(is_within(entry, root) for root in roots)
        )
    return ":".join(
        dict.fromkeys(
            [*path_directories, os.path.dirname(sys.executable), *shell_path, *_SYSTEM_PATH]
        )
    )


def _list_base_paths(granted_paths: tuple[str, ...], shell_path: tuple[str, ...]) -> list[str]:
    """Return the system paths, this Python, the /opt packages on PATH, and `granted_paths`."""
    python_paths = [
        f"{prefix}/{part}"
        for prefix in (sys.prefix, sys.base_prefix)
        for part in ("bin", "lib", "lib64", "include", "pyvenv.cfg")
    ]
    opt_directories = [
        match[0] for directory in shell_path if (match := re.match(r"/opt/[^/]+", directory))
    ]
    return [
        *_SYSTEM_DIRECTORIES,
        *_HARDWARE_INFO_DIRECTORIES,
        *find_matching_paths("/etc", _ETC_PATTERNS),
        *python_paths,
        *opt_directories,
        *granted_paths,
    ]


@functools.cache
def _find_readable_paths(
    path_directories: tuple[str, ...], granted_paths: tuple[str, ...], shell_path: tuple[str, ...]
) -> tuple[str, ...]:
    paths = _list_base_paths(granted_paths, shell_path)
    program_path = _build_search_path(True, path_directories, granted_paths, shell_path)
    required_paths = [
        path for directory in path_directories for path in _iter_installation_paths(directory)
    ]
    commands = [
        *find_installed_toolchains(program_path).values(),
        *(entry for f in path_directories for entry in find_matching_paths(f, ["*"])),
    ]
    for target in dict.fromkeys(map(os.path.realpath, filter(os.path.islink, commands))):
        directory = os.path.dirname(target)
        if not any(is_within(target, root) for root in _SYSTEM_DIRECTORIES):
            required_paths += (
                _iter_installation_paths(directory) if directory.endswith("/bin") else [target]
            )
    for home, directory in find_toolchain_homes(program_path):
        required_paths += find_matching_paths(directory, home.readable_patterns.split())
    paths += [path for path in required_paths if path not in paths]
    return tuple(dict.fromkeys(path for path in paths if os.path.exists(path)))


def _iter_installation_paths(bin_directory: str) -> Iterator[str]:
    """Yield `bin_directory` and the other parts of its installation that its commands need."""
    yield bin_directory
    prefix, name = os.path.split(bin_directory)
    if name not in ("bin", "shims") or prefix == os.path.expanduser("~"):
        return
    patterns = list(_INSTALLATION_PATTERNS)
    if prefix.endswith("/.local"):
        patterns.remove("share")  # it contains key rings and mail
    if name == "shims":
        patterns += _VERSION_MANAGER_PATTERNS
    patterns += split_words(
        language.installation_patterns
        for language in LANGUAGES
        if not language.installation_marker
        or os.path.isdir(f"{prefix}/{language.installation_marker}")
    )
    yield from find_matching_paths(prefix, patterns)
    for config_path in find_matching_paths(prefix, ["pyvenv.cfg"]):
        # A virtual environment uses the standard library of its base interpreter.
        for base_bin_directory in re.findall(
            r"^home *= *(/.*\S)", Path(config_path).read_text(), re.MULTILINE
        ):
            yield from find_matching_paths(
                os.path.dirname(base_bin_directory), ["bin", "lib", "lib64", "include"]
            )
