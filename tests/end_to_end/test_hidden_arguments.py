"""No launch whose output is published can read a hidden case from /proc."""

import sys

import pytest

from tests.classroom import build_cli_command, write_files
from tests.process.machines import run_with_traits

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux"),
]
# It prints the command line and environment of its own launches only.
LISTING_SCRIPT = """sleep 0.3
for file in $(grep -ls 'list_own_launche[s]' /proc/[0-9]*/cmdline); do
    cat "$file" "${file%/*}/environ" | tr '\\0' '\\n' | grep WORD
done
sleep 0.3"""


@pytest.mark.parametrize(
    ("machine", "has_reference"), [("", False), ("no_namespaces", False), ("no_namespaces", True)]
)
def test_hidden_arguments_reach_neither_the_site_nor_the_feedback(tmp_path, machine, has_reference):
    files = {
        "tournament.toml": 'kind = "pairs"\nrun = "sh list_own_launches.sh"\nhidden = ["secret/*"]',
        "implementations/lists/list_own_launches.sh": LISTING_SCRIPT,
    }
    if has_reference:  # its output on a visible case is published as the answer
        files["tournament.toml"] += '\nreference = "instructor"'
        files["implementations/instructor/list_own_launches.sh"] = f"({LISTING_SCRIPT}) | sort -u"
        files["implementations/lists/list_own_launches.sh"] = "echo wrong"
    for name, word in (("open", "PUBLICWORD"), ("secret/a", "SECRETWORD")):
        for extension, text in (("args", word), ("in", ""), ("out", "ok")):
            files[f"suites/instructor/{name}.{extension}"] = text
    write_files(tmp_path / "class", files)
    run_with_traits(machine, build_cli_command("run", "class", "-j", 2), cwd=tmp_path)
    results_directory = tmp_path / "results"
    assert "SECRETWORD" in (results_directory / "failures.csv").read_text()
    for directory in ("site", "feedback"):
        paths = (path for path in (results_directory / directory).rglob("*") if path.is_file())
        assert not [path for path in paths if b"SECRETWORD" in path.read_bytes()]
