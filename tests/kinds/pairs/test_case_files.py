"""Discovery of the files that make up a case."""

from dataclasses import replace

import pytest

from tests.classroom import write_files
from tournament.core.case import Input, Status
from tournament.core.errors import UsageError
from tournament.course.course import load_course
from tournament.course.intake.suites import find_suite_files, resolve_suite_file
from tournament.kinds.pairs.kind import Pairs, PairsSettings


@pytest.fixture
def read_cases(tmp_path_factory):
    """As with uploads, the files have other names on disk."""

    def read_cases(files, problems=None, **settings):
        kind, directory = Pairs(PairsSettings(**settings)), tmp_path_factory.mktemp("upload")
        write_files(
            directory, {str(number): content for number, content in enumerate(files.values())}
        )
        paths = {name: directory / str(number) for number, name in enumerate(files)}
        suite = find_suite_files(paths, kind.naming, [] if problems is None else problems)
        return [case for file in suite for case in kind.read(file)]

    return read_cases


@pytest.mark.parametrize(
    ("inputs", "answers", "input_name", "answer_name"),
    [
        (None, None, "data/1.in", "data/1.ans"),
        ("*-in.json", "*-out.json", "hw/3-in.json", "hw/3-OUT.json"),
        ("input/*.txt", "output/*.txt", "tests/input/a/x.txt", "tests/output/a/x.txt"),
        ("input*.txt", "output*.txt", "input07.txt", "output07.txt"),
        ("*/input", "*/expected", "tests/big/input", "tests/big/expected"),
        ("*.txt", "*.out.txt", "a.txt", "a.out.txt"),
        ("*.in.txt", "*.txt", "a.in.txt", "a.txt"),
        ("*.cmd", None, "a.cmd", "a.out"),
    ],
)
def test_patterns_pair_files_and_publish_them(
    read_cases, tmp_path, inputs, answers, input_name, answer_name
):
    settings = {"inputs": inputs, "answers": answers}
    (case,) = read_cases({input_name: "1\n", answer_name: "2\n", "main.c": ""}, **settings)
    assert (case.input, case.claimed) == (Input(b"1\n"), "2\n")
    kind = Pairs(PairsSettings(**settings))
    write_files(tmp_path, {input_name: "1\n", answer_name: "2\n"})
    assert resolve_suite_file(tmp_path / input_name, kind.naming).answers == tmp_path / answer_name
    title = "a-9" * 40
    published = kind.publish("s", [replace(case, expected="3\n", title=title)], True)
    (reloaded_case,) = read_cases(published, **settings)
    assert (reloaded_case.identity, reloaded_case.claimed, reloaded_case.title) == (
        case.identity,
        "3\n",
        title,
    )


def test_an_out_file_and_an_ans_file_must_agree(read_cases):
    files = {"1.in": "", "1.ans": "ans", "1.out": "out"}
    (case,) = read_cases(files)
    assert not case.counts and "both a .out and a .ans file" in case.doubt
    assert read_cases(files, answers="*.ans")[0].claimed == "ans"
    assert read_cases(files | {"1.out": "ans\n"})[0].claimed == "ans\n"


@pytest.mark.parametrize(
    "setting",
    ['inputs = "tests"', 'inputs = "*/*.in"', 'inputs = "../*.in"', 'answers = "*.in"'],
)
def test_an_invalid_pattern_is_rejected(tmp_path, setting):
    write_files(tmp_path, {"tournament.toml": f'kind = "pairs"\n{setting}'})
    with pytest.raises(UsageError, match=rf"tournament.toml.*{setting.split()[0]}"):
        load_course(tmp_path)


FILES_WITH_SIDECARS = {
    "t/a.in": "",
    "t/a.args": "\ufeff-n\r\n\r\ntwo words\r\n\r\n",
    "t/a.status": " 3\n",
    "t/a.files/deep/b.in": "x\r\n",
    "t/a.files/picture": b"\xff\r\n",
    "t/a.outputs/c.out": "y\n",
}


def test_sidecars_are_read_and_published(read_cases):
    problems = []
    (case,) = read_cases(FILES_WITH_SIDECARS, problems)
    files = (("deep/b.in", b"x\n"), ("picture", b"\xff\r\n"))
    assert case.input == Input(b"", ("-n", "", "two words"), files, collect=("c.out",))
    assert (case.claimed, case.exit_status, case.claimed_files) == ("", 3, (("c.out", b"y\n"),))
    assert not problems
    (reloaded_case,) = read_cases(Pairs().publish("s", [replace(case, expected="")], True))
    assert replace(reloaded_case, file=case.file) == case


def test_each_sidecar_changes_the_case_id(read_cases):
    ids = {
        read_cases({"t/a.in": "", name: FILES_WITH_SIDECARS[name]})[0].id
        for name in FILES_WITH_SIDECARS
    }
    ids.add(read_cases({"t/a.in": "", "t/a.status": "4"})[0].id)
    assert len(ids) == len(FILES_WITH_SIDECARS) + 1


@pytest.mark.parametrize("name", ["3.args", "3-in.args"])
def test_sidecars_are_found_with_a_custom_input_pattern(read_cases, name):
    assert read_cases({"3-in.json": "", name: "x"}, inputs="*-in.json")[0].input.args == ("x",)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.status", "one", "a.status, line 1: an exit status from 0 to 255 is wanted, not 'one'"),
        ("a.status", "256", "a.status, line 1"),
        ("a.args", "\0", "a.args: not a text file"),
        pytest.param("a.args", "x\n" * 20_000, "a.args: larger than the limit", id="long"),
        ("a.files/tournament-case/answer", "", "a.files/tournament-case: that name is reserved"),
        ("a.out", '{"a":\n}', "a.out: not JSON at line 2, column 1"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(read_cases, name, content, reason):
    (case,) = read_cases({"a.in": "", name: content}, compare="json")
    assert case.status is Status.MALFORMED and case.reason.startswith(reason)


def test_files_that_no_case_reads_are_named(read_cases):
    problems = []
    read_cases(
        {"a.in": "", "b.args": "", "c.files/x": "", "d.in.rtf": "", "notes.rtf": ""}, problems
    )
    assert [problem.partition(":")[0] for problem in problems] == ["b.args", "c.files", "d.in.rtf"]
