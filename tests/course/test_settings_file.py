"""An error in tournament.toml is reported with its line number."""

import pytest

from tournament.core.errors import UsageError
from tournament.course.settings_file import load_settings

DEADLINE = "2027-02-04T12:00:00-06:00"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            f"tests_deadline = {DEADLINE}\ndeadline = 2027-02-04T12:00:00",
            f"line 2: deadline: expected a date, a time and a time zone, as in {DEADLINE}",
        ),
        (
            f"deadline = {DEADLINE}\n[scoring]\ndeadline = {DEADLINE}",
            "line 3: deadline: no such setting here; it goes above the first [table]",
        ),
        ('hiden = ["a"]', "line 1: hiden: no such setting; did you mean hidden?"),
        ("timout = 1", "line 1: timout: no such setting; did you mean timeout, under [limits]?"),
        ('run = "a"\n[entrants."b"]\nrun = 5', "line 3: run: Input should be a valid string"),
        ("\nlimits.timeout = 0", "line 2: timeout: Input should be greater than 0"),
    ],
)
def test_error_includes_line_number_and_suggestion(tmp_path, text, message):
    (tmp_path / "tournament.toml").write_text(text)
    with pytest.raises(UsageError) as exception_info:
        load_settings(tmp_path / "tournament.toml", required=True)
    assert str(exception_info.value).endswith(message)
