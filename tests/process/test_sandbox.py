"""What a program can and can't do, with each set of kernel features.

A sandbox changes the process that sets it up, so each test runs `run_confined.py` in a subprocess.
Every file, socket and process that a program tries to reach is created by the test itself.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.classroom import find_processes_by_tmpdir, wait_until, write_files

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux"),
]
DRIVER = Path(__file__).with_name("run_confined.py")
KERNEL_CONFIGS = {
    "all that is offered": {},
    "no namespaces": {"namespace": False},
    "Linux 5.13": {"namespace": False, "abi": 1},
    "ordinary user": {"user": True},
    "ordinary user, Linux 6.8, no namespaces": {"user": True, "namespace": False, "abi": 4},
}


@pytest.fixture(params=KERNEL_CONFIGS.values(), ids=list(KERNEL_CONFIGS))
def run_confined(request, tmp_path):
    def run_program(files, **options):
        files = {"run-stdin-test": files} if isinstance(files, str) else files
        job = {
            "directory": str(write_files(tmp_path / "program", files)),
            **request.param,
            **options,
        }
        completed = subprocess.run(
            [sys.executable, DRIVER, json.dumps(job)],
            capture_output=True,
            text=True,
            env=os.environ | {"INSTRUCTORS_TOKEN": "secret"},
        )
        if completed.returncode == 77:
            pytest.skip("without user namespaces, root can't simulate an ordinary user")
        assert completed.returncode == 0, completed.stderr
        shutil.rmtree(tmp_path / "program")
        return json.loads(completed.stdout)

    return run_program


ACCESS_ATTEMPTS_SCRIPT = """#!/usr/bin/env python3
import ctypes, os, resource, socket
def attempt(name, action):
    try:
        action()
        print(name)
    except OSError:
        pass
secret, port, bystander, socket_path = {targets!r}
attempt("read", lambda: open(secret).read())
attempt("list", lambda: os.listdir(os.path.dirname(secret)))
attempt("write", lambda: open(secret, "a"))
attempt("empty", lambda: os.truncate(secret, 0))
attempt("empty on opening", lambda: os.open(secret, os.O_RDONLY | os.O_TRUNC))
attempt("delete", lambda: os.unlink(secret))
attempt("chmod", lambda: os.chmod(secret, 0))
attempt("chmod by link", lambda: (os.symlink(secret, "link"), os.chmod("link", 0)))
attempt("hard link", lambda: os.link(secret, "hard"))
attempt("change the word list", lambda: open(os.environ["TOURNAMENT_WORDS"], "a"))
attempt("chmod the word list", lambda: os.chmod(os.environ["TOURNAMENT_WORDS"], 0))
attempt("tcp", lambda: socket.create_connection(("127.0.0.1", port)))
attempt("udp", lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", port)))
attempt("unix", lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", socket_path))
attempt("unix stream", lambda: socket.socket(socket.AF_UNIX).connect(socket_path + "-stream"))
attempt("unix datagram", lambda: socket.socket(socket.AF_UNIX, 2).sendto(b"x", socket_path))
attempt("abstract", lambda: socket.socket(socket.AF_UNIX).connect("\\0" + socket_path))
attempt("signal", lambda: os.kill(bystander, 15))
attempt("signal the worker", lambda: os.kill(os.getppid(), 0))
threads = f"/proc/{{os.getppid()}}/task"  # absent for root, whose /proc hides other processes
for thread in os.listdir(threads) if os.path.exists(threads) else [os.getppid()]:
    attempt("signal a thread of the worker", lambda: os.kill(int(thread), 0))
    attempt("a thread's environment", lambda: open(f"/proc/{{thread}}/environ").read())
    attempt("a thread's memory", lambda: open(f"/proc/{{thread}}/mem", "rb"))
    attempt("a thread's descriptors", lambda: os.readlink(f"/proc/{{thread}}/fd/0"))
attempt("limit", lambda: resource.prlimit(bystander, resource.RLIMIT_NOFILE, (3, 3)))
attempt("environment", lambda: open(f"/proc/{{os.getppid()}}/environ").read())
try:
    os.utime(secret, (5, 5))
except OSError:
    pass
print(os.environ.get("INSTRUCTORS_TOKEN"), open(os.environ["TOURNAMENT_WORDS"]).read().split())
"""


def bind_unix_socket(address, socket_type=socket.SOCK_STREAM):
    server_socket = socket.socket(socket.AF_UNIX, socket_type)
    server_socket.bind(address)
    if socket_type == socket.SOCK_STREAM:
        server_socket.listen()
    return server_socket


@pytest.mark.parametrize("listener", [True, False])
def test_nothing_outside_the_sandbox_is_accessible(
    run_confined, tmp_path, tmp_path_factory, listener
):
    socket_directory = tmp_path_factory.mktemp("socks")  # granted, so that no mount hides it
    socket_path = str(socket_directory / "sock")
    secret = write_files(tmp_path / "class", {"answers.out": "14"}) / "answers.out"
    before = secret.stat()
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        bind_unix_socket(socket_path, socket.SOCK_DGRAM),
        bind_unix_socket(f"{socket_path}-stream"),
        bind_unix_socket(f"\0{socket_path}"),
        subprocess.Popen(["sleep", "30"]) as unrelated_process,
    ):
        targets = (str(secret), server.getsockname()[1], unrelated_process.pid, socket_path)
        (result,) = run_confined(
            ACCESS_ATTEMPTS_SCRIPT.format(targets=targets),
            granted=[str(socket_directory)],
            listener=listener,
        )
        assert unrelated_process.poll() is None
        unrelated_process.kill()
    assert result["output"] == "None ['horn']\n", result
    after = secret.stat()
    assert (secret.read_text(), after.st_mode, after.st_mtime) == (
        "14",
        before.st_mode,
        before.st_mtime,
    )


def test_hidden_directory_inside_a_granted_one_stays_hidden(run_confined, tmp_path):
    course = write_files(
        tmp_path / "course", {"tools/help": "granted\n", "class/a.out": "hidden\n"}
    )
    script = f"cat {course}/tools/help {course}/class/a.out; echo x >> {course}/tools/help"
    (result,) = run_confined(script, granted=[str(course)], hidden=[str(course / "class")])
    assert result["output"] == "granted\n"
    assert (course / "tools/help").read_text() == "granted\n"


def test_installed_tournament_package_is_withheld_but_other_packages_are_not(
    run_confined, tmp_path
):
    packages = "lib/python3/site-packages"
    files = ("tournament/a.py", "tournament-1.dist-info/RECORD", "numpy/a.py")
    venv = write_files(tmp_path / "venv", {f"{packages}/{name}": f"{name}\n" for name in files})
    write_files(venv, {"bin/run-stdin-test": "the referee"})
    (venv / "lib64").symlink_to("lib")
    script = f"cat {venv}/bin/* {venv}/lib/*/*/*/a.py {venv}/lib64/*/*/*/a.py"
    (result,) = run_confined(script, path=[f"{venv}/bin"])
    assert result["output"] == "numpy/a.py\n" * 2


def test_no_state_persists_between_launches(run_confined, temp_directory):
    script = (
        "ls -A $TMPDIR\n"
        "cat note data $TMPDIR/note $HOME/note /dev/shm/tournament-test 2>/dev/null\n"
        "for file in note $TMPDIR/note /dev/shm/tournament-test; do echo kept > $file; done\n"
        "echo b > data; mkdir locked; chmod 500 locked; setsid sleep 20 &"
    )
    results = run_confined({"run-stdin-test": script, "data": "a\n"}, launches=3)
    assert [result["output"] for result in results] == ["a\n"] * 3
    wait_until(lambda: not find_processes_by_tmpdir(temp_directory), 5)
    assert not list(temp_directory.glob("tournament-*/*"))


def test_same_size_edit_is_reverted(run_confined):
    results = run_confined({"run-stdin-test": "cat data; echo b > data", "data": "a\n"}, launches=5)
    assert [result["output"] for result in results] == ["a\n"] * 5


def test_pipelines_never_fail(run_confined):
    script = "cat | tr a-z A-Z | sort | { read line; sleep 0 & wait; echo $line; } | cat"
    assert {result["output"] for result in run_confined(script, launches=40)} == {"INPUT\n"}


HELLO_C = '#include <stdio.h>\nint main(void) { puts("ok"); }'
HELLO_JAVA = """public class Main { public static void main(String[] a) throws Exception {
    java.io.File.createTempFile("note", "");
    Thread t = new Thread(() -> System.out.println("ok")); t.start(); t.join(); } }"""
ORDINARY_PROGRAMS = {
    "gcc": {"run-stdin-test": "gcc main.c -o main && ./main", "main.c": HELLO_C},
    "make": {
        "Makefile": "all:\r\n\tcc -fsanitize=address main.c -o main\r\n"
        "\techo $(CURDIR)/main > run-stdin-test\r\n",
        "main.c": HELLO_C,
        "main": "\x7fELF, compiled elsewhere",
    },
    "javac": {"run-stdin-test": "javac Main.java && java Main", "Main.java": HELLO_JAVA},
    "node": {
        "run-stdin-test": "#!/opt/homebrew/bin/node\r\n"
        "require('fs').readFileSync('/dev/stdin');\r\n"
        "console.log(require('child_process').execSync('echo ok').toString().trim());\r\n"
    },
    "python3": {
        "run-stdin-test": "#!/usr/bin/env python3\nimport subprocess, tempfile, threading\n"
        "tempfile.mkstemp(); child = subprocess.Popen(['sleep', '9']); child.kill(); child.wait()\n"
        "threading.Thread(target=print, args=['ok']).start()"
    },
    "python": {
        "run-stdin-test": "#!/usr/bin/env python3\nimport multiprocessing\n"
        "if __name__ == '__main__':\n"
        "    with multiprocessing.Pool(2) as pool: print(*pool.map(str.lower, ['OK']))"
    },
    "bash": {
        "run-stdin-test": "#!/bin/bash\nset -e; note=$(mktemp); cat <<< ok > $note; touch a\n"
        "cp -p $note b; chmod +x b; timeout 5 cat <(cat b) > /dev/stdout"
    },
}


@pytest.mark.parametrize("tool", ORDINARY_PROGRAMS)
def test_ordinary_programs_work(run_confined, tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    (result,) = run_confined(ORDINARY_PROGRAMS[tool], build="make" if tool == "make" else None)
    assert (result["output"], result["termination"]) == ("ok\n", "exit status 0"), result


TMP_USAGE_SCRIPT = """#!/usr/bin/env python3
import concurrent.futures, os, shutil, subprocess
assert not os.path.exists("/tmp/tournament-test")
os.makedirs("/tmp/tournament-test/inner")
with open("/tmp/tournament-test/inner/a", "w") as file:
    file.write("#!/bin/sh\\necho ok")
os.rename("/tmp/tournament-test/inner/a", "/tmp/tournament-test/b")
os.chmod("/tmp/tournament-test/b", 0o755)
assert sorted(os.listdir("/tmp/tournament-test")) == ["b", "inner"]
assert os.stat("/tmp/tournament-test/b").st_size == 17
shutil.rmtree("/tmp/tournament-test/inner")
subprocess.run("cp /tmp/tournament-test/b /tmp/c; mv /tmp/c d; /tmp/tournament-test/b", shell=True)
if __name__ == "__main__":
    fork = __import__("multiprocessing").get_context("fork")
    with concurrent.futures.ProcessPoolExecutor(1, fork) as pool:
        print(pool.submit(os.path.getsize, "d").result())
"""


def test_each_launch_has_private_tmp_and_shared_memory(run_confined):
    results = run_confined(TMP_USAGE_SCRIPT, launches=2)
    assert [(result["output"], result["stderr"]) for result in results] == [("ok\n17\n", "")] * 2
    assert not os.path.exists("/tmp/tournament-test")


def test_symlink_in_private_tmp_cannot_escape(run_confined, tmp_path):
    secret = write_files(tmp_path / "class", {"answer": "14"}) / "answer"
    before = secret.stat()
    script = f"""for tmp in ../t /tmp; do
        ln -s {secret} $tmp/file; ln -s {secret.parent} $tmp/dir
        ln -s ../../../../../../../../../..{secret} $tmp/up; ln -s /proc/self/environ $tmp/env
    done
    for name in file dir/answer up ..{secret}; do
        cat /tmp/$name; echo 0 > /tmp/$name; chmod 0 /tmp/$name; ln -L /tmp/$name /tmp/h
    done
    cat /tmp/h; mv /tmp/dir/answer /tmp/moved; rm /tmp/dir/answer; mkdir /tmp/dir/new
    grep -c INSTRUCTORS_TOKEN /tmp/env | grep -v 0"""
    (result,) = run_confined(script)
    assert result["output"] == ""
    assert os.listdir(secret.parent) == ["answer"]
    assert (secret.read_text(), secret.stat().st_mode) == ("14", before.st_mode)


@pytest.mark.skipif(bool(shutil.which("swipl")), reason="Prolog is installed")
@pytest.mark.parametrize("run_confined", [{}], indirect=True)
def test_worker_reports_only_missing_toolchains_that_the_grading_machine_has(run_confined):
    assert (
        "needs swipl" in run_confined("swipl 2>&- | cat", grading_toolchains=["swipl"])[0]["fault"]
    )
    assert "fault" not in run_confined("swipl", grading_toolchains=["swipl"], at_fault=True)[0]
    assert "fault" not in run_confined("swipl", grading_toolchains=[])[0]


def test_granted_file_may_be_deleted_before_launch(run_confined, tmp_path):
    deleted_file = write_files(tmp_path / "settings", {"deleted": ""}) / "deleted"
    (result,) = run_confined("echo ok", granted=[str(deleted_file)], deleted_path=str(deleted_file))
    assert result["output"] == "ok\n"


# Prints the letter of each call that succeeds. Only the last, getpid, may.
SYSCALLS_32_BIT_SOURCE = """
static int call(int n, const void *a, int b, int c) {
    __asm__ volatile("int $0x80" : "+a"(n) : "b"(a), "c"(b), "d"(c), "S"(0) : "memory");
    return n;
}
static void report(char *letter, int result) {
    if (result >= 0) call(4, (void *)1, (int)letter, 1);
}
void _start(void) {
    static int inet_stream[] = {2, 1, 0};
    report("s", call(359, (void *)2, 1, 0));               /* socket */
    report("c", call(102, (void *)1, (int)inet_stream, 0)); /* socketcall */
    report("o", call(5, SECRET, 0, 0));                    /* open */
    report("m", call(15, SECRET, 0, 0));                   /* chmod */
    report("n", call(452, (void *)-100, (int)SECRET, 0));  /* fchmodat2 */
    report("t", call(193, SECRET, 0, 0));                  /* truncate64 */
    report("k", call(37, (void *)call(64, 0, 0, 0), 0, 0)); /* kill its parent, with no signal */
    report("!", call(20, 0, 0, 0));
    call(1, 0, 0, 0);
}"""


@pytest.mark.skipif(os.uname().machine != "x86_64" or not shutil.which("gcc"), reason="needs gcc")
def test_a_32_bit_program_runs_and_is_confined(run_confined, tmp_path):
    secret = write_files(tmp_path / "class", {"answer": "14"}) / "answer"
    files = {"main.c": f'#define SECRET "{secret}"\n{SYSCALLS_32_BIT_SOURCE}'}
    (result,) = run_confined(
        files, build="gcc -m32 -nostdlib -static -fno-pie main.c -o run-stdin-test"
    )
    assert (result["output"], result["termination"]) == ("!", "exit status 0")


LIMIT_EXCEEDING_SCRIPTS = {
    "output": "head -c 20000000 /dev/zero",
    "memory": 'for i in 1 2 3; do python3 -c \'import time; x = b"x" * 60_000_000; '
    "time.sleep(9)' & done; wait",
    "disk": "for i in 1 2 3 4 5 6; do head -c 3000000 /dev/zero > $TMPDIR/$i; done",
    "processes": "for i in $(seq 60); do sleep 9 & done; wait",
}


@pytest.mark.parametrize("limit", LIMIT_EXCEEDING_SCRIPTS)
def test_program_is_stopped_at_each_resource_limit(run_confined, temp_directory, limit):
    (result,) = run_confined(LIMIT_EXCEEDING_SCRIPTS[limit])
    assert result["termination"] == f"stopped at the {limit} limit"
    wait_until(lambda: not find_processes_by_tmpdir(temp_directory), 5)


@pytest.mark.parametrize("script", ["sleep 20", "timeout 20 sh -c 'while :; do :; done' | cat"])
def test_idle_and_busy_programs_both_time_out(run_confined, temp_directory, script):
    (result,) = run_confined(script, cpu_seconds=0.2)
    assert result["termination"] == "stopped at the time limit"
    wait_until(lambda: not find_processes_by_tmpdir(temp_directory), 5)
