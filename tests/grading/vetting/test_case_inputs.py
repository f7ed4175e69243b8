"""A case's files reach the program, and its answer fits within the output limit."""

import pytest

import tournament
from tests.classroom import write_files
from tests.end_to_end.documented_examples import get_failed_verdicts
from tournament.core.case import Case, Input

SETTINGS = 'kind = "pairs"\nrun = "sh main.sh"\nreference = "instructor"\n'


@pytest.mark.slow
def test_only_a_file_that_the_reference_reads_replaces_a_submitted_one(tmp_path):
    files = {
        "tournament.toml": SETTINGS,
        "implementations/instructor/main.sh": 'sort "$1"',
        "implementations/stale-right/main.sh": 'sort < "$1"',
        "implementations/stale-right/list.txt": "stale\n",
        "implementations/stale-wrong/main.sh": 'cat "$1"',
        "implementations/stale-wrong/list.txt": "stale\n",
        "implementations/needs-data/main.sh": 'sort $(cat flags.txt) "$1"',
        "implementations/needs-data/flags.txt": "-s\n",
        "suites/author/honest.files/list.txt": "b\na\n",
        "suites/author/tampers.files/list.txt": "c\nd\n",
        "suites/author/tampers.files/flags.txt": "-r\n",
    }
    for title in ("honest", "tampers"):
        files |= {f"suites/author/{title}.in": "", f"suites/author/{title}.args": "list.txt"}
    results = tournament.run(write_files(tmp_path / "class", files), out=tmp_path / "out")
    assert {name: failed for name, failed in get_failed_verdicts(results).items() if failed} == {
        "stale-wrong": {"author/honest": "wrong"}
    }
    assert results.standings.loc["stale-right", "passed"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("has_reference", [True, False])
def test_the_output_limit_is_never_below_the_expected_output(tmp_path, has_reference):
    settings = SETTINGS if has_reference else SETTINGS.partition("reference")[0]
    answer = "".join(f"{number}\n" for number in range(1, 2001))
    files = {
        "tournament.toml": f"{settings}[limits]\noutput_kb = 1\n",
        "implementations/instructor/main.sh": "eval seq 2000 $(cat)",
        "implementations/pads/main.sh": "eval seq -f %5g 2000 $(cat)",
        "implementations/floods/main.sh": "eval seq 20000 $(cat)",
        "suites/instructor/printed.in": "",
        "suites/instructor/printed.out": answer,
        "suites/instructor/written.in": "> list.txt",
        "suites/instructor/written.outputs/list.txt": answer,
    }
    results = tournament.run(write_files(tmp_path / "class", files), out=tmp_path / "out")
    assert results.standings["staff_passed"].drop("instructor").to_dict() == {
        "pads": 2,
        "floods": 0,
    }
    assert results.verdicts.loc["floods"].tolist() == ["bad output", "wrong"]


@pytest.mark.slow
def test_the_output_limit_is_never_below_a_ruled_answer(tmp_path):
    files = {
        "implementations/instructor/main.sh": "echo x",
        "implementations/long/main.sh": "printf 'x%.0s' $(seq 3000)",
        "suites/author/1.in": "1\n",
    }
    ruling = f'{Case("", 0, identity=Input(b"1\n").identity()).id} = {{ answer = "{"x" * 3000}" }}'
    files["tournament.toml"] = f"{SETTINGS}[limits]\noutput_kb = 1\n[rulings]\n{ruling}\n"
    results = tournament.run(write_files(tmp_path / "class", files), out=tmp_path / "out")
    assert results.verdicts.loc["long"].tolist() == ["pass"]
