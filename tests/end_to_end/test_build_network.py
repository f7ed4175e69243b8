"""With `build_network`, builds download from a registry on loopback, and nothing else changes.

Set TOURNAMENT_ALL_TOOLCHAINS=1 to include the slow build tools.
"""

import functools
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.classroom import read_points, run_cli, write_files
from tests.end_to_end import registries

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux"),
]
MAVEN_REPOSITORY = Path("/usr/share/maven-repo")
PUBLISHERS = {"npm": registries.publish_npm}
if os.environ.get("TOURNAMENT_ALL_TOOLCHAINS"):
    PUBLISHERS |= {"python3": registries.publish_pip, "cargo": registries.publish_cargo}
    if any(MAVEN_REPOSITORY.glob("org/apache/maven/plugins/maven-dependency-plugin")):
        PUBLISHERS["mvn"] = functools.partial(
            registries.publish_maven, plugin_repository=MAVEN_REPOSITORY
        )
SUITE = {"suites/instructor/1.in": "21\n", "suites/instructor/1.out": "42\n"}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Return the registry, and replace this machine's settings with those in tmp_path/home."""
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")))
    for name in list(os.environ):
        if name.upper().startswith(("PIP_", "NPM_", "CARGO_", "XDG_")) or "PROXY" in name.upper():
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write_files(tmp_path / "registry", {"ping": ""})
    with registries.serve_directory(tmp_path / "registry") as server:
        yield server


def run_class(tmp_path, settings, programs, status=0):
    """Run a class of `programs` (name -> files). Return the output and the passing entrants."""
    path_setting = json.dumps(os.environ.get("TOURNAMENT_TEST_PATH", "").split())
    settings = f'kind = "pairs"\npath = {path_setting}\n{settings}\n'
    write_files(tmp_path / "class", SUITE | {"tournament.toml": settings})
    for name, files in programs.items():
        write_files(tmp_path / "class/implementations" / name, files)
    output = run_cli("run", "class", cwd=tmp_path, status=status)
    points = read_points(tmp_path / "results")
    return output, {name for name in programs if points[name][0]}


@pytest.mark.parametrize("command", PUBLISHERS)
def test_project_downloads_its_dependency(tmp_path, server, command):
    if not shutil.which(command):
        pytest.skip(f"{command} is not installed")
    project_files, home_files = PUBLISHERS[command](tmp_path / "registry", server.url)
    write_files(tmp_path / "home", home_files)
    assert run_class(tmp_path, "build_network = true", {"hw": project_files})[1] == {"hw"}
    assert server.requests and not any(authorization for _, authorization in server.requests)


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_closed_network_leaves_only_a_build_that_needs_it_unjudged(tmp_path, server):
    project_files, _ = registries.publish_npm(tmp_path / "registry", server.url)
    programs = {
        "downloads": project_files | {".npmrc": f"registry={server.url}/npm/\n"},
        "prints-error": {"Makefile": "all:\n\t@echo 'npm error network'; false"},
    }
    output, _ = run_class(tmp_path, "", programs, status=1)
    assert "build_network = true" in output and not server.requests
    assert "build_network = true" in (tmp_path / "results/staff/index.html").read_text()
    feedback = {name: (tmp_path / f"results/feedback/{name}.txt").read_text() for name in programs}
    assert "vendored" in feedback["downloads"] and "vendored" not in feedback["prints-error"]


# Both the build and the launch run it. It prints the answer only if every check holds.
ISOLATION_SCRIPT = """import os, pathlib, socket, sys
def can_connect():
    try:
        socket.create_connection(("127.0.0.1", {port}), timeout=5).close()
    except OSError:
        return False
    return True
if sys.argv[1:] == ["build"]:
    assert can_connect()
    for path in {hidden_paths}:
        try:
            open(path).close()
        except OSError:
            continue
        sys.exit(path)
    texts = [path.read_text() for path in pathlib.Path.home().rglob("*") if path.is_file()]
    assert "SECRET" not in str([texts, os.environ])
    assert os.environ["https_proxy"] == "http://127.0.0.1:{port}"
else:
    print("connected" if can_connect() else 42)
"""


def test_build_reads_no_secret_and_launch_has_no_network(tmp_path, server, monkeypatch):
    for publish in (registries.publish_npm, registries.publish_pip, registries.publish_cargo):
        write_files(tmp_path / "home", publish(tmp_path / "registry", server.url)[1])
    monkeypatch.setenv("https_proxy", server.url.replace("//", "//staff:SECRET@"))
    monkeypatch.setenv("NPM_TOKEN", "SECRET")
    names = ["class/suites/instructor/1.out", "class/implementations/other/main.py", "home/.npmrc"]
    script = ISOLATION_SCRIPT.format(
        port=server.server_port, hidden_paths=[str(tmp_path / name) for name in names]
    )
    settings = 'build_network = true\nbuild = "python3 main.py build"\nrun = "python3 main.py"'
    programs = {"checks": {"main.py": script}, "other": {"main.py": "print(42)"}}
    assert run_class(tmp_path, settings, programs)[1] == {"checks", "other"}


def test_cache_is_kept_between_runs_and_private_to_its_entrant(tmp_path, server):
    settings = 'build_network = true\nbuild = "sh build.sh"\nrun = "cat answer"'
    secret_path = write_files(tmp_path / "home", {"private/answer": "42\n"}) / "private"
    writer = {
        "build.sh": "mkdir -p ~/.m2/repository; echo 42 | tee ~/.m2/repository/answer >answer"
    }
    linker = {"build.sh": f"mkdir -p ~/.m2; ln -s {secret_path} ~/.m2/repository; touch answer"}
    run_class(tmp_path, settings, {"owner": writer, "linker": linker})
    reader = {"build.sh": "cp ~/.m2/repository/answer ."}
    programs = dict.fromkeys(["owner", "classmate", "linker"], reader)
    assert run_class(tmp_path, settings, programs)[1] == {"owner"}


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_failed_download_is_unjudged_and_retried(tmp_path, server):
    command = f"curl -sSf {server.url}/answer -o answer || echo 'Could not transfer artifact'"
    settings = f'build_network = true\nbuild = "{command}; test -f answer"\nrun = "cat answer"'
    programs = {"hw": {"main.c": ""}}
    assert "could not finish a download" in run_class(tmp_path, settings, programs, status=1)[0]
    write_files(tmp_path / "registry", {"answer": "42\n"})
    assert run_class(tmp_path, settings, programs)[1] == {"hw"}
