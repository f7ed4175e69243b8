"""Detect students' cases that copy a staff case, or a case that a classmate published first."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from tournament.core.case import Case, Status
from tournament.core.kind import Kind
from tournament.grading.vetting.case_digests import hash_case_answer, hash_case_input
from tournament.grading.vetting.suites import exclude_case
from tournament.grading.vetting.watermarks import find_watermark


@dataclass(frozen=True)
class PublicationHistory:
    """The cases of earlier rounds. Inputs and answers are identified by their digests."""

    # Input digest -> answer digest -> the name of the round that first published the case.
    published: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # Input digest -> the current entrants who submitted it before they could have seen it.
    owners: Mapping[str, Collection[str]] = field(default_factory=dict)
    # Entrant name -> their alias, and their names in other rounds.
    other_names: Mapping[str, Collection[str]] = field(default_factory=dict)
    trusts_watermarks: bool = False  # `check` may not know which name is the student's


EMPTY_HISTORY = PublicationHistory()


def reject_copies(
    cases: Sequence[Case], staff: Container[str], kind: Kind, history: PublicationHistory
) -> Iterator[Case]:
    """Yield, marked as copied, the cases with the input and answer of another author's case."""
    digests = [hash_case_input(case, kind) for case in cases]
    staff_answers = defaultdict(set)
    for case, digest in zip(cases, digests, strict=True):
        # Reporting a copy of a hidden case would reveal the hidden case to the author.
        if case.suite in staff and not case.hidden:
            staff_answers[digest].add(hash_case_answer(case))
    for case, digest in zip(cases, digests, strict=True):
        if case.suite in staff or case.suite in history.owners.get(digest, ()):
            continue
        watermark = None if history.trusts_watermarks else find_watermark(case, digest)
        answer = hash_case_answer(case)
        if case.expected is None:  # only in `check`; a reference would give the known answer
            answer = min(staff_answers.get(digest) or history.published.get(digest) or [answer])
        if answer in staff_answers.get(digest, ()):
            yield exclude_case(case, Status.COPIED, "it copies one of the staff's cases")
        elif round_name := history.published.get(digest, {}).get(answer):
            reason = f'somebody else handed it in first, and round "{round_name}" published it'
            yield exclude_case(case, Status.COPIED, reason)
        elif watermark and not watermark.matches_any_author(
            [case.suite, *history.other_names.get(case.suite, ())]
        ):
            source = f"case {watermark.number} of {watermark.author}, from the site's downloads"
            reason = f"it is {source}, and scores only for them"
            yield exclude_case(case, Status.COPIED, reason)


def select_original_cases(
    cases: Sequence[Case], staff: Container[str], kind: Kind, history: PublicationHistory
) -> Iterator[Case]:
    """Yield students' cases that `reject_equivalent_copies` cannot reject, for any verdicts."""
    visible_staff_digests = {
        hash_case_input(c, kind) for c in cases if c.suite in staff and not c.hidden
    }
    for case in cases:
        if case.suite not in staff:
            digest = hash_case_input(case, kind)
            is_known = digest in visible_staff_digests or digest in history.published
            if not is_known or case.suite in history.owners.get(digest, ()):
                yield case


def reject_equivalent_copies(
    cases: Sequence[Case],
    failure_patterns: Sequence[bytes],
    staff: Container[str],
    kind: Kind,
    history: PublicationHistory,
) -> Iterator[Case]:
    """Yield, marked as copied, cases with the input and failure pattern of another author's."""
    originals: dict[tuple[str, bytes], str] = {}  # (digest, pattern) -> description of the original
    candidates = []
    for case, pattern in zip(cases, failure_patterns, strict=True):
        digest = hash_case_input(case, kind)
        if case.suite in staff:
            if not case.hidden:
                originals[digest, pattern] = "one of the staff's cases"
        elif case.suite not in history.owners.get(digest, ()):
            candidates.append((case, (digest, pattern)))
        elif digest in history.published:
            originals.setdefault((digest, pattern), "a case that an earlier round published")
    for case, key in candidates:
        if original := originals.get(key):
            reason = f"it has the input of {original}, and the same programs fail both"
            yield exclude_case(case, Status.COPIED, reason)
