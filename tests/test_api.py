"""`tournament.run`, as docs/reference/python-api.md describes it."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tournament
from tests.classroom import make_class, make_scrabble_program

API_DOC = (Path(__file__).parents[1] / "docs/reference/python-api.md").read_text()


def test_documented_example(tmp_path, monkeypatch, capsys):
    programs = {
        "right": make_scrabble_program(),
        "misses-za": make_scrabble_program('if word == "ZA": score = 0'),
    }
    make_class(tmp_path / "class", programs, {"right": "AT ZA", "misses-za": "GO"})
    monkeypatch.chdir(tmp_path)
    namespace = {}
    exec(re.search(r"(?s)```python\n(.*?)print", API_DOC)[1], namespace)
    results = namespace["results"]
    assert capsys.readouterr() == ("", "") and results.complete
    assert results.standings[["rank", "total"]].to_numpy().tolist() == [[1, 2], [2, 1]]
    assert results.verdicts.loc["misses-za"].to_dict() == {
        ("misses-za", 1): "pass",
        ("right", 1): "pass",
        ("right", 2): "wrong",
    }
    assert (tmp_path / "results/site/index.html").exists()


def test_every_keyword_is_documented():
    _, *keywords = inspect.signature(tournament.run).parameters
    assert [name for name in keywords if f"`{name}" not in API_DOC] == []


@pytest.mark.parametrize(
    "keywords", [{"jobs": 0}, {"round": " "}, {"isolate": True}, {"timeout": -1}]
)
def test_invalid_keywords_are_rejected(tmp_path, keywords):
    with pytest.raises(tournament.UsageError, match=f"--{next(iter(keywords))}"):
        tournament.run(tmp_path, out=tmp_path / "out", **keywords)


@pytest.mark.parametrize("module", ["engine.worker", "cli.testing", "cli.pvcheck"])
def test_worker_and_standalone_commands_avoid_slow_imports(module):
    code = f"import sys, tournament.{module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert {"pandas", "numpy", "pydantic", "matplotlib"}.isdisjoint(loaded.stdout.split())
