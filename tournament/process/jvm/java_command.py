"""Interpret the command line and class path with which a wrapper has started `java`."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tournament.process.bundle import Bundle
from tournament.process.start_strategy import WarmStartError
from tournament.process.toolchains import is_within

_CLASSPATH_OPTIONS = ("-cp", "-classpath", "--class-path")
# These act on a resident JVM as on a cold one, or only let a cold one recurse deeper.
_SUPPORTED_OPTION = re.compile(
    r"-Xm[sx]\w+|-Xss[1-9]\d*[mMgG]|-ea|-da|-enableassertions|-server|-Xshare:\w+|--enable-preview"
    r"|-XX:([+-](Use(Serial|Parallel|G1)GC|UsePerfData)|TieredStopAtLevel=[1-4])"
    r"|-D((file|stdout|stderr)\.encoding|user\.\w+|[A-Za-z_]+)(=.*)?"
)
_DEFAULT_STACK_BYTES = 1 << 20
_MAX_JAR_BYTES = 32 << 20  # uncompressed


class JavaCommand(NamedTuple):
    main_class: str | None  # None for `-jar`, whose manifest names it
    arguments: Sequence[str]


def parse_java_command(argv: Sequence[str]) -> JavaCommand:
    """Parse the command line `argv` of a JVM. Raise WarmStartError if it is unsupported."""
    words = iter(argv[1:])
    for word in words:
        if word in _CLASSPATH_OPTIONS:
            next(words, None)
        elif word == "-jar":
            return JavaCommand(None, list(words)[1:])
        elif re.fullmatch(r"[\w$./]+(?<!\.java)", word):
            return JavaCommand(word, list(words))
        elif not _SUPPORTED_OPTION.fullmatch(word):
            raise WarmStartError(f"java is started with {word!r}")
    raise WarmStartError("java is started without a main class")


def get_min_stack_bytes(options: str) -> int:
    """Return the smallest thread stack size that the JVM `options` mention, or else the default."""
    sizes = [
        int(digits) * 1024 ** "_kmg".index(unit.lower() or "_")
        for digits, unit in re.findall(r"-Xss(\d{1,12})([kKmMgG]?)", options)
    ]
    return min(sizes, default=_DEFAULT_STACK_BYTES)


class ClassPath:
    """The program's classes. They are read from `files`, so nothing on disk is followed."""

    def __init__(self, class_path: str, cwd: str, files: Bundle, program_directory: str) -> None:
        self.manifest_main_class = ""
        self._content_by_path: dict[str, bytes] = {}
        if any(stat.S_ISLNK(file.mode) for file in files):
            raise WarmStartError("the program has a symbolic link")
        contents = {
            f"{program_directory}/{file.path}": file.content
            for file in files
            if stat.S_ISREG(file.mode)
        }
        for entry in reversed(class_path.split(os.pathsep)):  # so that the first takes precedence
            path = os.path.normpath(os.path.join(cwd, entry))
            if not is_within(path, program_directory):
                raise WarmStartError(f"the class path entry {entry!r} is outside the program")
            if path in contents:
                self._content_by_path.update(self._iter_jar_entries(contents[path]))
            else:
                self._content_by_path |= {
                    name.removeprefix(f"{path}/"): content
                    for name, content in contents.items()
                    if name.startswith(f"{path}/")
                }

    def read_class(self, name: str) -> bytes | None:
        return self._content_by_path.get(f"{name}.class")

    def _iter_jar_entries(self, content: bytes) -> Iterator[tuple[str, bytes]]:
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as jar:
                entries = jar.infolist()
                if sum(entry.file_size for entry in entries) > _MAX_JAR_BYTES or any(
                    entry.compress_type > zipfile.ZIP_DEFLATED for entry in entries
                ):
                    raise WarmStartError(f"a jar is unsupported or over {_MAX_JAR_BYTES} bytes")
                for entry in entries:
                    with jar.open(entry) as file:
                        entry_content = file.read(entry.file_size)
                    if entry.filename.upper() == "META-INF/MANIFEST.MF":
                        self._parse_manifest(entry_content.decode(errors="replace"))
                    yield entry.filename, entry_content
        except (zipfile.BadZipFile, zlib.error, ValueError, RuntimeError, EOFError) as error:
            raise WarmStartError(f"a jar is unreadable: {error}") from error

    def _parse_manifest(self, manifest: str) -> None:
        for line in filter(None, manifest.splitlines()):
            name, _, value = line.partition(": ")
            if name == "Main-Class":
                self.manifest_main_class = value.strip()
            elif not re.fullmatch(r"Manifest-Version|Ant-Version|(Created|Buil[dt])-[\w-]+", name):
                raise WarmStartError(f"a jar's manifest has the attribute {name[:80]!r}")
