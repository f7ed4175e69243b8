import pytest

import tournament
import tournament.api
from benchmarks.dask_cluster import start_cluster
from tests.classroom import read_result_csv_files, run_cli
from tests.kinds.kattis.packages import GUESSING_PACKAGE, write_class
from tournament.engine.interaction.transcript import (
    FROM_INTERACTOR,
    FROM_PROGRAM,
    InteractionTranscript,
)

BISECT = GUESSING_PACKAGE["submissions/accepted/bisect.sh"]
# Each program's source, and its verdict on every case.
PROGRAMS = {
    "correct": (BISECT, "pass"),
    "crashes-first": ("exit 3", "crash"),
    "crashes-when-accepted": (f"{BISECT}exit 3", "crash"),
    "crashes-when-wrong": ("echo 9; exit 3", "wrong"),
    "sleeps-when-accepted": (f"{BISECT}sleep 60", "timeout"),
    "sleeps-when-wrong": ("echo 9; sleep 60", "wrong"),
    "exits-early": ("echo 1", "wrong"),
    "deadlocks": ("timeout 60 head -n 1", "timeout"),
    "never-flushes": ("printf 4; timeout 60 head -n 1", "timeout"),
    "closes-pipes": ("exec <&- >&-; sleep 60", "timeout"),
    "floods-guesses": ("yes 1 | head -c 3000000", "wrong"),
    "floods-when-accepted": (f"{BISECT}head -c 3000000 /dev/zero", "bad output"),
    "reads-the-case": ("cat tournament-case/input ../../*/program/*/input; exit 0", "wrong"),
    "breaks-the-validator": ("echo crash; exit 3", "unjudged"),
}


def write_guessing_class(directory, names):
    files = {f"{name}/main.sh": PROGRAMS[name][0] for name in names}
    files |= {"correct/highest.in": "8\n", "correct/invalid.in": "9\n"}
    return write_class(directory, GUESSING_PACKAGE, files, "limits.output_kb = 100")


@pytest.mark.slow
def test_the_verdict_depends_on_both_terminations(tmp_path):
    class_directory = write_guessing_class(tmp_path / "class", PROGRAMS)
    results = tournament.run(class_directory, out=tmp_path / "out")
    assert [case.input.stdin for case in results.cases] == [b"8\n", b"3\n", b"7\n"]
    actual = {name: set(row) for name, *row in results.verdicts.itertuples()}
    expected = {name: {verdict} for name, (_, verdict) in PROGRAMS.items()}
    assert actual == expected | {"accepted/bisect.sh": {"pass"}}

    feedback = (tmp_path / "out/feedback/exits-early.txt").read_text()
    assert "  | > 1\n  | < higher\n" in feedback and "no guess 2" in feedback
    site_text = "".join(path.read_text() for path in tmp_path.glob("out/site/*/*.html"))
    assert "higher" in site_text and "the secret was" not in site_text
    assert tournament.run(class_directory, out=tmp_path / "out").launches == 0


@pytest.mark.slow
def test_waiting_for_a_busy_validator_is_not_a_timeout(tmp_path):
    interactor = "python3 -c 'import time\nwhile time.process_time() < 1: pass'\necho go; exit 42"
    package = GUESSING_PACKAGE | {
        "output_validator/interact.sh": interactor,
        "submissions/accepted/bisect.sh": "read reply",
        "data/sample/1.in": None,
        "data/sample/1.ans": None,
    }
    class_directory = write_class(tmp_path / "class", package)
    results = tournament.run(class_directory, out=tmp_path / "out", timeout=0.25)
    assert results.verdicts.values.tolist() == [["pass"]]


@pytest.mark.slow
def test_a_cluster_gives_the_same_results(tmp_path):
    class_directory = write_guessing_class(tmp_path / "class", ["correct", "crashes-first"])
    tournament.run(class_directory, out=tmp_path / "local")
    with start_cluster(tmp_path / "dask") as (address, _):
        assert tournament.run(class_directory, out=tmp_path / "cluster", scheduler=address).complete
    assert read_result_csv_files(tmp_path / "cluster") == read_result_csv_files(tmp_path / "local")


@pytest.mark.slow
def test_check_shows_the_transcript_without_secret_cases_or_submissions(tmp_path):
    package = {
        name: text
        for name, text in GUESSING_PACKAGE.items()
        if not name.startswith(("data/secret", "submissions"))
    }
    files = {"mine/main.sh": "echo 4; read reply", "mine/a.in": "4\n", "mine/b.in": "5\n"}
    output = run_cli("check", "mine", cwd=write_class(tmp_path, package, files), status=1)
    assert "> 4" in output and "< lower" in output and "< higher" in output


def test_a_long_transcript_keeps_its_first_and_last_lines():
    transcript = InteractionTranscript()
    transcript.append_chunk(FROM_PROGRAM, b"fir")
    transcript.append_chunk(FROM_PROGRAM, b"st\n")
    transcript.append_chunk(FROM_INTERACTOR, b"".join(b"%d\n" % n for n in range(2, 100)))
    transcript.append_chunk(FROM_PROGRAM, b"x" * 1000)
    assert transcript.format_lines().decode().splitlines() == [
        "> first",
        *(f"< {number}" for number in range(2, 9)),
        "[lines left out: 78]",
        *(f"< {number}" for number in range(87, 100)),
        f"> {'x' * 80}...",
    ]


@pytest.mark.slow
def test_fuzzing_finds_the_input_that_a_program_fails(tmp_path):
    files = {"never-guesses-8/main.sh": BISECT.replace("high=8", "high=7")}
    class_directory = write_class(tmp_path / "class", GUESSING_PACKAGE, files)
    fuzz_results = tournament.api.fuzz(class_directory, out=tmp_path / "out", cases=30).fuzz
    assert fuzz_results.is_validated
    assert {(f.name, f.case.input.stdin) for f in fuzz_results.findings} == {
        ("never-guesses-8", b"8\n")
    }
