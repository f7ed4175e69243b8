"""Static analysis of a program's commands and shell scripts."""

import posixpath
import re
from collections.abc import Iterator

from tournament.core.entrant import ENTRY_POINT, MAKEFILES
from tournament.process.bundle import Bundle
from tournament.process.program_config import ProgramConfig
from tournament.process.toolchains import TOOLCHAINS

_NON_SHELL_SHEBANG = re.compile(rb"#!(?!.*sh\b).*")
_COMMENT = re.compile(rb"^[ \t]*#(?!!).*", re.MULTILINE)
_WORD = re.compile(rb"[\w.+-]+")
_MAX_SCRIPT_BYTES = 1 << 16


def iter_startup_scripts(program_config: ProgramConfig, files: Bundle) -> Iterator[bytes]:
    """Yield the run command and each script that it names; only the shebang of a non-shell one."""
    yield (command := (program_config.run_command or ENTRY_POINT).encode())
    for file in files:
        text = file.content[:_MAX_SCRIPT_BYTES]
        is_script = file.path.endswith((ENTRY_POINT, ".sh")) or text.startswith(b"#!")
        is_named = posixpath.basename(file.path).encode(errors="replace") in command
        if is_script and is_named and b"\0" not in text:
            shebang = _NON_SHELL_SHEBANG.match(text[:256])
            yield shebang[0] if shebang else _COMMENT.sub(b"", text)


def find_referenced_toolchains(program_config: ProgramConfig, files: Bundle) -> list[str]:
    """Return the known toolchains that the commands, start-up scripts or Makefile name."""
    makefiles = [posixpath.join(program_config.working_directory, name) for name in MAKEFILES]
    texts = [
        (program_config.build_command or "").encode(),
        *iter_startup_scripts(program_config, files),
        *(_COMMENT.sub(b"", f.content[:_MAX_SCRIPT_BYTES]) for f in files if f.path in makefiles),
    ]
    words = {word.decode() for text in texts for word in _WORD.findall(text)}
    return [name for name in TOOLCHAINS if name in words]
