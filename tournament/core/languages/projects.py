"""Default commands for projects of Cargo, Go modules, npm and pip."""

import json
import posixpath
import re
import shlex
import sys
import tomllib
from collections.abc import Callable
from typing import Any

from tournament.core.entrant import ENTRY_POINT
from tournament.core.languages.source_tree import ProgramCommands, SourceProgram, get_stem

_PACKAGES_DIRECTORY = ".packages"
_PYTHON_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +import\b|import +([\w., ]+))", re.MULTILINE)
_NPM_INSTALL = "npm install --no-audit --no-fund"
_NODE_BUILD_STEP = re.compile(r"npm run |(npx )?tsc\b")
_NODE_START_STEP = re.compile(r"(node|tsx|ts-node) (?!.*--watch)[^&|;\n]+")


def infer_cargo_commands(program: SourceProgram) -> ProgramCommands:
    package_directory, _, source_path = f"/{program.entry_file}".rpartition("/src/")
    manifest_name = posixpath.join(package_directory[1:], "Cargo.toml")
    manifest = _parse_manifest(tomllib.loads, program.tree.read_text(manifest_name))
    binary_name = _get_table(manifest, "package").get("name", "main")
    if source_path.startswith("bin/"):
        binary_name = get_stem(source_path.split("/")[1])
    for target in targets if isinstance(targets := manifest.get("bin"), list) else ():
        if isinstance(target, dict) and program.entry_file.endswith(
            str(target.get("path", "src/main.rs")).removeprefix("./")
        ):
            binary_name = target.get("name", binary_name)
    quoted_name = shlex.quote(str(binary_name))
    # Intermediate files stay out of the program's directory, which is copied for its launches.
    return ProgramCommands(
        f'cargo build --release --target-dir "$TMPDIR/target" --bin {quoted_name} && '
        f'cp "$TMPDIR"/target/release/{quoted_name} {ENTRY_POINT}',
        f"./{ENTRY_POINT}",
    )


def infer_go_module_commands(program: SourceProgram) -> ProgramCommands:
    package = shlex.quote(f"./{posixpath.dirname(program.entry_file)}")
    return ProgramCommands(f"go build -o {ENTRY_POINT} {package}", f"./{ENTRY_POINT}")


def infer_npm_commands(program: SourceProgram) -> ProgramCommands:
    manifest = _parse_manifest(json.loads, program.tree.read_text("package.json"))
    scripts = _get_table(manifest, "scripts")
    # `npm start` would print the script's name, and repeat any compilation on every launch.
    *setup_steps, start_step = map(str.strip, str(scripts.get("start")).split("&&"))
    if not (
        _NODE_START_STEP.fullmatch(start_step) and all(map(_NODE_BUILD_STEP.match, setup_steps))
    ):
        setup_steps, start_step = [], f"node {shlex.quote(f'./{program.entry_file}')}"
    build_steps = [f"npm run {name}" for name in ("build", "prestart") if name in scripts]
    build_steps += [f"npx {step}" if step.startswith("tsc") else step for step in setup_steps]
    run_command = (
        start_step if start_step.startswith("node ") else f"node_modules/.bin/{start_step}"
    )
    if build_steps or run_command != start_step:
        return ProgramCommands(
            " && ".join(dict.fromkeys([_NPM_INSTALL, *build_steps])), run_command
        )
    return ProgramCommands(
        f"{_NPM_INSTALL} --omit=dev" if manifest.get("dependencies") else None, run_command
    )


def infer_pip_commands(program: SourceProgram) -> ProgramCommands | None:
    """Return None if the program imports no third-party module, as when only pytest is required."""
    local_names = {get_stem(part) for name in program.tree.paths for part in name.split("/")}
    imported_names = {
        module.partition(".")[0]
        for name in program.sources
        for module in _list_imports(program, name)
    }
    if not imported_names - local_names - sys.stdlib_module_names - {""}:
        return None
    # The course's Python may lack pip. If it satisfies the requirements, nothing is downloaded.
    install_command = '"$TMPDIR/pip/bin/pip" --python "$(command -v python3)" install -q'
    return ProgramCommands(
        'python3 -m venv "$TMPDIR/pip" && '
        f"{{ {install_command} -r requirements.txt --dry-run --no-index --report - | "
        "grep -qF '\"install\": []'; } 2>/dev/null || "
        f"{install_command} -r requirements.txt --target {_PACKAGES_DIRECTORY}",
        f'PYTHONPATH="$PWD/{_PACKAGES_DIRECTORY}${{PYTHONPATH:+:$PYTHONPATH}}" '
        f"python3 {get_python_values(program)['script']}",
    )


def get_python_values(program: SourceProgram) -> dict[str, str]:
    """Return `script`: the entry file, or `-m MODULE` if it imports from its own package."""
    parts = program.entry_file.removesuffix(".py").split("/")
    is_module = len(parts) > 1 and any(
        module.partition(".")[0] in ("", parts[0])
        for module in _list_imports(program, program.entry_file)
    )
    # A script's directory is searched first, so pkg/main.py may import pkg/pkg.py.
    if is_module and posixpath.join(*parts[:-1], f"{parts[0]}.py") not in program.tree.paths:
        return {"script": shlex.join(["-m", ".".join(parts)])}
    return {"script": shlex.quote(f"./{program.entry_file}")}


def _list_imports(program: SourceProgram, name: str) -> list[str]:
    return [
        clause.split()[0]
        for groups in _PYTHON_IMPORT.findall(program.tree.read_text(name))
        for clause in "".join(groups).split(",")
        if clause.strip()
    ]


def _parse_manifest(parse: Callable[[str], Any], text: str) -> dict[str, Any]:
    """Return the manifest's top-level table, or {} if it is invalid: its tool will report that."""
    try:
        manifest = parse(text)
    except ValueError, RecursionError:
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _get_table(manifest: dict[str, Any], key: str) -> dict[str, Any]:
    return table if isinstance(table := manifest.get(key), dict) else {}
