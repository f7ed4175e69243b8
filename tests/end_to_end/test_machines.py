"""The shell and the machine never change a grade: a program either works or is unjudged."""

import json
import shutil
import sys

import pytest

import tournament
from tests.classroom import build_cli_command, make_class, read_failures, write_files
from tests.process.machines import run_with_traits

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux"),
]
needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
DEEP_RECURSION_SOURCE = """#include <stdio.h>
int recurse(int n) { volatile char frame[100] = {0}; return n ? recurse(n - 1) + frame[0] : 0; }
int main(void) { puts(recurse(400000) ? "no" : "ok"); }"""
PROCESS_POOL_SOURCE = """#!/usr/bin/env python3
import multiprocessing
if __name__ == "__main__":
    with multiprocessing.Pool(2) as pool:
        print(*pool.map(str.lower, ["OK"]))"""


def write_single_case_class(directory, programs, settings=""):
    """Write `directory`/class with one case, whose expected output is `ok`."""
    files = {"suites/instructor/1.in": "\n", "suites/instructor/1.out": "ok\n"}
    for name, program_files in programs.items():
        program_files = (
            {"run-stdin-test": program_files} if isinstance(program_files, str) else program_files
        )
        files |= {f"implementations/{name}/{file}": text for file, text in program_files.items()}
    return write_files(
        directory / "class", files | {"tournament.toml": f'kind = "pairs"\n{settings}'}
    )


def make_c_program_files(source):
    return {"main.c": source, "Makefile": "all:\n\tcc main.c -o run-stdin-test\n"}


def run_class_on_machine(machine, directory, **options):
    """Run the API in a subprocess that simulates `machine`. Return [verdicts, faults] by name."""
    script = (
        "import json, sys, tournament\n"
        f"results = tournament.run('class', **{options!r})\n"
        "faults = {name: result.fault for name, result in results.program_results.items()}\n"
        "json.dump([results.verdicts.iloc[:, 0].to_dict(), faults], sys.stdout)"
    )
    return json.loads(run_with_traits(machine, [sys.executable, "-c", script], cwd=directory))


@needs_cc
@pytest.mark.parametrize("no_sandbox", [False, True])
def test_programs_inherit_no_process_state_from_the_shell(tmp_path, no_sandbox):
    inspection_script = """#!/usr/bin/env python3
import os, re, resource
status = open("/proc/self/status").read()
ignored, blocked = (int(re.search(f + r":\\s(\\w+)", status)[1], 16) for f in ("SigIgn", "SigBlk"))
ignored &= ~(3 << 31)  # signals 32 and 33 are reserved by the C library
assert ignored == 1 << 12 | 1 << 24 and not blocked, status  # Python ignores SIGPIPE and SIGXFSZ
assert os.umask(0) == 0o022 and not {"LC_ALL", "LANGUAGE", "TZ"} & set(os.environ)
soft = [resource.getrlimit(getattr(resource, "RLIMIT_" + name))[0]
        for name in "STACK NOFILE FSIZE CPU AS".split()]
assert soft == [256 << 20, 4096, *[resource.RLIM_INFINITY] * 3], soft
print("ok")"""
    write_single_case_class(
        tmp_path,
        {"recurses": make_c_program_files(DEEP_RECURSION_SOURCE), "inspects": inspection_script},
    )
    verdicts, _ = run_class_on_machine("unusual_shell", tmp_path, no_sandbox=no_sandbox)
    assert verdicts == {"recurses": "pass", "inspects": "pass"}
    assert (
        tournament.run(tmp_path / "class", out=tmp_path / "results", no_sandbox=no_sandbox).launches
        == 0
    )


@needs_cc
def test_the_stack_limit_comes_from_the_settings_not_the_shell(tmp_path):
    write_single_case_class(
        tmp_path, {"recurses": make_c_program_files(DEEP_RECURSION_SOURCE), "wrong": "echo no"}
    )
    verdicts, faults = run_class_on_machine("low_stack_limit,ordinary_user", tmp_path)
    assert verdicts == {"recurses": "unjudged", "wrong": "wrong"}
    assert "ulimit -H -s" in faults["recurses"]
    assert run_class_on_machine("ordinary_user", tmp_path)[0]["recurses"] == "pass"
    write_single_case_class(tmp_path, {}, "[limits]\nstack_mb = 8")
    assert run_class_on_machine("low_stack_limit,ordinary_user", tmp_path)[0]["recurses"] == "crash"


@needs_cc
def test_with_no_namespace_a_program_works_or_is_unjudged_and_a_ruling_decides(tmp_path):
    programs = {
        "writes": "echo ok > /tmp/note && cat /tmp/note",
        "pools": PROCESS_POOL_SOURCE,
        "tmpfile": make_c_program_files(
            '#include <stdio.h>\nint main(void) { fclose(tmpfile()); puts("ok"); }'
        ),
        "hides-the-name": "name=/t; echo ok > ${name}mp/note && cat ${name}mp/note",
        "enters": "cd /tmp 2>/dev/null && echo ok",
        "pretends": "echo '/tmp/note: Permission denied' >&2; exit 1",
        "has-a-bug": "echo no > /tmp/note && cat /tmp/note /tmp/missing",
        "peeks": f"cat {tmp_path}/class/suites/instructor/1.out",
        "opens-a-socket": "python3 -c 'import socket; socket.socket(); print(\"ok\")'",
    }
    write_single_case_class(tmp_path, programs, "[entrants.pretends]\nat_fault = true")
    verdicts, faults = run_class_on_machine("no_namespaces", tmp_path)
    assert verdicts == {
        **dict.fromkeys(["writes", "pools", "tmpfile", "hides-the-name"], "pass"),
        **dict.fromkeys(["pretends", "has-a-bug", "peeks", "opens-a-socket"], "crash"),
        "enters": "unjudged",
    }
    assert "user namespaces" in faults["enters"] and "at_fault" in faults["enters"]
    run_with_traits(
        "no_namespaces", build_cli_command("run", "class"), expected_status=1, cwd=tmp_path
    )
    assert (tmp_path / "results/gradebook.csv").read_text().count(",unjudged") == 1


def test_verdicts_when_the_seccomp_listener_is_already_in_use(tmp_path):
    write_single_case_class(
        tmp_path, {"plain": "echo ok", "wrong": "echo no", "pools": PROCESS_POOL_SOURCE}
    )
    verdicts, _ = run_class_on_machine("listener_in_use", tmp_path)
    assert verdicts == {"plain": "pass", "wrong": "wrong", "pools": "pass"}
    verdicts, _ = run_class_on_machine("no_namespaces,listener_in_use", tmp_path)
    assert verdicts == {"plain": "pass", "wrong": "wrong", "pools": "unjudged"}


@pytest.mark.skipif(
    bool(shutil.which("kotlinc") or shutil.which("swipl")), reason="kotlinc or swipl is installed"
)
def test_a_missing_toolchain_is_distinguished_from_a_global_failure_in_a_stream(tmp_path):
    programs = {
        "direct": "#!/usr/bin/env swipl\n",
        "pipeline": "swipl main.pl | cat",
        "silent": "swipl main.pl 2> /dev/null",
        "carries-on": "kotlinc Main.kt; ls Main.jar",
        "ruled": "echo 'swipl: not found' >&2; exit 127",
        "mistypes": "pyhton3 main.py",
        "dead": "exit 1",
    }
    class_directory = make_class(
        tmp_path / "class", programs, {"author": "AT"}, "[entrants.ruled]\nat_fault = true"
    )
    write_files(class_directory, {"implementations/builds/Makefile": "all:\n\tkotlinc Main.kt\n"})
    results = tournament.run(class_directory, out=tmp_path / "results")
    unjudged = {
        name for name, program_result in results.program_results.items() if program_result.fault
    }
    assert unjudged == {"direct", "pipeline", "silent", "carries-on", "builds"}
    assert set(read_failures(tmp_path / "results")) == {"ruled", "mistypes", "dead"}
    assert not any(results.program_results[name].global_failure for name in unjudged)


def test_a_script_that_compiles_on_first_use_does_not_time_out(tmp_path):
    """The script's compile step, `make`, takes longer than the launch timeout."""
    slow_makefile = "all: $(HOME)/cache\n$(HOME)/cache:\n\tsleep 1.5; echo ok > $@\n"
    programs = {
        "caches": {"run-stdin-test": "make -sf rules && cat ~/cache", "rules": slow_makefile},
        "starts-once": "set -e; mkdir out; make -v >/dev/null; echo ok",
        "appends": "make -v >/dev/null; echo ok >> log; cat log",
    }
    class_directory = write_single_case_class(tmp_path, programs, "[limits]\ntimeout = 0.5")
    results = tournament.run(class_directory, out=tmp_path / "results")
    assert results.verdicts.iloc[:, 0].to_dict() == dict.fromkeys(programs, "pass")


def test_doctor_prints_the_settings_that_fix_a_toolchain(tmp_path):
    tools_directory = write_files(
        tmp_path / "tools", {"bin/lua": '#!/bin/sh\n. "${0%/*}/../lib/run"', "lib/run": "cat"}
    )
    (tools_directory / "bin/lua").chmod(0o755)
    env = {"PATH": f"{tools_directory}/bin:/usr/bin:/bin"}
    if shutil.which("lua"):
        pytest.skip("Lua is installed")
    class_directory = write_files(tmp_path / "class", {"tournament.toml": ""})
    output = run_with_traits(
        "",
        build_cli_command("doctor", class_directory, "--only", "Lua"),
        expected_status=1,
        env=env,
    )
    assert output.splitlines()[-1] == f'path = ["{tools_directory}/bin"]'
    write_files(class_directory, {"tournament.toml": output.splitlines()[-1]})
    assert "Network: closed" in run_with_traits(
        "", build_cli_command("doctor", class_directory, "--only", "lua"), env=env
    )
    run_with_traits(
        "", build_cli_command("doctor", class_directory, "--only", "cobol"), expected_status=2
    )


def test_a_comment_about_multiprocessing_does_not_change_imports(tmp_path):
    program_files = {
        "run-stdin-test": "#!/usr/bin/env python3\n# no multiprocessing\nimport pickle\n"
    }
    write_single_case_class(tmp_path, {"shadows": program_files | {"pickle.py": "print('ok')"}})
    assert run_class_on_machine("", tmp_path)[0] == {"shadows": "pass"}
