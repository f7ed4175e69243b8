"""A failure is unjudged only if a probe confirms that the machine caused it."""

import os
import shutil
import sys

import pytest

import tournament
from tests.classroom import write_files
from tests.end_to_end.test_machines import write_single_case_class

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux"),
    pytest.mark.skipif(bool(shutil.which("swipl")), reason="swipl is installed"),
]
PYTHON_SHEBANG = "#!/usr/bin/env python3\n"


@pytest.mark.skipif(not os.path.exists("/etc/shells"), reason="needs /etc/shells")
def test_only_a_confirmed_cause_makes_a_failure_unjudged(tmp_path):
    hidden_file_read = "name=shells; cat /etc/$name > /dev/null"
    blameless_programs = {
        "calls": "swipl main.pl",
        "calls-by-path": "/usr/local/bin/swipl main.pl",
        "spawns": f"{PYTHON_SHEBANG}import subprocess\nsubprocess.run(['swipl'])",
        "builds": {"Makefile": "all:\n\tswipl -c main.pl\n"},
        "needs-hidden-file": f"{hidden_file_read} && echo ok",
    }
    faulty_programs = {
        "prints-message": "echo 'sh: 1: swipl: not found' >&2; exit 127",
        "prints-record": "echo '[tournament] missing command: swipl' >&2; exit 127",
        "build-prints-message": {"Makefile": "all:\n\tcat swipl\n"},
        "omits-shebang": "swipl = 'ok'\nprint(swipl)\n",
        "falls-back": "swipl main.pl || python3 absent.py",
        "warns-then-fails": f"{hidden_file_read}; exit 1",
        "warns-then-errs": f"{hidden_file_read}; echo no",
    }
    class_directory = write_single_case_class(tmp_path, blameless_programs | faulty_programs)
    results = tournament.run(class_directory, out=tmp_path / "results")
    verdicts = results.verdicts.iloc[:, 0]
    assert set(verdicts.index[verdicts == "unjudged"]) == set(blameless_programs)
    assert "pass" not in set(verdicts)
    assert "needs /etc/shells" in results.program_results["needs-hidden-file"].fault


def test_a_case_that_makes_the_reference_run_a_missing_command_earns_nothing(tmp_path):
    shell = 'read -r line; exec env "$(echo "$line" | tr A-Z a-z)"'
    files = {
        "tournament.toml": 'kind = "pairs"\nreference = "instructor"',
        "implementations/instructor/run-stdin-test": shell,
        "implementations/author/run-stdin-test": shell,
        "suites/author/missing.in": "SWIPL\n",
        "suites/author/missing.out": "1\n",
        "suites/author/present.in": "ECHO\n",
        "suites/author/present.out": "\n",
    }
    results = tournament.run(write_files(tmp_path / "class", files), out=tmp_path / "results")
    assert results.complete
    assert [case.counts for case in results.suites["author"]] == [False, True]
