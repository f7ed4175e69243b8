"""Compile a Python program's modules once, since a launch can't keep its own __pycache__."""

import posixpath
import re
import stat
from collections.abc import Sequence

from tournament.process.bundle import Bundle, BundleFile

# Runs in the program's interpreter, inside its sandbox. It prints the cache tag, then a line of hex
# per module. That line is empty if the .pyc could behave differently from the source: compiling
# emits a warning, or a constant set may be loaded in another order.
_COMPILER_SOURCE = """
import marshal, os, sys
from _frozen_importlib_external import MAGIC_NUMBER

def has_set(value):
    parts = value if type(value) is tuple else getattr(value, "co_consts", ())
    return type(value) is frozenset or any(map(has_set, parts))

def compile_module(path):
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec")
    status = os.stat(path)
    stamp = (0, int(status.st_mtime), status.st_size)
    header = MAGIC_NUMBER + b"".join(number.to_bytes(4, "little") for number in stamp)
    return b"" if has_set(code) else header + marshal.dumps(code)

print(sys.implementation.cache_tag)
for path in sys.argv[1:]:
    try:
        print(compile_module(path).hex())
    except Exception:
        print()
"""
_MAX_MODULES = 200


def build_compile_argv(python: str, program_directory: str, modules: Sequence[str]) -> list[str]:
    paths = [posixpath.join(program_directory, module) for module in modules[:_MAX_MODULES]]
    return [python, "-I", "-S", "-Werror", "-c", _COMPILER_SOURCE, *paths]


def parse_compiled_files(modules: Sequence[str], output: bytes) -> Bundle:
    """Return the .pyc files in `output`, which controls only their content and cache tag."""
    tag, *lines = output.decode(errors="replace").split("\n")
    if not re.fullmatch(r"cpython-3[0-9]{1,2}", tag):
        return ()
    files = []
    for module, line in zip(modules, lines, strict=False):
        directory, name = posixpath.split(module.removesuffix(".py"))
        if len(line) % 2 == 0 and re.fullmatch("[0-9a-f]+", line) and len(name) < 100:
            path = posixpath.join(directory, "__pycache__", f"{name}.{tag}.pyc")
            files.append(BundleFile(path, stat.S_IFREG | 0o644, 0, bytes.fromhex(line)))
    return tuple(files)
