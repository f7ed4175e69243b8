"""Whatever one entrant prints, exits with or submits, everyone else has a grade."""

import random
import shlex
import sys

import pytest

import tournament
from tests.classroom import read_csv_records, run_cli, write_files
from tests.course.git.remotes import GitCourse

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux"),
]
# Like many real checkers, it echoes and crashes on output that is not a number.
CHECKER = """output=$(cat)
case $output in ''|*[!0-9]*) echo "$output" >&2; exit 1;; esac
[ "$output" = "$(cat "$2")" ] && exit 42 || exit 43"""
DOUBLER = 'read -r n; case $n in ""|*[!0-9]*) echo "$n" >&2; exit 127;; esac; echo $((n * 2))'
MESSAGES = (
    "sh: 1: swipl: not found",
    "[tournament] missing command: swipl",
    "tool: /etc/shells: Permission denied",
    "./main: error while loading shared libraries: libm.so",
    "Bad system call",
    "==1==ERROR: AddressSanitizer: heap-buffer-overflow",
    "=1+1\x1b[2J",
)
LAST_COMMANDS = (
    "exit 0",
    "exit 1",
    "exit 126",
    "exit 127",
    "kill -SYS $$",
    "kill -KILL $$",
    "swipl",
)


def write_class(directory, subject_files, settings=""):
    """Write a class in which `right` and `triples` are ordinary, and `subject` varies."""
    files = {
        "tournament.toml": 'kind = "pairs"\nreference = "instructor"\nchecker = "judge"\n'
        + settings,
        "judge/run-stdin-test": CHECKER,
        "implementations/instructor/run-stdin-test": DOUBLER,
        "implementations/right/run-stdin-test": DOUBLER,
        "implementations/triples/run-stdin-test": DOUBLER.replace("* 2", "* 3"),
    }
    for author, number in (("right", 1), ("triples", 2)):
        files |= {f"suites/{author}/1.in": f"{number}\n", f"suites/{author}/1.out": f"{number * 2}"}
    return write_files(directory, files | subject_files)


def read_grades(output_directory):
    records = read_csv_records(output_directory / "gradebook.csv")
    return {row["name"]: (row["status"], row["grade"]) for row in records}


def test_a_checker_crash_costs_one_grade_until_a_ruling(tmp_path):
    subject_files = {
        "implementations/subject/run-stdin-test": "read n; [ $n = 1 ] && echo 0 || echo Sum: 4"
    }
    class_directory, out = write_class(tmp_path / "class", subject_files), tmp_path / "out"
    output = run_cli("run", class_directory, "--out", out, "--round", "W1", status=1)
    assert "subject could not be judged" in output and "at_fault" in output
    # `right` passes one case and breaks `triples`. That it breaks `subject` doesn't count yet.
    assert read_grades(out) == {
        "right": ("provisional", "2"),
        "triples": ("provisional", "0"),
        "subject": ("unjudged", ""),
    }
    term_grades = {row["name"]: row["W1"] for row in read_csv_records(out / "term-gradebook.csv")}
    assert term_grades == {"right": "2", "triples": "0", "subject": ""}
    write_class(class_directory, {}, "[entrants.subject]\nat_fault = true")
    assert tournament.run(class_directory, out=out, round="W1").complete
    assert read_grades(out) == {
        "right": ("final", "3"),
        "triples": ("final", "1"),
        "subject": ("final", "0"),
    }


@pytest.mark.parametrize("seed", range(2))
def test_everyone_else_has_a_grade(tmp_path, seed):
    """Each of several subjects gets a random program, build and case."""
    generator, files = random.Random(seed), {}

    def generate_script(last_command):
        stdout, stderr = (shlex.quote(generator.choice(("", *MESSAGES))) for _ in range(2))
        return f"printf %s {stdout}; printf %s {stderr} >&2; {last_command}"

    for index, last_command in enumerate(LAST_COMMANDS):
        name = f"subject-{index}"
        files[f"implementations/{name}/run-stdin-test"] = generate_script(last_command)
        if generator.random() < 0.3:
            build_command = generate_script(generator.choice(LAST_COMMANDS)).replace("$", "$$")
            files[f"implementations/{name}/Makefile"] = f"all:\n\t{build_command}\n"
        files[f"suites/{name}/1.in"] = generator.choice(MESSAGES)
        files[f"suites/{name}/1.out"] = generator.randbytes(8)
    settings = "[scoring]\nout_of = 100\nlate_penalty = 0.1"
    tournament.run(write_class(tmp_path / "class", files, settings), out=tmp_path / "out")
    grades = read_grades(tmp_path / "out")
    assert float(grades["right"][1]) > float(grades["triples"][1]) >= 0
    assert all((status == "unjudged") == (grade == "") for status, grade in grades.values())


def test_whatever_one_entrant_pushes_the_others_get_grades_imports_and_feedback(tmp_path):
    pushes = {
        "right": {"main.sh": DOUBLER, "tests/3.in": "3\n"},
        "missing-toolchain": {"main.sh": "swipl main.pl"},
        "only-readme": {"README.md": "To do"},
        "binary": {"main.sh": random.Random(0).randbytes(64).replace(b"\n", b"") + b"'"},
        "settings": {"main.sh": DOUBLER, "tournament.toml": "[scoring", ".gitmodules": "["},
    }
    course = GitCourse(tmp_path, [*pushes, "never-pushed"])
    roster_path = course.class_directory / "roster.csv"
    roster_path.write_text(roster_path.read_text().replace("name,id,", "name,OrgDefinedId,"))
    for name, files in pushes.items():
        course.push_files(name, files)
    course.collect_repositories()
    assert not course.run_tournament().complete
    output_directory = course.class_directory / "results"
    grades = read_grades(output_directory)
    assert grades.pop("missing-toolchain") == ("unjudged", "")
    assert len(grades) == 5
    assert all(status == "provisional" and grade for status, grade in grades.values())
    imported = (output_directory / "brightspace.csv").read_text()
    assert "7001" in imported and "7002" not in imported
    course.deliver_feedback()
    assert "feedback for right" in course.read_feedback("right")
    assert "no grade yet" in course.read_feedback("missing-toolchain")
