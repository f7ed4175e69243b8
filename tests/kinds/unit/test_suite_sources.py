"""A suite's source neither reveals its author on an anonymous run nor stalls discovery."""

import pytest

import tournament
from tests.classroom import write_files
from tournament.core.case import Status
from tournament.grading.vetting import suites
from tournament.kinds.unit import discovery
from tournament.kinds.unit.pytest_kind import Pytest

CLASS_FILES = {
    "tournament.toml": 'kind = "pytest"\nreference = "instructor"\n',
    "instructor/double.py": "def double(n): return 2 * n\n",
}


def test_a_string_after_a_colon_does_not_extend_to_a_later_docstring():
    source = 'd = {1: """a""", 2: b}\ndef f():\n    """Docstring."""\n'
    tokens = Pytest.token_pattern.findall(source)
    assert "b" in tokens
    assert "Docstring" not in tokens


@pytest.mark.slow
def test_anonymous_feedback_withholds_a_test_that_names_its_author(tmp_path):
    files = CLASS_FILES | {
        "squares/double.py": "def double(n): return n * n\n",
        "signer/test_signer.py": "from double import double\ndef test_3(): assert double(3) == 6\n",
    }
    tournament.run(write_files(tmp_path / "class", files), out=tmp_path / "out", anonymous=True)
    assert "signer" not in (tmp_path / "out/feedback/squares.txt").read_text()
    site_files = (path for path in (tmp_path / "out/site").rglob("*") if path.is_file())
    assert not any(b"signer" in path.read_bytes() for path in site_files)


@pytest.mark.slow
def test_parameters_past_the_size_limit_get_no_copy_of_the_source(tmp_path, monkeypatch):
    source = "@pytest.mark.parametrize('n', range(9))\ndef test_n(n): assert double(n) == 2 * n\n"
    for module in (discovery, suites):
        monkeypatch.setattr(module, "MAX_INPUT_BYTES", int(2.5 * len(source)))
    tokenized_sources = []
    monkeypatch.setattr(
        Pytest, "split_tokens", lambda _, text: tokenized_sources.append(text) or []
    )
    files = CLASS_FILES | {"large/test_n.py": f"import pytest\nfrom double import *\n{source}"}
    results = tournament.run(write_files(tmp_path / "class", files), out=tmp_path / "out")
    statuses = [case.status for case in results.suites["large"]]
    assert statuses == [Status.COUNTS, Status.COUNTS, Status.SURPLUS]
    assert tokenized_sources.count(source) <= 2 * len(statuses)
