import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from tests.course.packing import write_files
from tournament.course.course import load_course
from tournament.watch import Watcher


@pytest.fixture
def watcher(class_directory):
    def run_tournament():
        write_files(class_directory, {"results/site/index.html": ""})
        return not (class_directory / "s/unjudged").exists()

    write_files(class_directory, {"s/t.in": "one"})
    return Watcher(
        class_directory,
        class_directory / "results",
        lambda: load_course(class_directory),
        run_tournament,
    )


@pytest.mark.slow
def test_only_a_change_to_the_class_starts_a_run(watcher, class_directory):
    assert [watcher.run_iteration().has_run for _ in range(2)] == [True, False]
    write_files(class_directory, {"s/.git/index": "", "results/scores.csv": ""})
    assert not watcher.run_iteration().has_run
    write_files(class_directory, {"s/t.in": "other"})
    assert watcher.run_iteration().has_run
    (class_directory / "s/t.in").unlink()
    assert [watcher.run_iteration().has_run for _ in range(2)] == [True, False]


@pytest.mark.slow
def test_failed_steps_are_retried(watcher, class_directory):
    write_files(class_directory, {"tournament.toml": "title ="})
    assert "not valid TOML" in str(watcher.run_iteration().errors[0])
    write_files(class_directory, {"tournament.toml": "", "s/unjudged": ""})
    assert [watcher.run_iteration().is_provisional for _ in range(2)] == [True, True]
    (class_directory / "s/unjudged").unlink()
    watcher.publish_command = f'test -e {class_directory}/../online && test -e "$SITE/index.html"'
    assert "status 1" in str(watcher.run_iteration().errors[0])
    (class_directory.parent / "online").touch()
    result = watcher.run_iteration()
    assert result.has_published and not result.has_run and not result.has_failed
    assert not watcher.run_iteration().has_published


@pytest.mark.slow
def test_a_provisional_run_is_repeated_only_after_the_retry_interval(
    watcher, class_directory, monkeypatch
):
    write_files(class_directory, {"s/unjudged": ""})
    assert [watcher.run_iteration().has_run for _ in range(2)] == [True, False]
    later_time = time.monotonic() + 3601
    monkeypatch.setattr("tournament.watch.time", SimpleNamespace(monotonic=lambda: later_time))
    assert [watcher.run_iteration().has_run for _ in range(2)] == [True, False]


def test_iteration_is_scheduled_at_the_deadline(watcher, class_directory):
    write_files(class_directory, {"tournament.toml": "deadline = 1970-01-01T00:10:00Z"})
    watcher.run_iteration()
    assert [
        watcher.compute_delay(60, start_time, start_time + 5) for start_time in (0, 570, 598, 600)
    ] == [
        55,
        25,
        0,
        55,
    ]


def test_watch_stops_on_a_signal_during_a_finalizer(tmp_path):
    script = """
import signal, weakref
from tournament.cli.app import main
from tournament.watch import IterationResult, Watcher

def run_iteration(self):
    reference = weakref.ref(IterationResult(), lambda _: signal.raise_signal(signal.SIGTERM))
    return IterationResult()

Watcher.run_iteration = run_iteration
main()
"""
    argv = [sys.executable, "-c", script, "watch"]
    process = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, timeout=50)
    assert (process.returncode, process.stderr) == (0, "")
