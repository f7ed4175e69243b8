"""Let a build download dependencies, and detect a build that failed for lack of them.

An entrant's downloads are copied into the build's home directory and out of it again, so no
sandbox ever has access to the cache itself.
"""

import contextlib
import dataclasses
import marshal
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from tournament.core.errors import Fault
from tournament.core.languages.language import split_words
from tournament.core.languages.registry import LANGUAGES
from tournament.core.observation import TerminationReason
from tournament.core.stderr.evidence import EvidenceType, format_evidence
from tournament.core.stderr.symptom import StderrSymptom
from tournament.process import bundle, launcher, toolchains
from tournament.process.bundle import Bundle, BundleFile
from tournament.process.launcher import LaunchOutcome
from tournament.process.network_policy import NetworkPolicy
from tournament.process.program_context import ProgramContext
lazy from tournament.core.stderr.parser import parse_stderr
lazy from tournament.process import mirrors

_DOWNLOAD_DIRECTORIES = split_words(language.download_directories for language in LANGUAGES)
_OFFLINE_VARIABLES = {
    name: value for language in LANGUAGES for name, value in language.offline_variables.items()
}
_BUILD_VARIABLES = {
    name: value for language in LANGUAGES for name, value in language.build_variables.items()
}
_NETWORK_CONFIG_PATHS = (
    "/etc/resolv.conf /etc/host.conf /etc/gai.conf /etc/ca-certificates /etc/pki/ca-trust "
    "/etc/pki/tls/certs /etc/pki/java"
).split()
_MAX_SEARCHED_BYTES = 64 << 10


@contextlib.contextmanager
def apply_network_policy(context: ProgramContext) -> Iterator[None]:
    """Make the launches of `context` in this block part of its build, then restore it."""
    files, env, execution_config = context.files, context.env, context.execution_config
    context.network_policy = NetworkPolicy(_can_download(context))
    context.env = env | {name: env.get(name, "") + text for name, text in _BUILD_VARIABLES.items()}
    try:
        if context.network_policy.is_allowed:
            _prepare_downloads(context)
        elif execution_config.uses_sandbox:
            context.env = _OFFLINE_VARIABLES | context.env
        context.close_sandbox()
        yield
    finally:
        context.network_policy = None
        context.env, context.execution_config = env, execution_config
        context.replace_files(files)


def save_downloads(context: ProgramContext) -> None:
    """Replace the entrant's cache with the downloads in the workspace, after a successful build."""
    if not _can_download(context):
        return
    files = [
        tuple(file._replace(path=f"{name}/{file.path}"))
        for name in _DOWNLOAD_DIRECTORIES
        # The build may have replaced a directory with a symlink to a file that it can't read.
        if os.path.realpath(directory := f"{context.workspace.tmp_directory}/{name}") == directory
        for file in bundle.from_directory(directory)
    ]
    content = marshal.dumps(files)
    cache_path = _get_cache_path(context)
    with contextlib.suppress(OSError):  # the cache only saves time
        if not files or len(content) > context.execution_config.build_limits.disk_bytes:
            cache_path.unlink()
            return
        cache_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial_path = cache_path.with_suffix(f".{os.getpid()}")
        partial_path.write_bytes(content)
        partial_path.replace(cache_path)


def collect_network_evidence(context: ProgramContext, outcome: LaunchOutcome) -> bytes:
    """Return an evidence record if the closed network failed the build `outcome`, or else b"".

    If the network was open, raise Fault instead, so that the next run builds again.
    """
    policy = context.network_policy
    if not (policy and policy.was_requested) or outcome.ok or context.program_config.is_at_fault:
        return b""
    log = launcher.decode_log(outcome.stdout[-_MAX_SEARCHED_BYTES:] + outcome.stderr)
    has_failed_download = parse_stderr(log).has_symptom(StderrSymptom.DOWNLOAD_FAILED)
    if not policy.is_allowed:
        return (
            format_evidence(EvidenceType.DENIED_NETWORK, "socket") if has_failed_download else b""
        )
    if has_failed_download or outcome.termination is TerminationReason.TIME:
        raise Fault(
            f"its build could not finish a download ({outcome.describe()}). Check this machine's "
            "connection, mirror and build_timeout, and run again; a build gets no credentials. To "
            "rule that the program is to blame, set at_fault = true under [entrants.NAME]"
        )
    return b""


def _can_download(context: ProgramContext) -> bool:
    """Without a sandbox, a build uses the user's own network, settings and caches instead."""
    return bool(context.program_config.download_cache_key) and context.execution_config.uses_sandbox


def _prepare_downloads(context: ProgramContext) -> None:
    """Add the mirror settings and the cached downloads to `context`."""
    execution_config, workspace = context.execution_config, context.workspace
    settings = mirrors.read_mirror_settings(
        workspace.tmp_directory, toolchains.get_search_path(execution_config)
    )
    home_files = [
        BundleFile(name, stat.S_IFREG | 0o644, 0, text.encode(errors="replace"))
        for name, text in settings.files.items()
    ]
    prefix = os.path.relpath(workspace.tmp_directory, workspace.program_directory)
    context.files += tuple(
        file._replace(path=f"{prefix}/{file.path}") for file in (*home_files, *_load_cache(context))
    )
    context.env = settings.variables | context.env
    context.execution_config = dataclasses.replace(
        execution_config, granted_paths=(*execution_config.granted_paths, *_NETWORK_CONFIG_PATHS)
    )


def _load_cache(context: ProgramContext) -> Bundle:
    try:
        return tuple(map(BundleFile._make, marshal.loads(_get_cache_path(context).read_bytes())))
    except OSError, EOFError, ValueError, TypeError:
        return ()


def _get_cache_path(context: ProgramContext) -> Path:
    return toolchains.get_downloads_directory() / context.program_config.download_cache_key
