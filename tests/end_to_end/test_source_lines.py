"""Feedback names the source line of a C or C++ failure. The program doubles a number."""

import shutil

import pytest

import tournament
from tests.classroom import run_cli, write_files

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not all(map(shutil.which, ["gcc", "g++", "make", "valgrind"])),
        reason="needs gcc, g++, make and valgrind",
    ),
]

HEADER = """#include <stdio.h>
#include <stdlib.h>
int main(void) {
    int n;
    if (scanf("%d", &n) != 1) return 1;
"""
# Each body starts on line 6.
BODIES = {
    "null": 'int *volatile p = NULL;\n*p = n;\nprintf("%d", *p * 2);',
    "freed": 'int *p = malloc(4);\n*p = n;\nfree(p);\nprintf("%d", *p * 4 + 1);',
    "uninitialised": 'int sum;\nsum += n * 4 + 1;\nprintf("%d", sum | 1);',
    "uninitialised-byte": "char text[2];\nputchar(33);\nputchar(text[1]);",
    "prints-eof": 'printf("%d", n * 2);\ngetchar();\nputchar(getchar());',
    "triples": 'printf("%d", n * 3);',
    "hidden-only": 'printf("%d", n * 2 + (n == 777));\nreturn 1 / (n - 777) * 0;',
}
SUITE = {"small.in": "4\n", "small.out": "8\n", "secret.in": "777\n", "secret.out": "1554\n"}
OVERRUN = '#include <cstdio>\nint main() {\nint *a = new int[2]{};\nprintf("%d", a[2] | 1);\n}\n'


@pytest.fixture(scope="module")
def class_directory(tmp_path_factory):
    files = {f"suites/instructor/{name}": text for name, text in SUITE.items()}
    for name, body in BODIES.items():
        files[f"implementations/{name}/src/my code.c"] = f"{HEADER}{body}\n}}\n"
        files[f"implementations/{name}/Makefile"] = (
            "all:\n\tcd src && $(CC) -c 'my code.c' -o code.o\n"
            "\t$(CC) src/code.o -o program\n\tmv program run-stdin-test\n"
        )
    files["implementations/overrun/main.cpp"] = OVERRUN
    files["tournament.toml"] = 'kind = "pairs"\nhidden = ["secret.in"]\n'
    return write_files(tmp_path_factory.mktemp("class"), files)


@pytest.fixture(scope="module")
def results(class_directory):
    return tournament.run(class_directory, out=class_directory / "results", jobs=2)


@pytest.mark.parametrize(
    ("name", "verdict", "expected"),
    [
        ("null", "crash", "uses a null pointer\n  | at src/my code.c, line 7: *p = n;"),
        ("freed", "wrong", "freed at src/my code.c, line 8: free(p);"),
        ("freed", "wrong", "It uses memory after freeing it, at src/my code.c, line 9: printf("),
        ("uninitialised", "wrong", "never initialised, at src/my code.c, line 8: printf("),
        ("uninitialised-byte", "wrong", "never initialised, at src/my code.c, line 8: putchar("),
        ("prints-eof", "wrong", "0xff (EOF as a character), at src/my code.c, line 8: putchar("),
        ("overrun", "wrong", "at main.cpp, line 4: printf("),
    ],
)
def test_feedback_names_the_line(class_directory, results, name, verdict, expected):
    assert expected in (class_directory / f"results/feedback/{name}.txt").read_text()
    assert set(results.verdicts.loc[name]) == {verdict}


@pytest.mark.parametrize("name", ["triples", "hidden-only"])
def test_a_plain_or_hidden_failure_has_no_line(results, name):
    result = results.program_results[name]
    assert len(result.failed_indexes)
    assert not any(observation.source_error for observation in result.observations)


def test_the_site_has_no_source_line(class_directory, results):
    paths = [path for path in (class_directory / "results/site").rglob("*") if path.is_file()]
    assert paths
    assert not any(b"my code.c" in path.read_bytes() for path in paths)


def test_a_second_run_launches_nothing(class_directory, results):
    second_results = tournament.run(class_directory, out=class_directory / "results", jobs=2)
    assert second_results.launches == 0
    assert any(o.source_error for o in second_results.program_results["null"].observations)


def test_check_names_the_line(tmp_path):
    source = f"{HEADER}{BODIES['null']}\n}}\n"
    files = {"main.c": source, "tournament.toml": 'kind = "pairs"\n', "a.in": "4\n", "a.out": "8\n"}
    output = run_cli("check", cwd=write_files(tmp_path, files), status=1)
    assert "at main.c, line 7: *p = n;" in output


def test_a_fuzzing_finding_has_its_line(tmp_path):
    files = {
        "tournament.toml": 'kind = "pairs"\nreference = "instructor"\n',
        "implementations/instructor/main.c": HEADER + 'printf("%d", n > 0);\n}\n',
        "implementations/divides/main.c": HEADER + 'printf("%d", 100 / (n > 0 ? n : 0) >= 0);\n}\n',
        "suites/instructor/a.in": "1\n",
    }
    results = tournament.fuzz(
        write_files(tmp_path / "class", files), out=tmp_path / "out", cases=20
    )
    assert results.fuzz.findings
    assert (
        "divides by zero\n  | at main.c, line 6"
        in (tmp_path / "out/feedback/divides.txt").read_text()
    )
