"""Resource accounting and isolation of warm launches, and when the fork server restarts."""

import pytest

from tests.process.warm.driver import WarmJob, make_python_program, run_jobs
from tournament.core.case import Input
from tournament.core.observation import TerminationReason
from tournament.process.program_config import LaunchOptions

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("require_warm_start_support")]

WARM, COLD, TERMINAL = (
    LaunchOptions(),
    LaunchOptions(force_cold=True),
    LaunchOptions(use_terminal=True),
)
BUSY_LOOP_SOURCE = "import time\ndef spin(seconds):\n while time.process_time() < seconds: pass\n"


def launch_warm(files, *stdins, **limits):
    [result] = run_jobs(WarmJob(files, [(Input(stdin), WARM) for stdin in stdins], **limits))
    assert result.leaked_process_count == 0
    return result


def get_outputs(result):
    return [outcome.stdout.decode().strip() for outcome in result.outcomes]


def test_interleaved_cold_and_terminal_launches_restart_no_fork_server():
    files = make_python_program("import os\nprint(input())\nos._exit(0)")
    options = [WARM, COLD, TERMINAL, LaunchOptions(hash_seed=3)] * 2
    [result] = run_jobs(
        WarmJob(files, [(Input(b"line\n"), launch_options) for launch_options in options])
    )
    assert [outcome.is_warm for outcome in result.outcomes] == [True, False, True, False] * 2
    assert get_outputs(result) == ["", "", "line", ""] * 2  # only a terminal flushes each line
    assert result.server_start_count == 2


def test_a_case_with_more_than_stdin_runs_cold():
    cases = [Input(b"", args=("a",)), Input(b"", files=(("f", b""),)), Input(b"", env=(("A", ""),))]
    [result] = run_jobs(
        WarmJob(make_python_program("pass"), [(case, WARM) for case in [*cases, Input(b"")]])
    )
    assert [outcome.is_warm for outcome in result.outcomes] == [False, False, False, True]
    assert result.log_messages == [
        "some launches start cold: the case has arguments, files or environment variables"
    ]


def test_build_is_cold_and_does_not_select_the_strategy():
    job = WarmJob(
        {"source.txt": "print(input())"},
        [(Input(b"1"), WARM)],
        run_command="python3 main.py",
        build_command="cp source.txt main.py",
    )
    [result] = run_jobs(job)
    assert (get_outputs(result), result.outcomes[0].is_warm) == (["1"], True)
    assert (result.server_start_count, result.log_messages) == (1, [])


@pytest.mark.parametrize(
    "expression", ["random.random()", "os.urandom(8)", "os.getpid()", "time.time()", "clock()"]
)
def test_nondeterministic_values_differ_between_warm_launches(expression):
    imports = (
        "import random" if "random." in expression else "from time import perf_counter as clock"
    )
    result = launch_warm(
        make_python_program(f"import os, time\n{imports}\nx = {expression}\nprint(x, input())"),
        b"1",
        b"1",
    )
    assert all(outcome.is_warm for outcome in result.outcomes)
    assert len(set(get_outputs(result))) == 2


def test_startup_time_is_charged_to_every_launch():
    source = BUSY_LOOP_SOURCE + "sum(range(4 * 10**7))\ninput()\nspin(0.12)"
    # This leaves a CPU limit of 0.2 s: enough for the fork, but not for the start-up as well.
    low_limit = LaunchOptions(extra_seconds=-9.8)
    launches = [(Input(b"1"), options) for options in (WARM, low_limit, low_limit)]
    [result] = run_jobs(WarmJob(make_python_program(source), launches, cpu_seconds=10))
    assert [(outcome.termination, outcome.is_warm) for outcome in result.outcomes] == [
        (TerminationReason.EXITED, True),
        *[(TerminationReason.TIME, True)] * 2,
    ]
    assert result.server_start_count == 1


def test_limits_are_enforced_without_affecting_the_next_launch():
    source = BUSY_LOOP_SOURCE + "exec(input())\nprint('done')"
    actions = [b"spin(3)", b"time.sleep(3)", b"bytearray(b'x') * (150 << 20)"]
    actions += [b"print('x' * (2 << 20))", b"pass"]
    result = launch_warm(
        make_python_program(source), *actions, cpu_seconds=0.3, memory_megabytes=100
    )
    terminations = [
        TerminationReason.TIME,
        TerminationReason.TIME,
        TerminationReason.MEMORY,
        TerminationReason.OUTPUT,
        TerminationReason.EXITED,
    ]
    assert [outcome.termination for outcome in result.outcomes] == terminations
    # Over half of the memory limit is repeated cold. Under load, so are the last two launches.
    assert [outcome.is_warm for outcome in result.outcomes[:3]] == [True, True, False]
    assert result.server_start_count == 1


def test_memory_allocated_before_the_fork_counts():
    source = "held = bytearray(b'x') * (30 << 20)\nmore = bytearray(b'x') * (int(input()) << 20)"
    result = launch_warm(make_python_program(source), b"1", b"75", memory_megabytes=100)
    assert [(outcome.ok, outcome.is_warm) for outcome in result.outcomes] == [
        (True, True),
        (False, False),  # repeated cold, since it used over half of the limit
    ]


@pytest.mark.parametrize("start_up", ["sum(range(10**9))", "held = bytearray(b'x') * (60 << 20)"])
def test_a_start_up_that_takes_half_a_limit_is_tried_once(start_up):
    result = launch_warm(
        make_python_program(f"{start_up}\ninput()"),
        b"1",
        b"1",
        cpu_seconds=0.2,
        memory_megabytes=100,
    )
    assert (result.server_start_count, [outcome.is_warm for outcome in result.outcomes]) == (
        1,
        [False, False],
    )


def test_program_that_always_writes_files_falls_back_to_cold_starts():
    source = "import os\ninput()\nprint(os.path.exists('seen'))\nopen('seen', 'w').close()"
    result = launch_warm(make_python_program(source), *[b"1"] * 5)
    assert get_outputs(result) == ["False"] * 5
    assert result.server_start_count < 5


def test_a_launch_is_confined():
    source = "import socket\ninput()\ntry: socket.socket()\nexcept OSError: print('refused')"
    result = launch_warm(make_python_program(source), b"1")
    assert (get_outputs(result), result.outcomes[0].is_warm) == (["refused"], True)


def test_warm_starts_work_for_an_ordinary_user_without_namespaces():
    source = "import os\nprint(input(), os.getuid() != 0)\nos.kill(os.getpid(), 0)"
    [result] = run_jobs(
        WarmJob(make_python_program(source), [(Input(b"1"), WARM)] * 2), is_restricted=True
    )
    assert get_outputs(result) == ["1 True"] * 2
    assert [(outcome.ok, outcome.is_warm) for outcome in result.outcomes] == [(True, True)] * 2


FAKE_HANDSHAKE_SOURCE = """import mmap, os
{}
os.write(2, bytes(1))
try: os.read(2, 1)
except OSError: pass
os.read(0, 1)
{}"""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("count = mmap.mmap(-1, 1)", "count[0] += 1\nprint(count[0])"),
        ("f = os.open(__file__, 0)", "print(os.lseek(f, 1, os.SEEK_CUR))"),
    ],
)
def test_program_that_fakes_the_handshake_shares_no_state_between_launches(before, after):
    files = {
        "run-stdin-test": "PYTHONPATH=. python3 main.py",
        "main.py": FAKE_HANDSHAKE_SOURCE.format(before, after),
    }
    result = launch_warm(files, b"1", b"1", b"1")
    assert get_outputs(result) == ["1"] * 3
    assert result.cold_reason in (
        "the process has a shared memory mapping",
        "the process has open descriptors other than 0, 1 and 2",
    )


def test_modules_are_compiled_once_unless_that_could_reorder_a_set():
    source = """import sys
sys.addaudithook(lambda event, details: event == "compile" and print(details[1][-4:]))
import a, b"""
    files = make_python_program(source) | {"a.py": "x = 1", "b.py": "order = list({8, 0, 16})"}
    [result] = run_jobs(WarmJob(files, [(Input(b""), COLD)] * 6 + [(Input(b""), WARM)]))
    assert get_outputs(result)[0].split() == ["a.py", "b.py"]
    assert get_outputs(result)[-2:] == ["b.py", "b.py"]


@pytest.mark.parametrize(
    ("extra_files", "expected_start_count"), [({}, 2), ({"keyword.py": "own = 1"}, 1)]
)
def test_repeated_crashes_have_identical_outcomes(extra_files, expected_start_count):
    files = (
        make_python_program("import os\nprint(sorted(os.environ), input())\n[][0]") | extra_files
    )
    [result] = run_jobs(
        WarmJob(files, [(Input(b"a\n"), options) for options in [*[WARM] * 5, COLD]])
    )
    assert [outcome.is_warm for outcome in result.outcomes] == [*[True] * 5, False]
    assert all(outcome == result.outcomes[-1] for outcome in result.outcomes)
    assert result.server_start_count == expected_start_count


@pytest.mark.parametrize(
    "source",
    [
        "early = random.random()\ninput()\nprint(early)",
        "from random import random as draw\ninput()\nprint(draw())",
        "open(0).read()\nprint(random.random())",
    ],
)
def test_preloaded_random_module_differs_between_warm_launches(source):
    result = launch_warm(make_python_program(f"import random\n{source}"), b"a\n", b"a\n")
    assert all(outcome.is_warm for outcome in result.outcomes)
    assert len(set(get_outputs(result))) == 2


@pytest.mark.parametrize(
    ("source", "is_costly"),
    [
        ("import random, logging\ndata = b'a' * (9 << 20)\ninput()", False),
        ("input()\ndata = b'a' * (9 << 20)", True),
    ],
)
def test_launch_is_costly_if_it_loads_data_after_the_fork_point(source, is_costly):
    (outcome,) = launch_warm(make_python_program(source), b"a\n").outcomes
    assert (outcome.is_warm, outcome.is_costly) == (True, is_costly)
