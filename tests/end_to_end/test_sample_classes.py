"""Tests of the sample classes that `tournament init` writes, in every submission format."""

import shutil

import pytest

from tests.classroom import read_failures, read_points, run_cli
from tests.course.packing import FORMATS, VARIATIONS, pack_class

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("cc"), reason="the samples need a C compiler"),
]


@pytest.fixture(scope="module")
def sample_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("sample")
    run_cli("init", "demo", cwd=directory)
    run_cli("run", "demo", cwd=directory)
    return directory


def test_only_the_faulty_entrants_fail(sample_directory):
    entrants = {path.name for path in (sample_directory / "demo/implementations").iterdir()}
    assert set(read_failures(sample_directory / "results")) == entrants - {
        "instructor",
        "written-in-c",
    }
    assert "written-in-c" in (sample_directory / "results/site/index.html").read_text()
    assert "already exists" in run_cli("init", "demo", cwd=sample_directory, status=2)
    assert "no-gap-check.in" in run_cli("run", "demo", "--dry-run", cwd=sample_directory)


@pytest.mark.parametrize("form", FORMATS)
def test_every_submission_format_with_every_irregularity_gives_the_same_points(
    sample_directory, tmp_path, form
):
    (tmp_path / "packed").mkdir()
    packed = pack_class(sample_directory / "demo", tmp_path / "packed", form, VARIATIONS)
    run_cli("run", packed.path, "--out", tmp_path / "out")
    baseline_points = read_points(sample_directory / "results")
    assert read_points(tmp_path / "out") == {
        packed.names[name]: baseline_points[name] for name in baseline_points
    }


@pytest.mark.parametrize("kind", ["pairs", "pvcheck"])
def test_the_careful_entrant_wins_the_other_samples(tmp_path, kind):
    run_cli("init", "demo", "--kind", kind, cwd=tmp_path)
    run_cli("run", "demo", cwd=tmp_path)
    assert next(iter(read_points(tmp_path / "results"))) == "careful"
    assert "careful" not in read_failures(tmp_path / "results")
