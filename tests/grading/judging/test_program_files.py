"""A case cannot score by reading or replacing the files of the program under test."""

import os

import pytest

import tournament
from tests.classroom import write_files
from tests.end_to_end.documented_examples import get_failed_verdicts
from tournament.core.entrant import Entrant
from tournament.course.course import load_course
from tournament.course.programs import get_entrant_program
from tournament.process import case_files

CAT_FILES_TEMPLATE = 'cat "$@" 2> /dev/null || echo missing # written by {}\n'


@pytest.mark.slow
def test_cases_that_read_or_replace_program_files_earn_nothing(tmp_path):
    files = {
        "tournament.toml": 'kind = "pairs"\nrun = "sh main.sh"\nreference = "instructor"\n'
        'provide = "starter"',
        "starter/table.txt": "provided\n",
        "implementations/instructor/old.txt": "written by instructor\n",
        "implementations/second/helper.sh": "# written by second\n",
        "implementations/second/notes.txt": "written by second\n",
    }
    for name in ("instructor", "first", "second", "third"):
        files[f"implementations/{name}/main.sh"] = CAT_FILES_TEMPLATE.format(name)
    cases = {
        "brings-code": ("main.sh", "files/main.sh"),
        "brings-data": ("a/b.txt", "files/a/b.txt"),
        "clashes": ("notes.txt", "files/notes.txt"),
        "collects-source": ("", "outputs/main.sh"),
        "meets-reference": ("old.txt", "files/old.txt"),
        "reads-classmate": ("helper.sh", None),
        "reads-reference": ("./main.sh", None),
        "reads-through-proc": ("/proc/self/cwd/main.sh", None),
        "replaces-provided": ("table.txt", "files/table.txt"),
        "root": ("/", None),
    }
    for title, (argument, file) in cases.items():
        files |= {f"suites/author/{title}.in": "", f"suites/author/{title}.args": argument}
        files |= {f"suites/author/{title}.{file}": "from the case\n"} if file else {}
    output_directory = tmp_path / "out"
    results = tournament.run(write_files(tmp_path / "class", files), out=output_directory)
    assert {case.title: case.status for case in results.suites["author"] if not case.counts} == {
        "brings-code": "unfair",
        "collects-source": "unanswered",
        "meets-reference": "unanswered",
        "reads-reference": "unanswered",
        "reads-through-proc": "unanswered",
        "replaces-provided": "unfair",
    }
    assert {name: failed for name, failed in get_failed_verdicts(results).items() if failed} == {
        "second": {"author/reads-classmate": "unjudged"}
    }
    assert results.standings.loc["author", "broke"] == 0 and results.complete
    for path in [*output_directory.glob("site/**/*"), *output_directory.glob("feedback/**/*")]:
        assert path.is_dir() or b"written by" not in path.read_bytes(), path


def test_provided_files_take_precedence_and_only_data_files_are_excluded(tmp_path):
    student_files = [
        "GNUmakefile",
        "driver.c/x",
        "data",
        "list.c",
        "in.txt",
        "tournament-case/case.c",
    ]
    files = {f"student/hw/{name}": "own" for name in student_files} | {"student/lib/in.txt": "own"}
    files |= {f"starter/{name}": "staff" for name in ("Makefile", "driver.c", "data/a")}
    write_files(tmp_path, files | {"tournament.toml": 'provide = "starter"\nfolder = "hw/"'})
    entrant, course = Entrant("student", tmp_path / "student"), load_course(tmp_path)
    program = get_entrant_program(entrant, course, frozenset({"in.txt", "list.c"}))
    assert (program.program_config.build_command, program.program_config.working_directory) == (
        "make",
        "hw",
    )
    assert {file.path: file.content for file in program.build_bundle()} == {
        "hw/Makefile": b"staff",
        "hw/data/a": b"staff",
        "hw/driver.c": b"staff",
        "hw/list.c": b"own",
        "lib/in.txt": b"own",
    }


def test_case_files_cannot_escape_the_working_directory(tmp_path):
    write_files(tmp_path, {"outside/secret": "secret", "program/own": "own"})
    directory = tmp_path / "program"
    (directory / "link").symlink_to(tmp_path / "outside")
    (directory / "dangling").symlink_to(tmp_path / "outside/new")
    os.mkfifo(directory / "pipe")
    names = ("own", "own/x", "../outside/new", f"{tmp_path}/outside/new", "link/new", "dangling")
    case_files.write_input_files(tuple((name, b"case") for name in (*names, "a/b")), str(directory))
    assert os.listdir(tmp_path / "outside") == ["secret"]
    requested_names = ("link", "link/secret", "../outside/secret", "pipe", "absent", "own", "a")
    assert case_files.collect_output_files(requested_names, str(directory), 5) == (
        ("own", b"own"),
        ("a/b", b"ca"),
    )
