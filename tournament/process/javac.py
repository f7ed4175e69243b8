"""Compile the harness's own Java sources on the user's machine, so that it ships no bytecode."""

import functools
import io
import os
import shutil
import tempfile
import zipfile
from pathlib import Path

from tournament.core.errors import Fault
from tournament.process.launcher import Launch, decode_log, run_launch

_TIMEOUT_SECONDS = 300
_FAST_START_OPTIONS = ("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-XX:-UsePerfData")


@functools.cache
def compile_to_jar(
    source_path: Path,
    search_path: str,
    classpath: tuple[str, ...] = (),
    manifest: str = "",
    release: int = 11,
) -> bytes:
    """Compile `source_path` with the javac on `search_path`, and return the content of a jar.

    `source_path` is a file, or a directory of them.
    javac runs outside the sandbox, so neither `source_path` nor `classpath` may be a student's.
    `manifest` holds complete lines, and `release` is the oldest Java that can run the result.
    Raises Fault if javac is missing or fails.
    """
    if not (javac := shutil.which("javac", path=search_path)):
        raise Fault(f"javac is required to compile {source_path.name}, and is not on PATH")
    with tempfile.TemporaryDirectory() as output_directory:
        argv = [javac, *_FAST_START_OPTIONS, "--release", str(release), "-proc:none"]
        argv += ["-cp", os.pathsep.join((".", *classpath)), "-d", "."]
        argv += map(str, sorted(source_path.glob("*.java")) or [source_path])
        env = {"PATH": search_path, "LANG": "C.UTF-8"}
        outcome = run_launch(
            Launch(argv, cwd=output_directory, env=env, timeout_seconds=_TIMEOUT_SECONDS)
        )
        if not outcome.ok:
            raise Fault(
                f"{javac} failed on {source_path.name} ({outcome.describe()}): "
                f"{decode_log(outcome.stderr).strip()}"
            )
        jar_content = io.BytesIO()
        with zipfile.ZipFile(jar_content, "w") as jar:
            # A bare ZipInfo has a fixed timestamp, so equal sources give an equal jar.
            jar.writestr(zipfile.ZipInfo("META-INF/MANIFEST.MF"), manifest)
            for path in sorted(Path(output_directory).rglob("*.class")):
                name = path.relative_to(output_directory).as_posix()
                jar.writestr(zipfile.ZipInfo(name), path.read_bytes())
    return jar_content.getvalue()
