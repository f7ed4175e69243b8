"""One registry entry is enough to support a language."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tournament

# The probe echoes its input only if the launch sets the language's limit variable.
TOY_ENTRY = r"""
LANGUAGES += (
    Language(
        "Toy",
        source_extensions="toy",
        loaded_extensions="toy",
        ignored_names="toy-cache",
        commands="toyc",
        compiler_pattern="toyc",
        default_commands=DefaultCommands("toy", None, "toyc {entry_file}"),
        probes=(ProbeProgram("Toy", "sh", "a.toy", None, "sh a.toy", '[ "$TOY_HEAP" ] && cat'),),
        limit_variables={"TOY_HEAP": "{memory_bytes}"},
        symptom_patterns={StderrSymptom.UNCAUGHT_EXCEPTION: "^toy: aborted"},
        exception_pattern="ToyFault",
        traceback_frame_pattern=r"^in (\S+) at (\d+)",
        library_path_pattern="^toylib/",
    ),
)
"""
INSPECTION_SCRIPT = r"""
import json, os
from pathlib import Path
from types import SimpleNamespace
from tournament.core.code_files import may_be_loaded
from tournament.core.languages.default_commands import infer_commands
from tournament.core.stderr.parser import parse_stderr
from tournament.core.stderr.symptom import StderrSymptom
from tournament.course.intake.files import is_ignored_name, is_source_file
from tournament.process.first_use import is_compiled_on_first_use
from tournament.process.program_config import ProgramConfig
from tournament.process.scripts import find_referenced_toolchains
from tournament.report.feedback.replay import build_replay_config

settings = SimpleNamespace(limits=SimpleNamespace(memory_mb=1, stack_mb=8), env={}, folder="")
program_config = ProgramConfig(None, "toyc a.toy")
findings = parse_stderr("toy: aborted\nin a.toy at 7\nin toylib/list.toy at 90\nToyFault\n")
print(json.dumps({
    "intake": [is_source_file("a.toy"), may_be_loaded("a.toy"), is_ignored_name("toy-cache")],
    "commands": infer_commands({"a.toy": Path(os.devnull)}),
    "toolchains": find_referenced_toolchains(program_config, ()),
    "first_use": is_compiled_on_first_use(program_config, ()),
    "replay": [
        build_replay_config(SimpleNamespace(program=None), command, settings)
        .variables.get("TOY_HEAP")
        for command in ("toyc a.toy", "./main")
    ],
    "diagnosis": [findings.has_symptom(StderrSymptom.UNCAUGHT_EXCEPTION), *findings.crash],
}))
"""


@pytest.mark.slow
def test_one_entry_adds_a_language(tmp_path):
    shutil.copytree(Path(tournament.__file__).parent, tmp_path / "tournament")
    with (tmp_path / "tournament/core/languages/registry.py").open("a") as registry_file:
        registry_file.write(TOY_ENTRY)

    def run_python(*arguments):
        process = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
        )
        assert process.returncode == 0, process.stdout + process.stderr
        return process.stdout

    assert json.loads(run_python("-c", INSPECTION_SCRIPT)) == {
        "intake": [True, True, True],
        "commands": [None, "toyc ./a.toy"],
        "toolchains": ["toyc"],
        "first_use": True,
        "replay": ["1048576", None],
        "diagnosis": [True, "ToyFault", "a.toy, line 7"],
    }
    doctor_output = run_python(
        "-c", "from tournament.cli.app import main; main()", "doctor", "--only", "toy"
    )
    assert "ok Toy:" in " ".join(doctor_output.split())
