import zipfile
from dataclasses import replace

import pytest

import tournament
from tournament.core.case import Input, Status, SuiteFile
from tournament.kinds.pvcheck.kind import Pvcheck

KIND = Pvcheck()


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)


def read_cases(path):
    return KIND.read(SuiteFile(path.name, path))


@pytest.mark.parametrize(
    ("test_text", "expected_names"),
    [
        ("[.ARGS]\ndata.txt", ["data.txt"]),
        ("[.ARGS]\n./more/b.csv\n--in=plain", ["more/b.csv", "plain"]),
        ("[.INPUT]\nplain\nload data.txt now", ["data.txt", "plain"]),
        ("[.INPUT]\nplain words\nprogram", []),
        ("[.ARGS]\na.test\n.secret\nmissing.txt\nmore\n.\n{folder}/data.txt", []),
    ],
)
def test_a_case_includes_the_files_that_its_test_references(tmp_path, test_text, expected_names):
    files = {"data.txt": b"1\r\n", "more/b.csv": b"2", "plain": b"", ".secret": b"3"}
    write_files(tmp_path, files | {"program": b"\x7fELF"})
    write_files(tmp_path, {"a.test": test_text.format(folder=tmp_path) + "\n[A]\n1\n"})
    [case] = read_cases(tmp_path / "a.test")
    assert case.input.files == tuple((name, files[name]) for name in expected_names)
    assert case.identity == Input(case.input.stdin, case.input.args).identity()


def test_a_file_above_the_suite_is_refused_with_the_reason(tmp_path):
    write_files(tmp_path, {"data.txt": "1", "tests/a.test": "[.ARGS]\n../data.txt\n[A]\n"})
    [case] = read_cases(tmp_path / "tests/a.test")
    assert (case.status, case.input.files) == (Status.MALFORMED, ())
    assert case.reason.startswith("../data.txt: a data file must lie in")


def test_published_tests_keep_their_own_data(tmp_path):
    test = "[.ARGS]\ndata.txt\n.FILE\n[.FILE]\nx\n[A]\n1\n"
    write_files(
        tmp_path, {"p/a.test": test, "p/data.txt": "1", "q/a.test": test, "q/data.txt": "2"}
    )
    cases = [*read_cases(tmp_path / "p/a.test"), *read_cases(tmp_path / "q/a.test")]
    answered = [replace(case, expected=case.claimed) for case in cases]
    write_files(tmp_path / "out", KIND.publish("s", answered, True))
    reloaded_cases = [
        case for path in sorted(tmp_path.glob("out/**/*.test")) for case in read_cases(path)
    ]
    assert [case.input for case in reloaded_cases] == [case.input for case in cases]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("directory", "name"), [("suites", "words.txt"), ("suites/instructor", "data/words.txt")]
)
def test_a_tournament_gives_programs_the_file_and_publishes_it(tmp_path, directory, name):
    files = {
        "tournament.toml": 'kind = "pvcheck"\n',
        f"{directory}/instructor.test": f"[.ARGS]\n{name}\n[FIRST]\nhorn\n",
        f"{directory}/{name}": "horn\nfarm\n",
        "implementations/first/run-stdin-test": '#!/bin/sh\necho [FIRST]; head -n1 "$1"\n',
        "implementations/last/run-stdin-test": '#!/bin/sh\necho [FIRST]; tail -n1 "$1"\n',
    }
    write_files(tmp_path / "class", files)
    results = tournament.run(tmp_path / "class", out=tmp_path / "out")
    passed = (results.verdicts == "pass").sum(axis=1)
    assert (passed["first"], passed["last"]) == (1, 0)
    [download] = (tmp_path / "out/site").rglob("all.zip")
    assert zipfile.ZipFile(download).read(f"instructor/{name}") == b"horn\nfarm\n"
