"""Convert a generated input to a case, exactly as if it had been submitted in a test file."""

import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from tournament.core.case import Case, Input
from tournament.course.course import Course
from tournament.course.intake.suites import find_suite_files


class CaseFactory:
    """Publishes each input and reads it back, which any kind can do.

    The case therefore has the kind's own identity and syntax checks, and equals the case that the
    instructor gets by copying the published file into a suite.
    """

    def __init__(self, course: Course, class_cases: Iterable[Case]) -> None:
        self._kind = course.kind
        self._ruled_ids = course.settings.rulings.keys()
        self._hidden_inputs = {case.input.identity() for case in class_cases if case.hidden}

    def build_case(self, template: Case, case_input: Input) -> Case | None:
        """Return the case of `case_input`, with the author and visibility of `template`.

        Return None if the kind rejects it, if it has a ruling, or if it is a hidden case.
        """
        draft = replace(template, input=case_input, title="", expected=template.expected or "")
        with tempfile.TemporaryDirectory(prefix="tournament-") as directory:
            paths = write_files(Path(directory), self._kind.publish("case", [draft], titles=False))
            files = find_suite_files(paths, self._kind.naming, [])
            cases = [case for file in files for case in self._kind.read(file)]
        if len(cases) != 1 or not cases[0].counts:
            return None
        # The published answer is that of `template`, so it must not become the author's claim.
        case = replace(cases[0], claimed=None, claimed_files=(), expected_files=(), doubt="")
        case = self._kind.vet(replace(case, suite=template.suite, hidden=template.hidden))
        is_excluded = case.id in self._ruled_ids or case.input.identity() in self._hidden_inputs
        return case if case.counts and not (case.undecided or is_excluded) else None


def write_files(directory: Path, contents: Mapping[str, bytes]) -> dict[str, Path]:
    """Write `contents` below `directory`, and return each file's path by its relative name."""
    paths = {name: directory / name for name in contents}
    for name, path in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents[name])
    return paths
