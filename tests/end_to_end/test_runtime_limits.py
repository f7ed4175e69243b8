"""Runtimes follow the course's limits, and nothing that the harness sets reaches their output."""

import json
import os
import shutil

import pytest

from tests.classroom import read_failures, read_points, run_cli, write_files

pytestmark = pytest.mark.slow

LINE_COUNT = 60_000  # several times a pipe's capacity
DEPTH = 200_000  # far more than any runtime's default stack holds
# Each program allocates several times `memory_mb` in garbage, recurses, and prints many lines.
JAVA_SOURCE = """public class Main {
    static volatile byte[] garbage;
    static int count(int n) { return n == 0 ? 0 : count(n - 1) + 1; }
    public static void main(String[] args) {
        for (int i = 0; i < 10_000; i++) garbage = new byte[100_000];
        int depth = count(new java.util.Scanner(System.in).nextInt());
        System.out.print((depth + "\\n").repeat(%d));
    }
}"""
NODE_SOURCE = """const count = n => n === 0 ? 0 : count(n - 1) + 1;
for (let i = 0; i < 1000; i++) globalThis.garbage = new Array(100000).fill(i);
const depth = count(Number(require("fs").readFileSync(0)));
process.stdout.write(`${depth}\\n`.repeat(%d));
process.exit(0);"""
RUBY_SOURCE = 'def count(n) = n.zero? ? 0 : count(n - 1) + 1\nprint "#{count(gets.to_i)}\\n" * %d'
PROGRAMS = {
    "java": ("Main.java", JAVA_SOURCE, "javac Main.java", "java Main 2>&1 | cat"),
    "node": ("main.js", NODE_SOURCE, "", "node main.js 2>&1"),
    "ruby": ("main.rb", RUBY_SOURCE, "", "ruby main.rb 2>&1"),
}


def run_class(directory, settings, files, expected_output):
    path_setting = json.dumps(os.environ.get("TOURNAMENT_TEST_PATH", "").split())
    files["tournament.toml"] = f'kind = "pairs"\npath = {path_setting}\n{settings}'
    files |= {"suites/instructor/1.in": f"{DEPTH}\n", "suites/instructor/1.out": expected_output}
    run_cli("run", write_files(directory / "class", files), "--out", directory / "results")
    assert read_failures(directory / "results") == {}
    return read_points(directory / "results")


@pytest.mark.parametrize("command", PROGRAMS)
def test_program_within_the_limits_passes(tmp_path, command):
    if not shutil.which(command):
        pytest.skip(f"{command} is not installed")
    file_name, source, build_command, run_command = PROGRAMS[command]
    settings = f'build = "{build_command}"\nrun = "{run_command}"\n'
    settings += "[limits]\nmemory_mb = 256\ntimeout = 20"
    files = {f"implementations/correct/{file_name}": source % LINE_COUNT}
    assert run_class(tmp_path, settings, files, f"{DEPTH}\n" * LINE_COUNT)["correct"][0] == 1


@pytest.mark.skipif(not shutil.which("javac"), reason="javac is not installed")
def test_jvm_that_bypasses_the_wrapper_prints_no_banner(tmp_path):
    settings = 'run = "javac Main.java 2>&1 && java Main 2>&1"\n'
    settings += 'env = { JAVA_TOOL_OPTIONS = "-Dcourse=yes" }\n[limits]\ntimeout = 20'
    source = """class Main { public static void main(String[] args) {
        System.out.println(System.getProperty("course") + (Runtime.getRuntime().maxMemory() >> 30));
    } }"""
    files = {"implementations/correct/Main.java": source}
    assert run_class(tmp_path, settings, files, "yes0\n")["correct"][0] == 1
