"""Restrict a student's test to the interface, so that it observes behaviour and nothing else."""

from __future__ import annotations

import builtins
import re
import sys
from collections.abc import Callable, Container
from types import ModuleType
from typing import Any, NoReturn

SUITE_PACKAGE = "suite"  # the prefix of the names of a suite's modules

_ALLOWED_STANDARD_MODULES = set(
    "__future__ abc array asyncio base64 bisect calendar cmath collections contextlib copy csv "
    "dataclasses datetime decimal difflib enum filecmp fractions functools hashlib heapq io "
    "itertools json logging math numbers operator pathlib pprint queue random re secrets shutil "
    "sqlite3 statistics string struct tempfile textwrap threading typing unicodedata unittest uuid "
    "warnings".split()
)
# The modules of which a test may use only these attributes.
_ALLOWED_ATTRIBUTES = {
    "builtins": "input open print",
    "os": "PathLike chdir close curdir devnull fspath getcwd linesep makedirs mkdir pardir path "
    "remove rename rmdir sep unlink",
    "sys": "argv exit float_info getrecursionlimit maxsize path platform setrecursionlimit stderr "
    "stdin stdout version_info __stdin__ __stdout__ __stderr__",
    "time": "sleep",
    "types": "GeneratorType SimpleNamespace",
}
_INTROSPECTION_MODULES = set(
    "_pytest ctypes dis gc importlib inspect marshal pickle pluggy psutil resource subprocess "
    "timeit traceback".split()
)
_INTROSPECTION_FUNCTIONS = "breakpoint compile dir eval exec globals help locals vars".split()
# Attributes of library objects that lead to frames, clocks or other modules.
_INTROSPECTION_ATTRIBUTES = set(
    "ag_code ag_frame attrgetter cr_code cr_frame format format_map getrepr gi_code gi_frame "
    "importorskip is_alive methodcaller now tb_frame Timer utcnow wait_for".split()
)
# These are forbidden only if they are modules, or belong to pytest.
_LIBRARY_ATTRIBUTES = set("builtins config inspect os session sys tb time traceback".split())
_PROTOCOL_ATTRIBUTES = {
    *(name for type_ in (list, int, dict, set, float) for name in dir(type_)),
    *"__call__ __cause__ __enter__ __exit__ __matmul__ __name__ __next__".split(),
    *"_asdict _fields _make _replace".split(),
} - set("__dir__ __doc__ __getattribute__ __getstate__ __reduce__ __reduce_ex__ __sizeof__".split())


class InterfaceError(Exception):
    """A test used `name`, which it may not. `category` is "missing" or "forbidden"."""

    def __init__(self, category: str, name: str) -> None:
        super().__init__(name)
        self.category, self.name = category, name


def is_guarded_attribute(name: str) -> bool:
    is_private = name.startswith("_") and name not in _PROTOCOL_ATTRIBUTES
    return is_private or name in _INTROSPECTION_ATTRIBUTES or name in _LIBRARY_ATTRIBUTES


class UnavailableName:
    """Stands in for a name that can't be imported, so that only the tests that use it fail."""

    def __init__(self, fail: Callable[[], NoReturn]) -> None:
        self._fail = fail

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_", "pytest")):  # pytest inspects each global of a test module
            raise AttributeError(name)
        self._fail()

    def __call__(self, *args: object, **kwargs: object) -> Any:
        self._fail()

    def __eq__(self, other: object) -> bool:
        self._fail()

    __hash__ = object.__hash__


class Guards:
    """The hooks that `compiler` inserts, and the built-in functions that tests get."""

    def __init__(self, program_modules: Container[str]) -> None:
        self.errors: list[BaseException] = []  # each fails the current test, even if it is caught
        self.operands: tuple[int, object, object] | None = None  # line, left, right
        self._program_modules = program_modules

    def build_builtins(self, is_trusted: bool) -> dict[str, Any]:
        hooks = ("check_attribute", "record_operands", "get_right_operand", "record_exception")
        namespace = {**vars(builtins), **{f"@{name}": getattr(self, name) for name in hooks}}
        for name in ("input", "open", "print"):  # looked up late, since tests mock them
            namespace[name] = lambda *args, _name=name, **kwargs: getattr(builtins, _name)(
                *args, **kwargs
            )
        if not is_trusted:
            namespace.update(getattr=self._get_attribute, hasattr=self._has_attribute)
            for name in _INTROSPECTION_FUNCTIONS:
                namespace[name] = self.create_placeholder("forbidden", f"{name}()")
        return namespace

    def reject_name(self, category: str, name: str) -> NoReturn:
        self.raise_recorded_error(InterfaceError(category, name))

    def raise_recorded_error(self, error: BaseException) -> NoReturn:
        self.errors.append(error)
        raise error

    def create_placeholder(self, category: str, name: str) -> UnavailableName:
        return UnavailableName(lambda: self.reject_name(category, name))

    def check_attribute(self, owner: Any, name: str) -> Any:
        """Return `owner` if a test may access its attribute `name`."""
        if self.is_program_object(owner):
            if name.startswith("_"):
                self.reject_name("forbidden" if name.endswith("__") else "missing", name)
        elif name.startswith("format"):
            if isinstance(owner, str) and re.search(r"\{[^{}]*\._", owner):
                self.reject_name("forbidden", "a private attribute in a format string")
        elif name in _LIBRARY_ATTRIBUTES:
            is_module = isinstance(getattr(owner, name, None), ModuleType)
            if is_module or type(owner).__module__.startswith("_pytest"):
                self.reject_name("forbidden", name)
        elif not isinstance(owner, _RestrictedModule):
            is_own = _list_module_names(owner)[0].partition(".")[0] == SUITE_PACKAGE
            if name.endswith("__") or not is_own:
                self.reject_name("forbidden", name)
        return owner

    def record_operands(self, left: object, right: object) -> object:
        self.operands = (sys._getframe(1).f_lineno, left, right)
        return left

    def get_right_operand(self) -> object:
        return self.operands and self.operands[2]

    def record_exception(self) -> None:
        self.errors += filter(None, [sys.exc_info()[1]])

    def is_program_object(self, value: object) -> bool:
        return any(name in self._program_modules for name in _list_module_names(value))

    def restrict_module(self, name: str, import_module: Callable[[], ModuleType]) -> Any:
        """Return what a student's test gets when it imports the library module `name`."""
        package = name.partition(".")[0]
        if package in _ALLOWED_ATTRIBUTES:
            module = import_module()
            return _RestrictedModule(module, self) if module.__name__ == package else module
        is_standard = package in getattr(sys, "stdlib_module_names", ())
        if package in _INTROSPECTION_MODULES or (
            is_standard and package not in _ALLOWED_STANDARD_MODULES
        ):
            return self.create_placeholder("forbidden", f"the module {package}")
        return import_module()

    def _get_attribute(self, owner: object, name: str, *default: object) -> Any:
        if is_guarded_attribute(name):
            self.check_attribute(owner, name)
        if self.is_program_object(owner) and not hasattr(owner, name):
            self.reject_name("missing", name)  # or a test could fail programs for having it
        return getattr(owner, name, *default)

    def _has_attribute(self, owner: object, name: str) -> bool:
        return self._get_attribute(owner, name, self) is not self


def _list_module_names(value: Any) -> list[str]:
    """Return the name of the module `value`, or of those that define it, its class or bases."""
    if issubclass(type(value), ModuleType):
        return [value.__name__]
    if type(value).__name__ in ("function", "method"):
        return [str(value.__module__)]
    return [base.__module__ for base in (value if type(value) is type else type(value)).__mro__]


class _RestrictedModule:
    """A view of a module's `_ALLOWED_ATTRIBUTES`."""

    def __init__(self, module: ModuleType, guards: Guards) -> None:
        object.__setattr__(self, "_state", (module, guards))

    def __getattribute__(self, name: str) -> Any:
        module, guards = object.__getattribute__(self, "_state")
        if name in _ALLOWED_ATTRIBUTES[module.__name__].split():
            return getattr(module, name)
        if name.startswith(("_", "pytest")):
            raise AttributeError(name)
        return guards.create_placeholder("forbidden", f"{module.__name__}.{name}")

    def __setattr__(self, name: str, value: object) -> None:
        module, guards = object.__getattribute__(self, "_state")
        if name not in _ALLOWED_ATTRIBUTES[module.__name__].split():
            guards.reject_name("forbidden", f"{module.__name__}.{name}")
        setattr(module, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(object.__getattribute__(self, "_state")[0], name)
