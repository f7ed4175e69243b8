"""Run each example configuration in docs/how-to/ verbatim."""

import shutil
import zipfile

import pytest

import tournament
from benchmarks.dask_cluster import start_cluster
from tests.classroom import read_result_csv_files, write_files
from tests.end_to_end import documented_examples
from tests.end_to_end.documented_examples import get_failed_verdicts
from tournament.cli.testing import run_tests

pytestmark = pytest.mark.slow

needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")


def read_feedback(output_directory, name):
    return "".join(path.read_text() for path in output_directory.glob(f"feedback/{name}.txt"))


def test_a_json_test_fest(tmp_path):
    output_directory = tmp_path / "out"
    results = tournament.run(
        documented_examples.write_json_class(tmp_path / "class"), out=output_directory
    )
    assert get_failed_verdicts(results) == {
        "instructor": {},
        "ta": {},
        "indents": {},
        "prints-one": {"indents/1": "wrong"},
    }
    assert [case.reason for case in results.suites["indents"]] == ["", "the references disagree"]
    assert [case.reason for case in results.suites["prints-one"]] == [
        "",
        "2-out.json: not JSON at line 2, column 12: expecting value",
    ]
    assert "at $.sorted of value 2: expected true, got 1" in read_feedback(
        output_directory, "prints-one"
    )


@needs_gcc
def test_a_compiler_course(tmp_path):
    results = tournament.run(
        documented_examples.write_compiler_class(tmp_path / "class"), out=tmp_path / "out"
    )
    assert [case.expected for case in results.cases] == ["42", "7\n2"]
    assert get_failed_verdicts(results) == {
        "instructor": {},
        "adds-for-minus": {"prints-the-checks/minus": "wrong"},
        "prints-the-checks": {"instructor/product": "wrong", "prints-the-checks/minus": "wrong"},
    }


def test_a_kattis_problem(tmp_path):
    output_directory = tmp_path / "out"
    results = tournament.run(
        documented_examples.write_kattis_class(tmp_path / "class"), out=output_directory
    )
    wrong = {f"instructor/{title}": "wrong" for title in ("twelve", "square", "seven")}
    assert get_failed_verdicts(results) == {
        "smallest": {},
        "smallest-too": {},
        "largest": {},
        "from-one": wrong,
    }
    assert results.standings.loc["largest", "grade"] == 1 + 3 + 3
    feedback_text = read_feedback(output_directory, "from-one")
    assert "1 times 12 will not do" in feedback_text
    assert "1 times 49" not in feedback_text and "jury" not in feedback_text


@needs_gcc
def test_a_c_lab(tmp_path):
    output_directory = tmp_path / "out"
    results = tournament.run(
        documented_examples.write_c_lab_class(tmp_path / "class"), out=output_directory
    )
    assert [case.expected for case in results.cases] == ["0\n", "4000000004\n", "21\n"]
    assert get_failed_verdicts(results) == {
        "instructor": {},
        "leaks": {"instructor/small": "memory error", "instructor/large": "memory error"},
        "overflows": {"instructor/large": "memory error"},
    }
    assert "detected memory leaks" in read_feedback(output_directory, "leaks")
    assert "driver.c:7" in read_feedback(output_directory, "leaks")
    assert "signed integer overflow" in read_feedback(output_directory, "overflows")


def test_a_program_that_reads_and_writes_files(tmp_path, capsys, monkeypatch):
    output_directory, class_directory = (
        tmp_path / "out",
        documented_examples.write_file_io_class(tmp_path / "class"),
    )
    assert get_failed_verdicts(tournament.run(class_directory, out=output_directory)) == {
        "instructor": {},
        "seven-places": {},
        "two-places": {"instructor/mean": "wrong", "seven-places/missing": "wrong"},
        "writes-nothing": {"instructor/mean": "wrong"},
    }
    assert "expected exit status 2, got exit status 1" in read_feedback(
        output_directory, "two-places"
    )
    assert "got '2.33': the error is 0.00333" in read_feedback(output_directory, "two-places")
    assert "it did not write the file 'report.txt'" in read_feedback(
        output_directory, "writes-nothing"
    )

    zipfile.ZipFile(next(output_directory.glob("site/**/all.zip"))).extractall(tmp_path / "all")
    for name, pass_count in {"seven-places": 2, "two-places": 0, "writes-nothing": 1}.items():
        monkeypatch.chdir(
            write_files(class_directory / name, {"run": '#!/bin/sh\npython3 report.py "$@"'})
        )
        (class_directory / name / "run").chmod(0o755)
        run_tests(["run", str(tmp_path / "all"), "--tolerance", "1e-6"])
        assert capsys.readouterr().out.endswith(f"{pass_count} of 2 passed\n")
    assert (class_directory / "seven-places/marks.txt").read_text() == "0\n"


@needs_gcc
def test_a_cluster_gives_the_same_tables(tmp_path):
    class_writers = (
        documented_examples.write_json_class,
        documented_examples.write_compiler_class,
        documented_examples.write_kattis_class,
    )
    with start_cluster(tmp_path / "dask") as (address, _):
        for write_class in (
            *class_writers,
            documented_examples.write_c_lab_class,
            documented_examples.write_file_io_class,
        ):
            base_directory = tmp_path / write_class.__name__
            class_directory = write_class(base_directory / "class")
            tournament.run(class_directory, out=base_directory / "local")
            assert tournament.run(
                class_directory, out=base_directory / "cluster", scheduler=address
            ).complete
            assert read_result_csv_files(base_directory / "cluster") == read_result_csv_files(
                base_directory / "local"
            )
