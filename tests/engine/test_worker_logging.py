"""A worker process's decisions reach the coordinator's log."""

import logging

import pytest

import tournament
from tests.classroom import make_class, make_scrabble_program


@pytest.mark.slow
def test_cold_start_and_relaunch_are_logged_with_the_program_name(tmp_path, caplog):
    programs = {"shell": "#!/bin/sh\nkill -9 $$\n", "correct": make_scrabble_program()}
    class_directory = make_class(tmp_path / "class", programs, {"correct": "HORN"})
    with caplog.at_level(logging.INFO, "tournament.engine.cached_launcher"):
        tournament.run(class_directory, out=tmp_path / "out", jobs=1)
    assert any("'shell': warm start disabled: " in message for message in caplog.messages)
    assert any("'shell': relaunching after SIGKILL" in message for message in caplog.messages)
    assert not any("'correct': relaunching" in message for message in caplog.messages)
