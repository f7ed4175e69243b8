"""Replace the reports in a results directory together, or not at all."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

_STAGING_DIRECTORY = ".staging"


@contextmanager
def stage_reports(
    output_directory: Path, replaced: Sequence[str], extended: Sequence[str]
) -> Iterator[Path]:
    """Yield an empty draft directory, whose contents move to `output_directory` on success.

    Each name in `replaced` is removed from `output_directory`, even if the draft lacks it. In each
    directory in `extended`, only the entries that the draft contains are replaced.
    """
    _install_draft(
        output_directory, replaced, extended
    )  # a killed run may have left a complete draft
    draft_directory = output_directory / _STAGING_DIRECTORY / "draft"
    draft_directory.mkdir(parents=True)
    try:
        yield draft_directory
        draft_directory.rename(output_directory / _STAGING_DIRECTORY / "whole")
    finally:
        _install_draft(output_directory, replaced, extended)


def link_tree(source: Path, target: Path) -> None:
    """Copy a directory with hard links, which is safe since reports are never modified in place."""
    shutil.copytree(source, target, copy_function=link_or_copy)


def link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # not every file system has hard links
        shutil.copyfile(source, target)


def _install_draft(
    output_directory: Path, replaced: Sequence[str], extended: Sequence[str]
) -> None:
    """Install the complete draft, if there is one, and delete the staging directory."""
    # All old files are removed before any new one is installed, so two runs' reports never mix.
    # The directory's name records the phase, so the next run can resume after a kill.
    staging_directory = output_directory / _STAGING_DIRECTORY
    complete_directory, installing_directory = (
        staging_directory / "whole",
        staging_directory / "arriving",
    )

    def list_relative_paths(source: Path) -> list[Path]:
        entries = (entry for name in extended for entry in (source / name).glob("*"))
        return [*map(Path, replaced), *(entry.relative_to(source) for entry in entries)]

    if complete_directory.exists():
        for relative_path in list_relative_paths(complete_directory):
            _move_if_exists(
                output_directory / relative_path, staging_directory / "old" / relative_path
            )
        complete_directory.rename(installing_directory)
    if installing_directory.exists():
        for relative_path in list_relative_paths(installing_directory):
            _move_if_exists(installing_directory / relative_path, output_directory / relative_path)
    if staging_directory.exists():
        shutil.rmtree(staging_directory)


def _move_if_exists(source: Path, target: Path) -> None:
    if os.path.lexists(source):
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)
