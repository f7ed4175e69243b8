"""Write a case's input files to the program's directory, and collect its output files.

No process of the program is running meanwhile, so a path can't change between check and use.
"""

import contextlib
import os
import stat
from collections.abc import Container, Iterator

from tournament.core.case import Files
from tournament.core.code_files import is_code
from tournament.core.text import to_os_string
from tournament.process import bundle

_PATH_CONFLICT_ERRORS = (FileExistsError, NotADirectoryError, IsADirectoryError)


def write_input_files(files: Files, directory: str, replaced_names: Container[str] = ()) -> None:
    """Write `files` under `directory`. A trailing / means a directory.

    An existing file is overwritten only if it is in `replaced_names` and is not code.
    """
    for name, content in files:
        if path := _resolve_safe_path(directory, name):
            with contextlib.suppress(*_PATH_CONFLICT_ERRORS):
                os.makedirs(path if name.endswith("/") else os.path.dirname(path), exist_ok=True)
                if name in replaced_names and _is_data_file(path):
                    os.remove(path)
                with open(path, "xb") as file:
                    file.write(content)


def collect_output_files(names: tuple[str, ...], directory: str, max_bytes: int) -> Files:
    """Return the files at or below each of `names`, truncated to `max_bytes` in total.

    Unmodified submitted files are skipped: they are not output, and may be the program's source.
    """
    files = []
    for name in names:
        with contextlib.suppress(OSError):  # missing, or made unreadable by the program
            for relative_name, path in sorted(_iter_written_files(directory, name)):
                with open(path, "rb") as file:
                    content = file.read(max_bytes)
                max_bytes -= len(content)
                files.append((relative_name, content))
    return tuple(files)


def _iter_written_files(directory: str, name: str) -> Iterator[tuple[str, str]]:
    """Yield (relative name, path) for each regular file that the program wrote under `name`."""
    if root_path := _resolve_safe_path(directory, name):
        root_stat = os.lstat(root_path)
        for path, stat_result in (
            bundle.walk_tree(root_path)
            if stat.S_ISDIR(root_stat.st_mode)
            else [(root_path, root_stat)]
        ):
            if stat.S_ISREG(stat_result.st_mode) and not bundle.is_unmodified(stat_result):
                yield name + path[len(root_path) :], path


def _is_data_file(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return not is_code(path, file.read(4))


def _resolve_safe_path(directory: str, name: str) -> str | None:
    """Return the path of `name`, or None if it escapes `directory` or goes through a symlink."""
    directory = os.path.realpath(directory)
    path = os.path.normpath(os.path.join(directory, to_os_string(name)))
    return path if path.startswith(f"{directory}/") and os.path.realpath(path) == path else None
