"""all-rounds.zip: every case that any round published, once each."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from tournament.core.case import Case, Status
from tournament.core.filenames import make_readable_filenames, make_url_slug
from tournament.core.kind import Kind
from tournament.grading.results import Results
from tournament.grading.vetting.case_digests import hash_case_input
from tournament.grading.vetting.rulings import apply_rulings
from tournament.rounds.loading import extract_published_files, read_published_cases
from tournament.rounds.stored import CaseDigests

CASE_BANK_FILENAME = "all-rounds.zip"

type _BankFile = tuple[str, str, bytes]  # round name, relative path, content


@dataclass(frozen=True)
class PublishedPages:
    """The pages of one round, whose downloads have the cases that it published."""

    round_name: str
    directory: Path
    suites: Mapping[str, Sequence[CaseDigests]]  # by the author's real name
    withdrawn_digests: Collection[str] = ()  # input digests of cases that are now hidden


def build_case_bank(
    published_pages: Sequence[PublishedPages], results: Results, public_names: Mapping[str, str]
) -> dict[str, bytes]:
    """Return the archive's files, with a directory for each of `published_pages`."""
    # A kind that discovers cases by running them cannot read them back from a download.
    if type(results.kind).discover_cases is Kind.discover_cases:
        files = _iter_case_files(published_pages, results)
    else:
        files = _iter_suite_files(published_pages, results, public_names)
    directory_names = make_readable_filenames({pages.round_name for pages in published_pages})
    return {f"{directory_names[round_name]}/{path}": content for round_name, path, content in files}


def _iter_case_files(
    published_pages: Sequence[PublishedPages], results: Results
) -> Iterator[_BankFile]:
    """Yield each case from the last of `published_pages` that has it, for the latest answer."""
    kind = results.kind
    # A ruling's id may not match a published case, to which a final newline was added.
    current_cases = chain(*results.suites.values())
    struck_inputs = {c.input.identity() for c in current_cases if c.status is Status.STRUCK}
    bank: dict[str, tuple[str, Case]] = {}  # (round name, case) by identity
    for pages in published_pages:
        for case in _read_valid_cases(pages, results):
            if case.input.identity() not in struck_inputs:
                bank[case.identity] = pages.round_name, case
    suites = defaultdict(list)
    for round_name, case in bank.values():
        suites[round_name, case.suite].append(case)
    for (round_name, author), cases in suites.items():
        for path, content in kind.publish(author, cases, True).items():
            yield round_name, path, content


def _iter_suite_files(
    published_pages: Sequence[PublishedPages], results: Results, public_names: Mapping[str, str]
) -> Iterator[_BankFile]:
    """Yield each whole suite with no hidden or struck case, unless later rounds have its cases."""
    struck_by_slug = {
        make_url_slug(name): _find_struck_digests(cases, results.kind)
        for author, cases in results.suites.items()
        for name in (author, public_names.get(author, author))
    }
    later_digests: set[str] = set()
    for pages in reversed(published_pages):
        digests_by_slug = {
            make_url_slug(name): {entry.input_digest for entry in entries if entry.is_published}
            for author, entries in pages.suites.items()
            for name in (author, public_names.get(author, author))
        }
        included_digests = set[str]()
        with extract_published_files(pages.directory) as files:
            for path, file in files.items():
                # The author is unknown if that round had aliases and this run has none.
                digests = digests_by_slug.get(slug := path.partition("/")[0])
                if digests is None:
                    is_included = not pages.withdrawn_digests
                else:
                    excluded = {*pages.withdrawn_digests, *struck_by_slug.get(slug, ())}
                    is_included = digests.isdisjoint(excluded) and not digests <= later_digests
                if is_included:
                    included_digests |= digests or set()
                    yield pages.round_name, path, file.read_bytes()
        later_digests |= included_digests


def _find_struck_digests(cases: Sequence[Case], kind: Kind) -> set[str]:
    """Return the input digests of the struck `cases`, except those that a scored one shares."""
    digests = {hash_case_input(case, kind) for case in cases if case.status is Status.STRUCK}
    return digests and digests - {hash_case_input(case, kind) for case in cases if case.counts}


def _read_valid_cases(pages: PublishedPages, results: Results) -> Iterator[Case]:
    """Yield the cases of `pages` with the current rulings applied, except struck or hidden ones."""
    cases = [
        replace(case, number=number)
        for number, case in enumerate(read_published_cases(pages.directory, results.kind))
        if not pages.withdrawn_digests
        or hash_case_input(case, results.kind) not in pages.withdrawn_digests
    ]
    ruled_cases = apply_rulings({"": cases}, results.settings.rulings, results.kind)
    updated_cases = {case.number: case for case in chain(cases, ruled_cases)}
    return (case for case in updated_cases.values() if case.counts)
