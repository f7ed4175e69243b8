import shutil
import subprocess
from dataclasses import replace

import pytest

from tournament.cli.testing import run_tests
from tournament.core.case import Status, SuiteFile
from tournament.core.text import MAX_FILE_BYTES
from tournament.kinds.pairs.kind import Pairs, PairsSettings

EXAMPLE = Pairs.sample_class()["."]


@pytest.fixture
def read_case(tmp_path):
    def read_case(stdin, answer=None, compare="words"):
        (tmp_path / "a.in").write_bytes(stdin)
        (tmp_path / "a.out").write_bytes(answer or b"")
        answers = None if answer is None else tmp_path / "a.out"
        [case] = Pairs(PairsSettings(compare)).read(
            SuiteFile("tests/a.in", tmp_path / "a.in", answers)
        )
        return case

    return read_case


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_is_the_same_case_however_it_was_saved(read_case, encoding, newline):
    case = read_case(
        f"un caffè{newline}2{newline}".encode(encoding), f"perché no{newline}".encode(encoding)
    )
    assert (case.input.stdin.decode(), case.claimed) == ("un caffè\n2\n", "perché no\n")
    assert (
        case.identity == read_case("un caffè\n2\n".encode()).identity != read_case(b"2\n").identity
    )


@pytest.mark.parametrize("text", ["", "1\n", "B*\n", "(*)+\n", "5 €\n", "#.#\n.#.\n", "日本\n"])
def test_plain_text_reaches_the_program_unchanged(read_case, text):
    assert read_case(text.encode()).input.stdin == text.encode()


def test_exact_and_binary_inputs_keep_their_bytes(read_case):
    case = read_case(b"\xef\xbb\xbf1\r\n", b"2\r\n", "exact")
    assert (case.input.stdin, case.claimed) == (b"\xef\xbb\xbf1\r\n", "2\r\n")
    assert read_case(b"\x89PNG\r\n\x1a\n\0\0").input.stdin == b"\x89PNG\r\n\x1a\n\0\0"


def test_a_missing_final_newline_is_kept(read_case):
    case = read_case(b"1 2")
    assert (case.input.stdin, case.counts, case.claimed) == (b"1 2", True, None)


def test_files_that_cannot_be_used_are_malformed(read_case, tmp_path):
    large = read_case(b"1" * (MAX_FILE_BYTES + 1))
    assert (large.status, large.identity) == (Status.MALFORMED, "")
    [absent] = Pairs().read(SuiteFile("b.in", tmp_path / "b.in"))
    assert absent.reason == "b.in: No such file or directory"


def test_comparison():
    assert Pairs().accepts("1 2\n", "1\r\n\t2")
    assert not Pairs().accepts("3.5", "3.50")
    assert not Pairs().accepts("1 2", "12")
    assert not Pairs(PairsSettings("exact")).accepts("1\n", "1")
    assert (
        Pairs(PairsSettings("exact")).difference("1\n", "1\r\n")[0] == "expected '\\n', got '\\x0d'"
    )


def test_a_difference_deep_in_a_long_line_is_short():
    for kind in (Pairs(), Pairs(PairsSettings("exact"))):
        lines = kind.difference("a " * 9000 + "b " + "a " * 99, "a " * 9000 + "c " + "a " * 99)
        assert lines[0] == "expected 'b', got 'c'"
        assert max(map(len, lines)) < 100


@pytest.mark.parametrize(("titles", "stem"), [(False, "s/01"), (True, "s/01--a")])
def test_published_files_run_under_testing(read_case, tmp_path, titles, stem):
    files = Pairs().publish("s", [replace(read_case(b"1\n", b"wrong"), expected="1\n")], titles)
    assert files == {f"{stem}.in": b"1\n", f"{stem}.out": b"1\n"}
    (tmp_path / "s").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert run_tests(["cat", str(tmp_path / "s")]) == 0


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
@pytest.mark.parametrize(
    ("name", "passed"),
    [("instructor", 3), ("careful", 3), ("overflows", 1), ("forgets-negatives", 1)],
)
def test_the_example_programs_do_what_their_names_say(tmp_path, capsys, name, passed):
    source = EXAMPLE / "implementations" / name / "main.c"
    subprocess.run(["gcc", "-Wall", "-Werror", source, "-o", tmp_path / "main"], check=True)
    run_tests([str(tmp_path / "main"), str(EXAMPLE / "suites" / "careful")])
    assert capsys.readouterr().out.endswith(f"{passed} of 3 passed\n")


@pytest.mark.parametrize(("stdin", "status"), [(b"2\n1 -2\n", 0), (b"1\n1", 1), (b"2\n1\n", 1)])
def test_the_example_validator(stdin, status):
    process = subprocess.run(EXAMPLE / "validator/run-stdin-test", input=stdin, capture_output=True)
    assert (process.returncode, bool(process.stdout)) == (status, bool(status))


@pytest.mark.parametrize(
    ("output", "escaped_output"), [("e\u0300", "e\\u0300"), ("\u200bè", "\\u200bè")]
)
def test_visually_identical_words_are_escaped(output, escaped_output):
    assert Pairs().difference("è", output)[0] == f"expected 'è', got '{escaped_output}'"
