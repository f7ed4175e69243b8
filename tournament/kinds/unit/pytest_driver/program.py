"""The program under test, held in memory: no test can read its source, or tell its layout."""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import os
import shutil
import sys
import warnings
from pathlib import Path, PurePosixPath
from types import CodeType, ModuleType

PROGRAM_PREFIX = "<program>/"  # of the file names in a program's code objects


class Program(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, program_directory: str, working_directory: str) -> None:
        """Compile the files under the current directory, then empty `program_directory`."""
        self.data_files: dict[str, bytes] = {}
        self.modules: dict[str, PurePosixPath | None] = {}  # None for a namespace package
        self.is_enabled = True
        self._working_directory = working_directory
        self._code: dict[PurePosixPath, CodeType | Exception] = {}
        paths = (PurePosixPath(path) for path in Path().rglob("*") if path.is_file())
        for path in sorted(paths, key=lambda path: (len(path.parts), path)):
            content = Path(path).read_bytes()
            if path.suffix == ".py":
                self._code[path] = _compile_module(path, content)
                self._register_module(path)
            else:
                self.data_files[str(path)] = content
        for entry in os.scandir(program_directory):
            (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)

    def _register_module(self, path: PurePosixPath) -> None:
        """Make `path` importable from each of its ancestors, as in flat and `src/` layouts."""
        parts = path.parent.parts if path.stem == "__init__" else path.with_suffix("").parts
        for start in range(len(parts)):
            is_in_package = Path(*parts[:start], "__init__.py").exists()
            if start and is_in_package and parts[start] in getattr(sys, "stdlib_module_names", ()):
                continue
            if not self.modules.get(name := ".".join(parts[start:])):
                self.modules[name] = path
            for end in range(start + 1, len(parts)):
                self.modules.setdefault(".".join(parts[start:end]), None)

    def find_spec(
        self, fullname: str, path: object = None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        if not self.is_enabled or fullname not in self.modules:
            return None
        source_path = self.modules[fullname]
        is_package = not source_path or source_path.stem == "__init__"
        return importlib.machinery.ModuleSpec(fullname, self, is_package=is_package)

    def exec_module(self, module: ModuleType) -> None:
        if source_path := self.modules[module.__name__]:
            if isinstance(code := self._code[source_path], Exception):
                raise code
            module.__file__ = os.path.join(self._working_directory, source_path)
            exec(code, vars(module))


def _compile_module(path: PurePosixPath, content: bytes) -> CodeType | Exception:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return compile(content, f"{PROGRAM_PREFIX}{path}", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        # The original error holds a line of source.
        line, message = getattr(error, "lineno", 1), getattr(error, "msg", error)
        return SyntaxError(f"{path}, line {line}: {message}")
