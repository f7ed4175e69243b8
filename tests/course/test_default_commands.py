"""A submission without a script or Makefile gets its directory and commands from its sources."""

import pytest

C_MAIN = "int main(void) { return 0; }"
JAVA_MAIN = "public class %s { public static void main(String[] args) {} }"
GUARD = "if __name__ == '__main__':\n    pass\n"
POM = "<project><dependencies><dependency>%s</dependency></dependencies></project>"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"my {x}.py": ""}, "python3 './my {x}.py'"),
        ({"hw/helper.py": GUARD, "hw/main.py": ""}, "python3 ./main.py"),
        ({"board.py": GUARD, "solve.py": "from board import Board"}, "python3 ./solve.py"),
        ({"solve.py": "", "test_solve.py": GUARD, "run.sh": ""}, "python3 ./solve.py"),
        ({"main.py": "", "old/main.py": ""}, "python3 ./main.py"),
        ({"solve.py": "", "fast.c": "/* int main() */"}, "python3 ./solve.py"),
        ({"app/__init__.py": "", "app/main.py": "from . import x"}, "python3 -m app.main"),
        ({"main.py": "import os", "requirements.txt": "pytest"}, "python3 ./main.py"),
        ({"Solver.java": JAVA_MAIN % "Solver", "plot.py": GUARD}, "java -cp .classes Solver"),
        (
            {"hw/src/a/b/App.java": "package a.b;" + JAVA_MAIN % "App", "hw/bin/a/b/App.class": ""},
            "java -cp .classes a.b.App",
        ),
        (
            {"x.java": "class A { class B {} } class C { static class D { void main() {} } }"},
            "java -cp .classes 'C$D'",
        ),
        ({"Compact.java": "void main() {}"}, "java -cp .classes Compact"),
        (
            {"pom.xml": POM % "<scope>test</scope>", "src/main/java/A.java": JAVA_MAIN % "A"},
            "java -cp .classes A",
        ),
        (
            {
                "hw/pom.xml": POM % "" + "<mainClass>B</mainClass>",
                "hw/src/main/java/A.java": JAVA_MAIN % "A",
                "hw/src/main/java/B.java": JAVA_MAIN % "B",
            },
            "java -cp 'target/classes:.libraries/*' B",
        ),
        (
            {"package.json": '{"scripts": {"start": "node b.js"}}', "a.js": "", "b.js": ""},
            "node b.js",
        ),
        ({"package.json": "[", "index.js": "", "node_modules/x/main.js": ""}, "node ./index.js"),
    ],
)
def test_run_command(read_student, files, expected):
    assert read_student(files).inferred_commands.run == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.cxx": C_MAIN, "b.c": ""}, "g++ -O2 -std=gnu++23 ./a.cxx ./b.c -o"),
        ({"main.c": C_MAIN, "demo.c": C_MAIN, "list.c": ""}, "gcc -O2 ./list.c ./main.c -o"),
        ({"main.c": '#include "list.c"\n' + C_MAIN, "list.c": ""}, "gcc -O2 ./main.c -o"),
        ({"hw/src/a.c": C_MAIN, "hw/include/a.h": ""}, "-idirafter ./include ./src/a.c -o"),
        (
            {"a.c": C_MAIN, "gen_moves.c": "", "a_test.c": "#include <criterion/criterion.h>"},
            "gcc -O2 ./a.c ./gen_moves.c -o",
        ),
        (
            {"main.ml": "Board.x", "board.ml": "let () = ()", "bench.ml": "let () = ()"},
            "-sort ./board.ml ./main.ml)",
        ),
        (
            {"package.json": '{"scripts": {"start": "tsc && node dist/a.js"}}', "a.ts": ""},
            "--no-fund && npx tsc",
        ),
        (
            {"a.c": C_MAIN, "out/CMakeCache.txt": "", "out/Makefile": "", "out/id.c": C_MAIN},
            "gcc -O2 ./a.c -o",
        ),
        (
            {"Main.java": JAVA_MAIN % "Main", "MainTest.java": "", "module-info.java": ""},
            "-cp .classes ./Main.java",
        ),
        ({"upload.java": JAVA_MAIN % "Main"}, 'cp ./upload.java "$TMPDIR"/Main.java && javac'),
        ({"Cargo.toml": "[package]\nname = 'hw'", "src/main.rs": "fn main() {}"}, "--bin hw "),
        ({"go.mod": "", "cmd/hw/x.go": "func main() {}", "lib.go": ""}, "run-stdin-test ./cmd/hw"),
    ],
)
def test_build_command(read_student, files, expected):
    assert expected in read_student(files).inferred_commands.build


@pytest.mark.parametrize(
    "files",
    [
        {"A.java": JAVA_MAIN % "A", "B.java": JAVA_MAIN % "B"},
        {"main.c": C_MAIN, "main.py": ""},
        {"v1/main.py": "", "v2/main.py": ""},
    ],
)
def test_ambiguous_entry_point_names_candidates(read_student, files):
    entrant = read_student(files)
    assert entrant.program is None
    assert f"ambiguous entry point: {', '.join(files)};" in entrant.problems[0]


def test_script_among_test_cases_is_not_a_program(read_student):
    assert read_student({"tests/1.in": "", "tests/make_cases.py": ""}).program is None


def test_makefile_takes_precedence(read_student):
    assert read_student({"Makefile": "", "main.py": ""}).inferred_commands is None


def test_assignment_directory_is_the_root(read_student):
    entrant = read_student({"hw1/main.py": "", "hw2/src/solve.py": ""}, folder="hw2")
    assert entrant.inferred_commands.run == "python3 ./src/solve.py"


@pytest.mark.parametrize("artifact", ["bin/Main.class", "lab.iml", "nbproject/project.xml"])
def test_artifacts_do_not_move_the_root_of_configured_commands(read_student, artifact):
    files = {"lab/src/Main.java": "", f"lab/{artifact}": ""}
    entrant = read_student(files, build="javac *.java", run="java Main")
    assert (entrant.program / "Main.java").is_file()
