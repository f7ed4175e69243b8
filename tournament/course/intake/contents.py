"""List and compare submissions that consist of several files and directories."""

import filecmp
from collections.abc import Sequence
from pathlib import Path

from tournament.course.intake.files import scan_tree
from tournament.course.intake.raw_submission import RawSubmission, SubmissionContent


def list_upload_files(name: str, path: Path, problems: list[str]) -> dict[str, Path]:
    """Return an upload's files by relative path, and append scan errors to `problems`.

    A directory's own name is dropped, since the course system generated it.
    """
    if not path.is_dir():
        return {name: path} if name.strip(".") else {}
    tree = scan_tree(path)
    problems += tree.problems
    return tree.files


def have_identical_files(submissions: Sequence[RawSubmission]) -> bool:
    """Return whether all submissions contain the same non-empty set of files, byte for byte."""
    first, *others = (_list_content_files(submission.program) for submission in submissions)
    return bool(first) and all(
        other.keys() == first.keys()
        and all(filecmp.cmp(first[name], other[name], shallow=False) for name in first)
        for other in others
    )


def _list_content_files(content: SubmissionContent | None) -> dict[str, Path]:
    if isinstance(content, Path):
        return list_upload_files("archive", content, [])
    return dict(content or {})
