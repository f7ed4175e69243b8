"""Downloads of every suite with its expected outputs. Each case's title names its author."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tournament.core.case import Case
from tournament.core.filenames import make_url_slug
from tournament.core.kind import Kind
from tournament.grading.vetting.case_digests import hash_case_input
from tournament.grading.vetting.watermarks import format_watermarked_title
from tournament.report.privacy.public import PublicResults
from tournament.report.site.archive import write_zip

COMBINED_STEM = "all"


def write_downloads(
    directory: Path, public_results: PublicResults
) -> tuple[list[str], dict[str, list[str]]]:
    """Write the downloads, and return the combined files' names and each suite's file names."""
    directory.mkdir()

    def serialize_suite(name: str, cases: Sequence[Case]) -> dict[str, bytes]:
        publishable_cases = [case for case in cases if case.expected is not None]
        return (
            public_results.kind.publish(name, publishable_cases, True) if publishable_cases else {}
        )

    # An anonymous site's cases have no title but the mark, and that holds an alias.
    marked_cases = [_add_author_mark(case, public_results.kind) for case in public_results.cases]

    filenames_by_suite = {}
    all_files: dict[str, bytes] = {}
    for suite in public_results.suites:
        name = make_url_slug(suite.name)
        if files := serialize_suite(
            name, marked_cases[suite.case_range.start : suite.case_range.stop]
        ):
            filenames_by_suite[suite.name] = (
                _write_files(directory, files)
                if _is_flat(files)
                else [_write_archive(directory, name, files)]
            )
            all_files |= files
    if not all_files:
        return [], {}
    combined_files = serialize_suite(COMBINED_STEM, marked_cases)
    combined_filenames = _write_files(directory, combined_files) if _is_flat(combined_files) else []
    return [
        _write_archive(directory, COMBINED_STEM, all_files),
        *combined_filenames,
    ], filenames_by_suite


def _add_author_mark(case: Case, kind: Kind) -> Case:
    """Return `case` with a mark in its title that identifies its author and input."""
    author = make_url_slug(case.suite).replace("_", "-")  # kinds keep letters, digits and hyphens
    return replace(case, title=format_watermarked_title(case, author, hash_case_input(case, kind)))


def _is_flat(files: Mapping[str, bytes]) -> bool:
    return not any("/" in name for name in files)


def _write_files(directory: Path, files: Mapping[str, bytes]) -> list[str]:
    for name, data in files.items():
        (directory / name).write_bytes(data)
    return list(files)


def _write_archive(directory: Path, name: str, files: Mapping[str, bytes]) -> str:
    write_zip(directory / f"{name}.zip", files)
    return f"{name}.zip"
