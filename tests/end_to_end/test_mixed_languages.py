"""One class of programs in different languages passes with no `build` or `run` setting.

Set TOURNAMENT_ALL_TOOLCHAINS=1 to include the slow toolchains.
"""

import json
import os
import shutil

import pytest

from tests.classroom import read_points, run_cli, write_files

pytestmark = pytest.mark.slow

# Each program doubles a number. The keys are the commands that they require.
FAST_PROGRAMS = {
    "gcc": {
        "hw/include/twice.h": "int twice(int);",
        "hw/src/twice.c": "int twice(int n) { return 2 * n; }",
        "hw/src/cli.c": '#include <stdio.h>\n#include "twice.h"\n'
        'int main(void) { int n; scanf("%d", &n); printf("%d\\n", twice(n)); }',
    },
    "javac": {
        "hw/src/module-info.java": "module hw {}",
        "hw/src/lab/Twice.java": b"package lab; // caf\xe9\n"
        b"class Twice { static int apply(int n) { return 2 * n; } }",
        "hw/src/lab/TwiceTest.java": "package lab; import org.junit.Test; class TwiceTest {}",
        "hw/src/lab/Cli.java": "package lab; public class Cli { public static void main(String[] a)"
        "{ System.out.println(Twice.apply(new java.util.Scanner(System.in).nextInt())); } }",
        "hw/bin/lab/Cli.class": "stale",
    },
    "python3": {
        "twice.py": "FACTOR = 2",
        "cli.py": "import twice\nprint(int(input()) * twice.FACTOR)",
    },
    "node": {"index.js": "console.log(2 * require('fs').readFileSync(0, 'utf8'))"},
    "ruby": {"twice.rb": "puts 2 * gets.to_i"},
    "perl": {"twice.pl": 'print 2 * <STDIN>, "\\n";'},
    "bash": {"twice.sh": "read n; echo $((2 * n))"},
}
RUST_SOURCE = """fn main() {
    let line = std::io::stdin().lines().next().unwrap().unwrap();
    println!("{}", 2 * line.parse::<i32>().unwrap());
}"""
SLOW_PROGRAMS = {
    "g++": {
        "twice.cxx": "#include <iostream>\n"
        "int main() { int n; std::cin >> n; std::cout << 2uz * n << '\\n'; }"
    },
    "go": {
        "twice.go": "package main\nfunc twice(n int) int { return 2 * n }",
        "cli.go": 'package main\nimport "fmt"\n'
        "func main() { var n int; fmt.Scan(&n); fmt.Println(twice(n)) }",
    },
    "rustc": {"my program.rs": RUST_SOURCE},
    "cargo": {
        "Cargo.toml": '[package]\nname = "twice"\nedition = "2021"',
        "src/main.rs": RUST_SOURCE,
    },
    "ghc": {
        "Twice.hs": "module Twice where\ntwice :: Int -> Int\ntwice = (* 2)",
        "Cli.hs": "import Twice\nmain = readLn >>= print . twice",
    },
    "ocamlopt": {
        "twice.ml": "let apply n = 2 * n",
        "cli.ml": 'let () = Printf.printf "%d\\n" (Twice.apply (read_int ()))',
    },
    "racket": {"twice.rkt": "#lang racket/base\n(displayln (* 2 (read)))"},
    "polyc": {
        "twice.sml": "fun main () = print (Int.toString (2 * valOf (Int.fromString "
        '(TextIO.inputAll TextIO.stdIn))) ^ "\\n");'
    },
    "php": {"twice.php": '<?php echo 2 * (int) fgets(STDIN), "\\n";'},
    "lua": {"twice.lua": 'print(2 * io.read("n"))'},
}


def test_mixed_class_passes_without_settings(tmp_path):
    programs = FAST_PROGRAMS | (SLOW_PROGRAMS if os.getenv("TOURNAMENT_ALL_TOOLCHAINS") else {})
    commands = list(filter(shutil.which, programs))
    path_setting = json.dumps(os.environ.get("TOURNAMENT_TEST_PATH", "").split())
    files = {
        "tournament.toml": f'kind = "pairs"\npath = {path_setting}',
        "suites/instructor/1.in": "21\n",
        "suites/instructor/1.out": "42\n",
    }
    for command in commands:
        write_files(tmp_path / "class/implementations" / command, programs[command])
    write_files(tmp_path / "class", files)
    assert "run: python3 ./cli.py" in run_cli("run", "class", "--dry-run", cwd=tmp_path)
    run_cli("run", "class", cwd=tmp_path)
    points = read_points(tmp_path / "results")
    assert {command: points[command][0] for command in commands} == dict.fromkeys(commands, 1)
    assert "run: python3 ./cli.py" in (tmp_path / "results/feedback/python3.txt").read_text()
