"""Regression cases across a change of milestone, and in a class with unit tests."""

import zipfile

import pytest

import tournament
from tests.classroom import write_files

CORRECT_PROGRAM = "read n; echo $((n * 2))\n"
PROGRAM_FAILING_ON_3 = "read n; [ $n = 3 ] && n=0; echo $((n * 2))\n"


@pytest.mark.slow
def test_the_previous_program_runs_with_its_own_directory_and_command(tmp_path):
    def run_round(milestone, programs):
        files = {
            "tournament.toml": f'kind = "pairs"\nreference = "instructor"\nfolder = "{milestone}"\n'
            f'run = "sh src/{milestone}.sh"\n[scoring]\nregression_weight = 10\n'
        }
        for name, program in (programs | {"instructor": CORRECT_PROGRAM}).items():
            files[f"{name}/{milestone}/src/{milestone}.sh"] = program
        if milestone == "hw2":
            files |= {f"{name}/hw2/{n}.in": f"{n}\n" for name in programs for n in (3, 4)}
        class_directory = write_files(tmp_path / milestone, files)
        return tournament.run(class_directory, out=tmp_path / "out", round=milestone, jobs=1)

    run_round("hw1", dict.fromkeys(["fixes", "still-fails"], PROGRAM_FAILING_ON_3))
    programs = {
        "fixes": CORRECT_PROGRAM,
        "still-fails": PROGRAM_FAILING_ON_3,
        "new": CORRECT_PROGRAM,
    }
    standings = run_round("hw2", programs).standings.loc[list(programs)]
    assert standings["regression_cases"].tolist() == [1, 0, 0]
    assert (standings["grade"] - standings["total"]).tolist() == [10, 0, 0]


@pytest.mark.slow
def test_unit_tests_have_regression_cases_and_a_case_bank(tmp_path):
    def run_round(name, body, inputs_by_author, rulings=""):
        files = {
            "tournament.toml": f'kind = "pytest"\nreference = "instructor"\n[rulings]\n{rulings}',
            "instructor/double.py": "def double(n): return 2 * n\n",
            "fixes/double.py": f"def double(n): return {body}\n",
        }
        for author, inputs in inputs_by_author.items():
            tests = (f"def test_{n}(): assert double({n}) == {2 * n}\n" for n in inputs)
            files[f"{author}/test_double.py"] = "from double import double\n" + "".join(tests)
        class_directory = write_files(tmp_path / "class", files)
        return tournament.run(class_directory, out=tmp_path / "out", round=name, jobs=1)

    def count_published_tests():
        with zipfile.ZipFile(tmp_path / "out/site/suites/all-rounds.zip") as archive:
            text = "".join(archive.read(name).decode() for name in archive.namelist())
        return [text.count(f"def test_{n}(") for n in (1, 2, 3, 4)]

    run_round("one", "n * n", {"instructor": [1], "fixes": [2]})
    results = run_round("two", "n + n", {"instructor": [4], "fixes": [2, 3]})
    assert results.standings.at["fixes", "regression_cases"] == 1
    assert count_published_tests() == [1, 1, 1, 1]
    ruling = f'{results.suites["fixes"][0].id} = "strike"'
    run_round("two", "n + n", {"instructor": [4], "fixes": [2, 3]}, ruling)
    assert count_published_tests() == [1, 0, 1, 1]
