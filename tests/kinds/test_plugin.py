"""A kind from another package works without changes to this package."""

import pytest

import tournament
from tests import classroom

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("plugin")]


def test_a_streaming_kind_runs_a_tournament(tmp_path):
    classroom.run_cli("init", "demo", "--kind", "sums", cwd=tmp_path)
    results = tournament.run(tmp_path / "demo", out=tmp_path / "out")
    # `adds` prints a plus sign, which only the kind's own `accepts` allows. With no starter cases,
    # a crash still costs only its own case. The kind's setting makes 500 + 1 unfair.
    assert classroom.read_failures(tmp_path / "out") == {
        "crashes-on-zero": {("adds", 1): "crash", ("drops-signs", 3): "crash"},
        "drops-signs": {("adds", 2): "wrong", ("crashes-on-zero", 2): "wrong"},
    }
    assert results.standings["total"].to_dict() == {
        "adds": 4 + 2,
        "crashes-on-zero": 3 + 1,
        "drops-signs": 3 + 1,
    }
    assert "drops-signs" in (tmp_path / "out/site/index.html").read_text()
    assert b"2 -9\n" in (tmp_path / "out/site/suites/all.sums").read_bytes()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('kind = "sums"\nlargest = "big"', "line 2: largest: Input should be a valid integer"),
        ('kind = "pairs"\nlargest = 5', "line 2: largest: no such setting .* it is for sums"),
        ('\nkind = "sum"', "line 2: kind: no kind is named sum; those installed are .*sums"),
        ('kind = "sums"\nreference = "adds"', "line 2: reference: the kind sums has a referee"),
    ],
)
def test_a_kinds_settings_are_checked(tmp_path, settings, message):
    classroom.write_files(tmp_path, {"tournament.toml": settings})
    with pytest.raises(tournament.UsageError, match=message):
        tournament.run(tmp_path, out=tmp_path / "out")
