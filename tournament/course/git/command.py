"""Run the instructor's git on untrusted repositories."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from tournament.core.errors import Fault
from tournament.core.safe_text import escape_unprintable
from tournament.core.text import decode_output

MAX_CONCURRENCY = 8  # more would exceed sshd's limit on concurrent unauthenticated connections
QUERY_TIMEOUT_SECONDS = 30
TRANSFER_TIMEOUT_SECONDS = 300
MAX_OUTPUT_BYTES = 32 << 20

SAFE_CONFIG = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.alternateRefsCommand=true",
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.unpackLimit=1",  # a fetch is stored as one pack, so the file size limit applies to it
    "fetch.writeCommitGraph=false",
    # The instructor's configuration supplies credentials and proxies, but not these preferences.
    "fetch.prune=false",
    "init.defaultRefFormat=files",
    "push.gpgSign=false",
    "push.followTags=false",
    "push.negotiate=false",
    "push.pushOption=",
    "push.recurseSubmodules=no",
    "color.ui=false",
    "i18n.logOutputEncoding=UTF-8",
)
_SAFE_ENV = {
    "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",  # not ext::, which runs a command
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_ALLOC_LIMIT": "1g",
    "GIT_DEFAULT_REF_FORMAT": "files",
    "LC_ALL": "C",
}
# These are set when running inside a git hook, and would point git at another repository.
_EXCLUDED_ENV_NAMES = (
    "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_COMMON_DIR GIT_NAMESPACE "
    "GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_QUARANTINE_PATH"
).split()
# A shell sets the limits, since Python can't safely do so between fork and exec in a thread.
_ULIMIT_SCRIPT = 'ulimit -c 0; ulimit -f "$1"; ulimit -t "$2"; shift 2; exec git "$@"'
_ULIMIT_BLOCK_BYTES = 512
_MISSING_COMMAND_STATUS = 127
_SHA256_ID_LENGTH = 64
_MAX_STDERR_BYTES = 1 << 16
_MAX_ERROR_LINES, _MAX_ERROR_LINE_LENGTH = 6, 250
# Lines of stderr that never name a cause: advice, warnings and separators.
_UNINFORMATIVE_LINE_PATTERN = re.compile(
    r"hint:|To \S+$|[Ww]arning:|\*\* |(remote:)?\W*$"
    r"|Please make sure you have the correct access rights|and the repository exists"
)

_running_group_ids: set[int] = set()


class GitError(Exception):
    """Git failed on one repository."""


class GitSizeLimitError(GitError):
    """Git exceeded the file size limit."""


def run_git(
    repository: Path,
    *args: str,
    stdin: bytes = b"",
    timeout_seconds: int = TRANSFER_TIMEOUT_SECONDS,
    cpu_seconds: int = TRANSFER_TIMEOUT_SECONDS,
    max_file_bytes: int = MAX_OUTPUT_BYTES,
) -> str:
    """Run git in the trusted bare `repository` and return its stdout. Raise GitError on failure.

    `max_file_bytes` limits every file that git writes, including its stdout and stderr.
    """
    config = [part for setting in SAFE_CONFIG for part in ("-c", setting)]
    limits = [str(max_file_bytes // _ULIMIT_BLOCK_BYTES), str(cpu_seconds)]
    env = {name: value for name, value in os.environ.items() if name not in _EXCLUDED_ENV_NAMES}
    # Files, not pipes: the size limit then covers them, and a lingering ssh can't hold them open.
    with (
        tempfile.TemporaryFile() as stdin_file,
        tempfile.TemporaryFile() as stdout_file,
        tempfile.TemporaryFile() as stderr_file,
    ):
        stdin_file.write(stdin)
        stdin_file.seek(0)
        command = [
            "/bin/sh",
            "-c",
            _ULIMIT_SCRIPT,
            "git",
            *limits,
            f"--git-dir={repository}",
            *config,
        ]
        process = subprocess.Popen(
            [*command, *args],
            stdin=stdin_file,
            stdout=stdout_file,
            stderr=stderr_file,
            env=env | _SAFE_ENV,
            start_new_session=True,  # with no terminal, ssh can't wait for a password
        )
        _running_group_ids.add(process.pid)
        try:
            status = process.wait(timeout_seconds)
        except subprocess.TimeoutExpired:
            raise GitError(f"no answer within {timeout_seconds} seconds") from None
        finally:
            _running_group_ids.discard(process.pid)
            if process.returncode is None:
                _kill_process_group(process.pid)
                process.wait()
        stdout_file.seek(0)
        stderr_file.seek(max(stderr_file.seek(0, os.SEEK_END) - _MAX_STDERR_BYTES, 0))
        if status:
            raise _build_error(status, decode_output(stderr_file.read()))
        return decode_output(stdout_file.read())


def _build_error(status: int, stderr_text: str) -> Exception:
    """Return the exception for git's nonzero exit `status` and its `stderr_text`."""
    if status == _MISSING_COMMAND_STATUS and not shutil.which("git"):
        return Fault("git is not installed, or not on PATH")
    if status == -signal.SIGXFSZ:
        return GitSizeLimitError("too large")
    if status < 0:
        return GitError(f"git was stopped: {signal.strsignal(-status)}")
    return GitError(summarize_stderr(stderr_text) or f"git ended with status {status}")


def summarize_stderr(stderr_text: str) -> str:
    """Return the last informative lines of `stderr_text`, joined: banners precede the cause."""
    lines = [
        line.removeprefix("fatal: ")[:_MAX_ERROR_LINE_LENGTH]
        for line in map(str.strip, stderr_text.splitlines())
        if not _UNINFORMATIVE_LINE_PATTERN.match(line)
    ]
    return escape_unprintable("; ".join(lines[-_MAX_ERROR_LINES:]))


def _kill_process_group(group_id: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group_id, signal.SIGKILL)


def map_in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """Map `function` over `items` in threads. An exception or interrupt kills every running git."""
    with ThreadPoolExecutor(MAX_CONCURRENCY) as pool:
        futures = [pool.submit(function, item) for item in items]
        try:
            return [future.result() for future in futures]
        finally:
            started_futures = [future for future in futures if not future.cancel()]
            while wait(started_futures, timeout=0.02).not_done:
                for group_id in list(_running_group_ids):
                    _kill_process_group(group_id)


def create_bare_repository(repository: Path, remote_ids: Iterable[str] = ()) -> None:
    """Create a bare repository with no hooks, and attributes that override .gitattributes.

    It has the object format of `remote_ids`, since git cannot transfer objects between formats.
    """
    is_sha256 = any(len(object_id) == _SHA256_ID_LENGTH for object_id in remote_ids)
    format_option = f"--object-format={'sha256' if is_sha256 else 'sha1'}"
    run_git(repository, "init", "--quiet", "--bare", "--template=", format_option)
    (repository / "info").mkdir(exist_ok=True)
    unset_attributes = (
        "-filter -text -eol -ident -working-tree-encoding -export-ignore -export-subst"
    )
    (repository / "info/attributes").write_text(f"* {unset_attributes}\n")
