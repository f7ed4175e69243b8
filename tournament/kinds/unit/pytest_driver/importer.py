"""Load a suite's modules, and resolve their imports.

A suite's modules have a namespace of their own, so its helpers never replace the program's.
"""

from __future__ import annotations

import importlib
import os
import posixpath
import sys
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

from .compiler import SUITE_PREFIX, load_code
from .guards import SUITE_PACKAGE, Guards, UnavailableName, is_guarded_attribute
from .program import Program
from .records import Job


class SuiteImporter:
    def __init__(self, job: Job, program: Program, guards: Guards) -> None:
        self.exported_names: dict[str, list[str]] = {}  # of the program's modules that were used
        self._job = job
        self._program = program
        self._guards = guards
        self._root_directory = os.getcwd()
        self._modules: dict[str, ModuleType] = {}
        self._builtins = guards.build_builtins(job.is_trusted)
        self._builtins["__import__"] = self._import_for_suite

    def load_module(self, path: str) -> ModuleType:
        """Return the suite's module at `path`, executing it the first time."""
        if path not in self._modules:
            module = ModuleType(f"{SUITE_PACKAGE}.{path[:-3].replace('/', '.')}")
            module.__file__ = os.path.join(self._root_directory, path)
            vars(module)["__builtins__"] = self._builtins
            sys.modules[module.__name__] = self._modules[path] = module
            try:
                exec(load_code(self._job, path), vars(module))
            except BaseException:
                del self._modules[path]
                raise
        return self._modules[path]

    def _import_for_suite(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: object = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        """Implement `__import__`. A relative import is resolved like an absolute one."""
        if isinstance(fromlist, list):  # C code imports so, and then reads `sys.modules`
            __import__(name)
            return None
        importer_path = os.path.relpath((globals or {}).get("__file__", "."), self._root_directory)
        directory, names = posixpath.dirname(importer_path), fromlist or ()
        if name in ("", "src"):  # `from . import helpers`, or `from src import module`
            members = {n: self._import_for_suite(n, globals) for n in names}
            return SimpleNamespace(**members)
        # Whether the author keeps modules in `src/` is no part of the interface.
        local_name = name.removeprefix("src.")
        if local_name in self._job.interface:
            module = self._import_program_module(local_name, names)
        elif helper := self._import_helper(name, directory, names):
            module = helper
        else:
            return self._import_library_module(name, names)
        for part in () if names else reversed(name.split(".")[1:]):
            module = SimpleNamespace(**{part: module})
        is_package = not names and name == local_name and name in self._job.interface
        return sys.modules.get(name.partition(".")[0], module) if is_package else module

    def _import_program_module(self, name: str, member_names: Sequence[str]) -> Any:
        """Return the module `name` or, for `from` imports, its `member_names` in the interface."""
        guards, interface = self._guards, self._job.interface
        try:
            if name not in self._program.modules:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            module = importlib.import_module(name)
        except Exception as error:
            if self._job.command == "discover":
                raise
            failure = error
            placeholder = UnavailableName(lambda: guards.raise_recorded_error(failure))
            members = dict.fromkeys([*interface[name], *member_names], placeholder)
            return SimpleNamespace(**members) if member_names else placeholder
        if self._job.command == "discover":
            interface[name] = self.exported_names[name] = self._list_public_names(module)
            if not self._job.is_trusted:
                self._hide_library_names(module, interface[name])
        if not member_names:
            return module

        def get_member(member_name: str) -> Any:
            if f"{name}.{member_name}" in interface and member_name not in interface[name]:
                return self._import_program_module(f"{name}.{member_name}", ())
            is_visible = member_name in interface[name] or self._job.is_trusted
            if is_visible and hasattr(module, member_name):
                return getattr(module, member_name)
            return guards.create_placeholder("missing", member_name)

        # `import *` gets only the reference's names: others could replace the test's own globals.
        selected_names = interface[name] if "*" in member_names else member_names
        return SimpleNamespace(**{n: get_member(n) for n in selected_names})

    def _hide_library_names(self, module: ModuleType, public_names: Sequence[str]) -> None:
        """Reject a test that uses a library through `module`, which other programs may not."""
        guards, interface = self._guards, self._job.interface
        library_names = {
            name
            for name in vars(module).keys() - public_names
            if not name.startswith("_") and f"{module.__name__}.{name}" not in interface
        }

        class GuardedModule(ModuleType):
            def __getattribute__(self, name: str) -> Any:
                is_test = sys._getframe(1).f_code.co_filename.startswith(SUITE_PREFIX)
                if is_test and name in library_names:
                    guards.reject_name("missing", name)
                return super().__getattribute__(name)

        module.__class__ = GuardedModule

    def _list_public_names(self, module: ModuleType) -> list[str]:
        """Return the public names of `module`, except those that it imports from libraries."""
        return [
            name
            for name, value in vars(module).items()
            if not name.startswith("_")
            and not isinstance(value, ModuleType)
            and type(value).__module__ != "typing"
            and (not callable(value) or self._is_program_callable(value))
        ]

    def _is_program_callable(self, value: Callable[..., object]) -> bool:
        return getattr(value, "__module__", "") in self._program.modules

    def _import_helper(self, name: str, directory: str, member_names: Sequence[str]) -> Any:
        """Return the suite's module or package `name`, searching from `directory`, or None."""
        while True:
            stem = posixpath.join(directory, name.replace(".", "/"))
            if f"{stem}.py" in self._job.files:
                return self.load_module(f"{stem}.py")
            paths = {member: f"{stem}/{member}.py" for member in member_names}
            if paths and all(path in self._job.files for path in paths.values()):
                return SimpleNamespace(**{n: self.load_module(p) for n, p in paths.items()})
            if not directory:
                return None
            directory = posixpath.dirname(directory)

    def _import_library_module(self, name: str, member_names: Sequence[str]) -> Any:
        def import_module() -> ModuleType:
            self._program.is_enabled = False  # a program can't supply a library to a test
            try:
                return __import__(name, fromlist=member_names)
            finally:
                self._program.is_enabled = True

        if self._job.is_trusted:
            return import_module()
        module = self._guards.restrict_module(name, import_module)
        if isinstance(module, UnavailableName) and member_names:
            return SimpleNamespace(**dict.fromkeys(member_names, module))
        for member_name in filter(is_guarded_attribute, member_names):
            self._guards.check_attribute(module, member_name)
        return module
