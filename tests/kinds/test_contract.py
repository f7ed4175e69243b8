"""The contract that every kind must satisfy, tested on its sample class."""

import random
import shutil
from dataclasses import replace

import pytest

from tests.classroom import write_files
from tournament.core.case import Status
from tournament.core.kind import AnswerSource
from tournament.core.observation import Observation, TerminationReason
from tournament.core.verdict import Verdict
from tournament.course.course import load_course
from tournament.course.intake.entrants import read_class, read_submission
from tournament.course.kinds import find_kind, list_kind_names
from tournament.engine.delivery import get_delivery_strategy
from tournament.grading.judging.judge import judge_observation

UNIT_TEST_KINDS = ("pytest", "junit")  # their cases are discovered, not read: see unit/


class SampleClass:
    def __init__(self, name, directory):
        for part, source in find_kind(name).sample_class().items():
            shutil.copytree(source, directory / "class" / part, dirs_exist_ok=True)
        self.directory, self.course = directory, load_course(directory / "class")
        self.kind, self.settings = self.course.kind, self.course.settings
        (directory / "scratch").mkdir()
        submissions = read_class(
            directory / "class",
            self.settings,
            self.kind.naming,
            directory / "scratch",
            self.course.get_configured_paths(),
        )
        self.files = [file for entrant in submissions.entrants for file in entrant.suite_files]
        self.cases = self.read_answered_cases(self.files)

    def read_answered_cases(self, files):
        vetted = (self.kind.vet(case) for file in files for case in self.kind.read(file))
        cases = [case for case in vetted if case.counts]
        if self.kind.answer_source is AnswerSource.REFEREE:
            return cases
        return [replace(case, expected=case.claimed) for case in cases if case.claimed is not None]


@pytest.fixture(params=[*(n for n in list_kind_names() if n not in UNIT_TEST_KINDS), "sums"])
def sample(request, plugin, tmp_path):
    sample_class = SampleClass(request.param, tmp_path)
    assert sample_class.kind.name == request.param and len(sample_class.cases) > 5
    return sample_class


def test_a_case_has_an_identity_and_an_answer_that_passes(sample):
    for case in sample.cases:
        assert case.identity
        assert judge_observation(sample.kind, case, Observation(case.expected)) is Verdict.PASS
        assert judge_observation(sample.kind, case, Observation("no such answer")) is Verdict.WRONG
        assert sample.kind.accepts(sample.kind.answer(case, case.expected), case.expected)
        if get_delivery_strategy(sample.kind).has_one_line_answers:
            assert "\n" not in case.expected and not (case.input.args or case.input.files)


@pytest.mark.parametrize(
    "termination",
    [TerminationReason.NOT_STARTED, TerminationReason.MEMORY, TerminationReason.OUTPUT],
)
def test_a_correct_answer_fails_with_these_termination_reasons(sample, termination):
    case = sample.cases[0]
    assert (
        judge_observation(sample.kind, case, Observation(case.expected, termination))
        > Verdict.WRONG
    )


def test_published_cases_read_back_the_same(sample):
    cases = [replace(case, suite="author", number=n) for n, case in enumerate(sample.cases, 1)]
    directory = write_files(
        sample.directory / "published", sample.kind.publish("author", cases, True)
    )
    entrant = read_submission(
        directory, sample.settings, sample.kind.naming, sample.directory / "scratch"
    )
    reloaded_cases = sample.read_answered_cases(entrant.suite_files)
    assert [case.expected for case in reloaded_cases] == [case.expected for case in cases]
    assert [case.input.stdin for case in reloaded_cases] == [case.input.stdin for case in cases]


def test_a_damaged_file_never_raises(sample):
    file, rng = sample.files[0], random.Random(1)
    original_content = file.path.read_bytes()
    for content in (
        b"",
        b"\0\xff" * 50,
        original_content[: len(original_content) // 2],
        rng.randbytes(300),
    ):
        file.path.write_bytes(content)
        for case in sample.kind.read(file):
            assert case.reason if case.status is Status.MALFORMED else case.identity
