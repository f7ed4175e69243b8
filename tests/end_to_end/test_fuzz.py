"""`tournament fuzz` and `generate --against`, on classes whose bugs are known."""

import shutil

import pytest

import tournament
from tests.classroom import (
    make_class,
    make_scrabble_program,
    read_csv_records,
    read_failures,
    read_result_csv_files,
    run_cli,
    write_files,
)

pytestmark = pytest.mark.slow

CONFIG = 'kind = "pairs"\nreference = "instructor"\nrun = "awk -f main.awk"\n'
# Print the largest of a count and that many integers.
MAXIMUM = "{{ m = {start}; for (i = 2; i <= NF; i++) if ($i > m) m = $i; {end}; print m }}\n"
PROGRAMS = {
    "instructor": MAXIMUM.format(start="$2", end='if (!$1) m = "undefined"'),
    "correct": MAXIMUM.format(start="$NF", end=""),
    "starts-at-zero": MAXIMUM.format(start="0", end=""),
    "wrong-on-triples": MAXIMUM.format(start="$2", end="if ($1 == 3) m++"),
}
VALIDATOR = "#!/bin/sh\nread -r count rest\ntest $count -ge 1 && test ${#rest} -le 50\n"


def write_class(directory, config="", has_validator=True, extra_files=()):
    files = {f"implementations/{name}/main.awk": text for name, text in PROGRAMS.items()}
    files |= {"suites/instructor/a.in": "3 4 9 7\n", "suites/instructor/b.in": "2 15 6\n"}
    if has_validator:
        files["validator/run-stdin-test"] = VALIDATOR
        config = f'validator = "validator"\n{config}'
    return write_files(directory, files | {"tournament.toml": CONFIG + config} | dict(extra_files))


def read_tree(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory): path.read_bytes() for path in paths}


def read_findings(output_directory):
    records = read_csv_records(output_directory / "fuzz/failures.csv")
    return {(row["implementation"], row["validated"], row["new"]) for row in records}


def test_findings_are_valid_shrunk_reproducible_and_change_no_points(tmp_path):
    class_directory, out = write_class(tmp_path / "class"), tmp_path / "out"
    tournament.run(class_directory, out=out)
    tables = read_result_csv_files(out)
    output = run_cli("fuzz", class_directory, "--out", out, "--cases", 60)
    assert "Programs that fail: 2. With a new bug: 1." in output
    assert read_result_csv_files(out) == tables
    assert read_findings(out) == {
        ("starts-at-zero", "yes", "yes"),
        ("wrong-on-triples", "yes", "no"),
    }
    inputs = [path.read_text().split() for path in (out / "fuzz/suite").glob("*.in")]
    assert all(len(words) <= 4 and set(words[1:]) <= {"0", "1", "-1"} for words in inputs)
    assert "Found by fuzzing" in (out / "staff/index.html").read_text()
    assert "Found by fuzzing" in (out / "feedback/starts-at-zero.txt").read_text()
    assert "Found by fuzzing" not in (out / "feedback/correct.txt").read_text()

    # A shorter run leaves the cache as an interrupted one does.
    other_out = tmp_path / "other"
    tournament.fuzz(class_directory, out=other_out, cases=40, jobs=1)
    tournament.fuzz(class_directory, out=other_out, cases=60, jobs=1)
    assert read_tree(other_out / "fuzz") == read_tree(out / "fuzz")
    assert tournament.fuzz(class_directory, out=out, cases=60).launches == 0

    shutil.copytree(out / "fuzz/suite", class_directory / "suites/instructor/fuzz")
    with pytest.raises(tournament.UsageError, match="fuzz never changes points"):
        tournament.fuzz(class_directory, out=out)
    assert read_result_csv_files(out) == tables
    tournament.run(class_directory, out=out)
    assert read_failures(out).keys() == {"starts-at-zero", "wrong-on-triples"}


def test_without_a_validator_inputs_that_most_programs_fail_are_set_apart(tmp_path):
    generator = {"generator/run-stdin-test": "#!/bin/sh\necho 0\n"}
    write_class(tmp_path / "class", 'generator = "generator"\n', False, generator)
    output = run_cli("fuzz", tmp_path / "class", "--out", tmp_path / "out", "--cases", 60)
    assert 'set validator = "validator"' in output
    assert (tmp_path / "out/fuzz/set-apart/01--fuzz.in").read_text() == "0\n"
    assert {(name, validated) for name, validated, _ in read_findings(tmp_path / "out")} == {
        ("starts-at-zero", "no"),
        ("wrong-on-triples", "no"),
    }
    assert "unvalidated" in (tmp_path / "out/feedback/starts-at-zero.txt").read_text()


def test_a_finding_from_a_hidden_case_reaches_the_staff_only(tmp_path):
    files = {
        "suites/instructor/secret.in": "2 5 271828\n",
        "implementations/fails-near-secret/main.awk": MAXIMUM.format(
            start="$2", end='if (m == 271828 && $0 != "2 5 271828") m = 0'
        ),
    }
    write_class(tmp_path / "class", 'hidden = ["secret.in"]\n', extra_files=files)
    results = tournament.fuzz(tmp_path / "class", out=tmp_path / "out", cases=200)
    assert {f.case.title for f in results.fuzz.findings if f.name == "fails-near-secret"} == {
        "fuzz-hidden"
    }
    assert "2718" in (tmp_path / "out/staff/index.html").read_text()
    assert not any(b"2718" in text for text in read_tree(tmp_path / "out/feedback").values())


def test_an_input_on_which_the_references_disagree_does_not_count(tmp_path):
    write_class(tmp_path / "class")
    settings_path = tmp_path / "class/tournament.toml"
    settings = settings_path.read_text().replace('"instructor"', '["instructor", "starts-at-zero"]')
    copy = {"implementations/copy/main.awk": PROGRAMS["starts-at-zero"], settings_path: settings}
    write_files(tmp_path / "class", copy)
    tournament.fuzz(tmp_path / "class", out=tmp_path / "out", cases=40)
    assert read_findings(tmp_path / "out") == {("wrong-on-triples", "yes", "no")}


def test_scrabble_needs_no_reference_and_its_findings_are_validated(tmp_path):
    make_class(tmp_path / "class", {"knows-few-words": make_scrabble_program()}, {})
    tournament.fuzz(tmp_path / "class", out=tmp_path / "out", cases=6)
    assert read_findings(tmp_path / "out") == {("knows-few-words", "yes", "yes")}
    assert (tmp_path / "out/fuzz/suite/fuzz.in").read_text().startswith("# fuzz\n")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"tournament.toml": CONFIG.replace('reference = "instructor"', "")}, "set reference"),
        ({"generator/run-stdin-test": "#!/bin/sh\nexit 3\n"}, "generator failed for the seed"),
    ],
)
def test_a_class_that_cannot_be_fuzzed_gets_the_reason(tmp_path, files, message):
    write_class(tmp_path / "class", 'generator = "generator"\n', extra_files=files)
    with pytest.raises(tournament.UsageError, match=message):
        tournament.fuzz(tmp_path / "class", out=tmp_path / "out")


def test_fuzz_rejects_a_unit_test_kind_before_writing_results(tmp_path):
    run_cli("init", tmp_path / "class", "--kind", "pytest")
    with pytest.raises(tournament.UsageError, match='does not support kind = "pytest"'):
        tournament.fuzz(tmp_path / "class", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_student_finds_a_failing_case_with_a_reference(tmp_path):
    files = {"mine/main.awk": PROGRAMS["starts-at-zero"], "mine/a.in": "3 4 9 7\n"}
    files |= {"solution/main.awk": PROGRAMS["correct"], "validator/run-stdin-test": VALIDATOR}
    write_files(tmp_path, files | {"tournament.toml": f'{CONFIG}validator = "validator"\n'})
    command = ("generate", "--against", "mine", "--seed", 1)
    assert "--reference DIR" in run_cli(*command, status=2, cwd=tmp_path)
    run_cli(*command, "--reference", "solution", "--out", "mine/new.in", status=1, cwd=tmp_path)
    assert (tmp_path / "mine/new.in").read_text() == "1 -1\n"
    assert (tmp_path / "mine/new.out").read_text() == "-1\n"
