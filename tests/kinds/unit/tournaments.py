"""Run a class of unit tests, and look up its results by test name."""

import re
import zipfile

import pytest

import tournament
from tests.classroom import write_files
from tournament.kinds.unit.junit_kind import SYSTEM_JAR_DIRECTORY

JUNIT_JAR = SYSTEM_JAR_DIRECTORY / "junit-platform-console-standalone.jar"
needs_junit = pytest.mark.skipif(not JUNIT_JAR.exists(), reason="needs junit4 and junit5")


def get_test_name(case):
    """Return the name of the function or method, with its parameters."""
    return re.sub(r"^\S*(::|\.)(?=\w+($|[ \[]))", "", case.title)


class FinishedTournament:
    def __init__(self, directory, files):
        self.class_directory, self.output_directory = directory / "class", directory / "out"
        write_files(self.class_directory, files)
        self.results = tournament.run(self.class_directory, out=self.output_directory)

    def get_failures(self, program, author=None):
        """Return {test name: verdict} for the tests that `program` does not pass."""
        verdicts = zip(self.results.cases, self.results.verdicts.loc[program], strict=True)
        return {
            get_test_name(case): verdict
            for case, verdict in verdicts
            if verdict != "pass" and author in (None, case.suite)
        }

    def get_case(self, author, name):
        (case,) = (case for case in self.results.suites[author] if get_test_name(case) == name)
        return case

    def read_feedback(self, name):
        return (self.output_directory / f"feedback/{name}.txt").read_text()

    def find_student_files(self, text):
        """Return the files for students, or the archives of them, that contain `text`."""
        paths = []
        for path in self.output_directory.glob("*/**/*"):
            relative_path = path.relative_to(self.output_directory)
            if path.is_file() and relative_path.parts[0] in ("site", "feedback"):
                contents = [path.read_bytes()]
                if path.suffix == ".zip":
                    with zipfile.ZipFile(path) as archive:
                        contents = list(map(archive.read, archive.namelist()))
                paths += [str(relative_path)] * any(text.encode() in data for data in contents)
        return paths

    def unpack_download(self, author, program):
        """Unpack the suite of `author` in the directory of `program`, and return its directory."""
        with zipfile.ZipFile(self.output_directory / f"site/suites/{author}.zip") as archive:
            archive.extractall(self.class_directory / program)
        return self.class_directory / program / author
