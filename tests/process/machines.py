"""Run a command as it would run on a more restricted machine, or from an unusual shell.

As a script: machines.py TRAITS COMMAND..., with traits joined by commas. Each trait changes only
this process and its children.
"""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

SKIP_EXIT_STATUS = 77


def run_with_traits(traits, argv, expected_status=0, **options):
    """Run `argv` with `traits` and return stdout. Skip the test if they can't be simulated."""
    import pytest

    environment = os.environ | {"COLUMNS": "500"} | options.pop("env", {})
    argv = [sys.executable, __file__, traits, *map(str, argv)]
    completed = subprocess.run(argv, capture_output=True, text=True, env=environment, **options)
    if completed.returncode == SKIP_EXIT_STATUS:
        pytest.skip("this needs user namespaces")
    assert completed.returncode == expected_status, completed.stdout + completed.stderr
    assert "Traceback" not in completed.stderr, completed.stderr
    return completed.stdout


def simulate_ordinary_user():
    """Become uid 1000, with no capabilities after exec. It owns this user's files and Python."""
    from tournament.process.sandbox import kernel

    uid, gid = os.getuid(), os.getgid()
    try:
        kernel.call_libc("unshare", 0x10000000)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"1000 {uid} 1")
        Path("/proc/self/gid_map").write_text(f"1000 {gid} 1")
    except OSError:
        sys.exit(SKIP_EXIT_STATUS)


def simulate_no_namespaces():
    simulate_ordinary_user()
    Path("/proc/sys/user/max_user_namespaces").write_text("0")  # inside our own namespace only


def simulate_listener_in_use():
    """Run the command as a child while holding the listener, as WSL's mirrored networking does."""
    from tournament.process.sandbox import syscalls

    if os.getuid():
        syscalls.drop_privileges()
    allow_all_filter = syscalls.pyseccomp.SyscallFilter(syscalls.pyseccomp.ALLOW)
    syscalls._load_bpf(syscalls._export_bpf(allow_all_filter), syscalls._NEW_LISTENER)
    sys.exit(subprocess.run(sys.argv[2:]).returncode)


def simulate_unusual_shell():
    for limit, soft in (
        (resource.RLIMIT_STACK, 1 << 20),
        (resource.RLIMIT_NOFILE, 200),
        (resource.RLIMIT_FSIZE, 50 << 20),
        (resource.RLIMIT_CPU, 500),
        (resource.RLIMIT_AS, 64 << 30),
    ):
        resource.setrlimit(limit, (soft, resource.getrlimit(limit)[1]))
    for signal_number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGALRM):
        signal.signal(signal_number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGTERM])
    os.umask(0o077)
    os.environ.update(LC_ALL="POSIX", LANGUAGE="de", TZ="Asia/Tokyo", WINDOWID="7", SHLVL="9")


def simulate_low_stack_limit():
    resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, 8 << 20))


if __name__ == "__main__":
    for trait in filter(None, sys.argv[1].split(",")):
        globals()[f"simulate_{trait}"]()
    os.execv(sys.argv[2], sys.argv[2:])
