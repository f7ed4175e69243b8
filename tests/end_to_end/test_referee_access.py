"""A student's program cannot access the bundled referee, and a copy of it is detected."""

import io
import sys
import zipfile
from pathlib import Path

import pytest

import rules
import tournament
from tests.classroom import make_class, make_scrabble_program, write_files

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux"),
]
IMPORTS_REFEREE_SCRIPT = "#!/usr/bin/env python3\nfrom rules.cli import main\nmain()\n"
RULES_DIRECTORY = Path(rules.__file__).parent


def test_only_staff_and_entrants_with_sees_referee_can_access_the_referee(tmp_path):
    programs = {
        "instructor": IMPORTS_REFEREE_SCRIPT,
        "allowed": "exec run-stdin-test",
        "imports": IMPORTS_REFEREE_SCRIPT,
        "runs": "exec run-stdin-test",
        "copies": (
            f"cp -r {RULES_DIRECTORY} . && exec python3 -c 'from rules.cli import main; main()'"
        ),
        "uses-a-library": make_scrabble_program(before="import pyparsing"),
    }
    # The grant puts the package inside a readable directory, as a wheel install and lib64 do.
    (tmp_path / "link").symlink_to(RULES_DIRECTORY.parent)
    settings = 'grant = ["../link"]\n[entrants.allowed]\nsees_referee = true'
    class_directory = make_class(tmp_path / "class", programs, {"author": "AT QX"}, settings)
    results = tournament.run(class_directory, out=tmp_path / "results")
    passing = {name for name, row in results.verdicts.iterrows() if set(row) == {"pass"}}
    assert passing == {"instructor", "allowed", "uses-a-library"}
    assert results.complete


def test_a_copy_of_the_referee_goes_on_the_review_list(tmp_path):
    source = (RULES_DIRECTORY / "referee.py").read_text()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zip_file:
        zip_file.writestr("rules/referee.py", source)
    copies = {
        "renames/lib/mine.py": "# All my own work\r\n" + source.replace("\n", "\r\n"),
        "packs/library.whl": archive.getvalue(),
        "instructor/referee.py": source,
        "honest/damaged.whl": archive.getvalue()[:500],
    }
    programs = {name.partition("/")[0]: "echo 4" for name in copies}
    class_directory = make_class(tmp_path / "class", programs, {"author": "AT"})
    write_files(class_directory / "implementations", copies)
    review = tournament.run(class_directory, out=tmp_path / "results").review_items
    detail_by_entrant = {
        review_item.suite: review_item.detail
        for review_item in review
        if review_item.topic == "referee copy"
    }
    assert (
        set(detail_by_entrant) == {"renames", "packs"}
        and "lib/mine.py" in detail_by_entrant["renames"]
    )
