"""Tests with real processes of programs that hang, are nondeterministic, or fail on long suites."""

import itertools
import shutil
import string

import pytest

from tests.classroom import format_opening_case, make_class, make_scrabble_program, write_files
from tournament import run

pytestmark = pytest.mark.slow


def write_squares_class(class_directory, programs, numbers, settings=""):
    files = {f"implementations/{name}/run-stdin-test": text for name, text in programs.items()}
    for number in numbers:
        files[f"suites/instructor/{number}.in"] = f"{number}\n"
        files[f"suites/instructor/{number}.out"] = f"{number**2}\n"
    return write_files(class_directory, files | {"tournament.toml": f'kind = "pairs"\n{settings}'})


def test_a_program_that_always_hangs_skips_its_remaining_cases_and_feedback_says_so(tmp_path):
    programs = {
        "waits": "sleep 20",
        "waits-on-odd": "read n; [ $((n % 2)) = 0 ] || sleep 20; echo $((n * n))",
    }
    class_directory = write_squares_class(tmp_path / "class", programs, range(60))
    results = run(class_directory, out=tmp_path / "out", timeout=0.5, jobs=2)
    assert set(results.verdicts.loc["waits"]) == {"timeout"}
    assert results.verdicts.loc["waits-on-odd"].tolist() == ["pass", "timeout"] * 30
    assert results.launches <= 20 + 60 + 12
    assert "was not launched on the rest" in (tmp_path / "out/feedback/waits.txt").read_text()


def test_idle_launches_overlap_and_progress_names_them(tmp_path):
    # Each launch prints its start and end times. That is a wrong answer, so the output is retained.
    class_directory = write_squares_class(
        tmp_path / "class", {"naps": "date +%s.%N; sleep 3; date +%s.%N"}, range(3)
    )
    details = []
    results = run(
        class_directory,
        out=tmp_path / "out",
        jobs=1,
        progress=lambda *progress_arguments: details.append(progress_arguments[3:]),
    )
    intervals = [
        map(float, observation.output.split())
        for observation in results.program_results["naps"].observations
    ]
    starts, ends = zip(*intervals, strict=True)
    assert sorted(starts)[1] < min(ends)
    assert any(
        "waiting for naps" in detail
        for progress_arguments in details
        for detail in progress_arguments
    )


def test_parallel_copies_of_a_program_whose_build_embeds_its_path_all_pass(tmp_path):
    class_directory = write_squares_class(tmp_path / "class", {}, range(12))
    files = {
        "Makefile": "all:\n\techo sh $(CURDIR)/main > run-stdin-test\n",
        "main": "read n; sleep 0.4; pwd >&2; echo $((n * n))",
    }
    write_files(class_directory / "implementations/built", files)
    results = run(class_directory, out=tmp_path / "out", jobs=3)
    assert set(results.verdicts.loc["built"]) == {"pass"}


@pytest.mark.parametrize(
    "script",
    [
        "#!/usr/bin/env python3\nimport random\nprint(int(input()) ** 2 + random.getrandbits(1))",
        "read n; echo $((n * n + $(date +%s)))",
    ],
    ids=["random output", "reads the clock"],
)
def test_a_nondeterministic_program_is_flagged(tmp_path, script):
    class_directory = write_squares_class(
        tmp_path / "class", {"varies": script, "steady": "echo 4"}, range(10)
    )
    results = run(class_directory, out=tmp_path / "out")
    assert [
        name
        for name, program_result in results.program_results.items()
        if program_result.is_nondeterministic
    ] == ["varies"]
    assert "varies" in {review_item.suite for review_item in results.review_items}
    assert "three times" in (tmp_path / "out/feedback/varies.txt").read_text()


@pytest.mark.parametrize(
    "reference",
    [
        "#!/usr/bin/env python3\nprint(*set(input().split()))",
        'read line; case $line in *" "*) date +%s;; *) echo $line;; esac',
    ],
    ids=["prints a set", "reads the clock"],
)
def test_a_case_on_which_the_reference_varies_earns_nothing(tmp_path, reference):
    files = {
        "tournament.toml": 'kind = "pairs"\nreference = "instructor"',
        "implementations/instructor/run-stdin-test": reference,
        "implementations/echoes/run-stdin-test": "cat",
        "suites/author/1.in": "a b c d e f\n",
        "suites/author/2.in": "a\n",
    }
    results = run(write_files(tmp_path / "class", files), out=tmp_path / "out")
    assert [case.counts for case in results.suites["author"]] == [False, True]
    assert any("varies" in review_item.detail for review_item in results.review_items)


@pytest.mark.parametrize(
    "fault",
    ["buffers.append(b'x' * 3_000_000)", "if number == 64: os.kill(os.getpid(), 11)"],
    ids=["leaks memory", "has an array of 64"],
)
def test_a_long_suite_does_not_fail_a_program_that_passes_each_case_alone(tmp_path, fault):
    class_directory = make_class(
        tmp_path / "class", {"it": make_scrabble_program(fault, before="buffers = []")}, {}
    )
    pairs = itertools.product("BCDFGHLMNP", string.ascii_uppercase[17:20] + "VWCDFGL")
    write_files(
        class_directory,
        {"suites/long.in": "".join(format_opening_case(f"{a}{b}Q") for a, b in pairs)},
    )
    write_files(class_directory, {"tournament.toml": "[limits]\nmemory_mb = 200"})
    for isolate in (None, "suite"):
        results = run(class_directory, out=tmp_path / "out", isolate=isolate)
        assert results.verdicts.loc["it"].tolist() == ["pass"] * 100


@pytest.mark.skipif(not shutil.which("awk"), reason="needs awk")
def test_a_hidden_case_never_shares_a_launch_with_a_visible_one(tmp_path):
    # Answers each case with all the tiles that its launch received.
    echo_script = (
        """awk '/^\\(/ { n++; gsub(/[^A-Z]/, ""); all = all $0 } END { while (n--) print all }'"""
    )
    class_directory = make_class(
        tmp_path / "class", {"tells": echo_script}, {"author": "AT GO"}, 'hidden = ["secret*"]'
    )
    write_files(
        class_directory,
        {
            "suites/instructor/open.in": format_opening_case("ME"),
            "suites/instructor/secret.in": format_opening_case("QI"),
        },
    )
    results = run(class_directory, out=tmp_path / "out")
    case_observations = zip(
        results.cases, results.program_results["tells"].observations, strict=True
    )
    assert [
        (case.hidden, "Q" in observation.output) for case, observation in case_observations
    ] == [(False, False)] * 3 + [(True, True)]


@pytest.mark.parametrize("kind", ["scrabble", "pairs"])
def test_a_program_is_built_even_when_no_case_counts(tmp_path, kind):
    files = {
        "tournament.toml": f'kind = "{kind}"',
        "implementations/it/Makefile": "all:\n\tfalse\n",
    }
    results = run(write_files(tmp_path / "class", files), out=tmp_path / "out")
    assert results.program_results["it"].global_failure == "it did not build"
