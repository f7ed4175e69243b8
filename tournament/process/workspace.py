"""The private directory in which one program is built and launched."""

import contextlib
import fcntl
import itertools
import operator
import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Sequence

from tournament.core.errors import Fault
from tournament.core.kind import Resource
from tournament.process.bundle import Bundle, from_directory, walk_tree, write_bundle
from tournament.process.toolchains import is_within

_MIN_FILE_SIZE = 4096  # so that empty files count towards the disk limit
_get_file_state = operator.attrgetter("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns")


def get_workspaces_directory() -> str:
    return os.path.join(os.path.realpath(tempfile.gettempdir()), f"tournament-{os.getuid()}")


class Workspace:
    def __init__(self, root: str, resources: Sequence[Resource]) -> None:
        self.root = root
        self.program_directory = f"{root}/program"
        self.tmp_directory = f"{root}/tmp"
        # From `program_directory`, ../t is no longer than /tmp, so it can overwrite that in place.
        self.private_directories = {"/tmp": f"{root}/t", "/dev/shm": f"{root}/shm"}
        self.read_only_directory = f"{root}/read-only"  # for support files that a launch needs
        self.resource_paths = {
            resource.variable: f"{root}/{resource.name}" for resource in resources
        }
        self.writable_directories = (self.program_directory, self.tmp_directory)
        self._snapshot: dict[str, tuple[int, ...]] = {}
        self._snapshot_size = 0

    def populate(self, bundle: Bundle) -> None:
        """Empty the writable directories, and write `bundle` to `program_directory`."""
        for directory in (*self.writable_directories, *self.private_directories.values()):
            remove_tree(directory)
            os.mkdir(directory)
        write_bundle(bundle, self.program_directory)

    def read_files(self) -> Bundle:
        """Return all writable files, relative to `program_directory`: some begin with `..`."""
        return tuple(
            file._replace(path=os.path.relpath(f"{directory}/{file.path}", self.program_directory))
            for directory in (*self.writable_directories, *self.private_directories.values())
            for file in from_directory(directory)
        )

    def take_snapshot(self) -> None:
        """Record the current state as the one that each launch must start from."""
        # No launch can change a support file, and `populate` would not restore one.
        entries = [
            (path, stat_result)
            for path, stat_result in [(self.root, os.lstat(self.root)), *walk_tree(self.root)]
            if not is_within(path, self.read_only_directory)
        ]
        for path, stat_result in entries:
            if stat.S_ISDIR(stat_result.st_mode):
                # Timestamps are coarse: only an old mtime makes every later change detectable.
                os.utime(path, (1, 1))
        self._snapshot = {path: _get_file_state(os.lstat(path)) for path, _ in entries}
        self._snapshot_size = self._measure_size()

    def detect_changes(self) -> tuple[bool, float]:
        """Return whether anything changed since `take_snapshot`, and the growth in bytes."""
        # A new file changes its directory's mtime, so an unchanged workspace needs no listing.
        with contextlib.suppress(OSError):
            if list(map(_get_file_state, map(os.lstat, self._snapshot))) == list(
                self._snapshot.values()
            ):
                return False, 0
        try:
            return True, self._measure_size() - self._snapshot_size
        except OSError:  # an unreadable or very deep directory could hide any amount
            return True, float("inf")

    def _measure_size(self) -> int:
        return sum(
            max(stat_result.st_size, _MIN_FILE_SIZE) for _, stat_result in walk_tree(self.root)
        )


@contextlib.contextmanager
def open_workspace(name: str, resources: Sequence[Resource]) -> Iterator[Workspace]:
    """Yield a workspace in the first unlocked directory `name`-NNN. Workers may share a name."""
    base_directory = get_workspaces_directory()
    os.makedirs(base_directory, mode=0o700, exist_ok=True)
    stat_result = os.lstat(base_directory)
    if stat_result.st_uid != os.getuid() or stat_result.st_mode & 0o077:
        raise Fault(
            f"{base_directory} is not a private directory of this user: remove it, or set TMPDIR"
        )
    with _lock_free_directory(f"{base_directory}/{name}") as root:
        workspace = Workspace(root, resources)
        try:
            os.makedirs(workspace.read_only_directory, exist_ok=True)
            for resource in resources:
                with open(workspace.resource_paths[resource.variable], "wb") as file:
                    file.write(resource.content)
            yield workspace
        finally:
            remove_tree(workspace.root)


@contextlib.contextmanager
def _lock_free_directory(prefix: str) -> Iterator[str]:
    """Lock and yield the first unlocked directory `prefix`-NNN. The caller must remove it."""
    for number in itertools.count():
        with contextlib.ExitStack() as exit_stack:
            directory = f"{prefix}-{number:03}"
            os.makedirs(directory, exist_ok=True)
            try:
                descriptor = os.open(directory, os.O_RDONLY)
                exit_stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if not os.path.samestat(os.fstat(descriptor), os.stat(directory)):
                    continue
            except FileNotFoundError, BlockingIOError:
                continue
            yield directory
            return


def remove_tree(directory: str) -> None:
    try:
        shutil.rmtree(directory)
    except FileNotFoundError:
        pass
    except OSError, RecursionError:  # a directory is unreadable, or nested thousands deep
        subprocess.run(["chmod", "-R", "u+rwx", directory], capture_output=True, check=False)
        subprocess.run(["rm", "-rf", directory], capture_output=True, check=False)
