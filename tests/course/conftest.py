import tempfile
from pathlib import Path

import pytest

from tests.course.packing import write_files
from tournament.course.intake.entrants import read_class
from tournament.course.settings import Settings
from tournament.kinds.scrabble.kind import Scrabble


@pytest.fixture
def class_directory(tmp_path):
    (tmp_path / "class").mkdir()
    return tmp_path / "class"


@pytest.fixture
def read_entrants(tmp_path, class_directory):
    """Return a function that writes `files` to the class and returns (entrants, warnings)."""

    def read_entrants(
        files=None, *, path=None, kind=Scrabble, naming=None, ignored_paths=(), **settings
    ):
        write_files(class_directory, files or {})
        scratch_directory = Path(tempfile.mkdtemp(dir=tmp_path))
        settings = Settings(kind=kind.name, **settings).apply_kind_defaults(kind)
        submissions = read_class(
            path or class_directory,
            settings,
            naming or kind.naming,
            scratch_directory,
            ignored_paths,
        )
        return {entrant.name: entrant for entrant in submissions.entrants}, "\n".join(
            submissions.warnings
        )

    return read_entrants


@pytest.fixture
def read_student(read_entrants):
    def read_student(files, **settings):
        student_files = {f"s/{name}": text for name, text in files.items()}
        return read_entrants(student_files | {"other/t.in": "", "other/t.test": ""}, **settings)[0][
            "s"
        ]

    return read_student
