"""Collect and run one suite with a pytest session that is already configured."""

from __future__ import annotations

import builtins
import collections
import os
import re
import resource
import sys
import unittest
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import pytest

from .compiler import SUITE_PREFIX
from .entropy import install_seeded_entropy
from .failures import describe_error, find_missing_name, format_value
from .guards import Guards, InterfaceError
from .importer import SuiteImporter
from .program import Program
from .records import MAX_TESTS, Job

_MAX_PARAMETER_VALUES = 20 * MAX_TESTS
_MAX_DETAILED_FAILURES = 200  # per suite, to stay within the output limit
_MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024
_MONITORING_TOOL_ID = 4
_AMBIGUOUS_VALUE = re.compile(r"<|.{200}", re.DOTALL)  # a default repr, or a truncated one
_WARM_UP_RUNS = 3  # so that no fork repeats lazy imports or the specialisation of bytecode
_CANARY_SOURCE = """
import unittest
def test_function(): assert 1 == 2
class TestCase(unittest.TestCase):
    def test_method(self): self.assertEqual(1, 2)
"""


class SuiteRunner:
    """A pytest plugin that reports each test's result. Call `run_suite` in a forked process."""

    def __init__(self, session: pytest.Session, program: Program) -> None:
        self._session = session
        self._program = program
        self._guards = Guards(program.modules)
        self._emit: Callable[..., None]
        self._has_called_test = False
        self._parameter_count = 0
        self._framework_state: list[tuple[Mapping[str, object], dict[str, object]]] = []
        session.config.pluginmanager.register(self)
        # Its hooks cost a fifth of each test, so only a suite that needs it gets it.
        self._logging_plugin = session.config.pluginmanager.unregister(name="logging-plugin")
        canary = ModuleType("canary")
        exec(_CANARY_SOURCE, vars(canary))
        self._canaries = list(self._collect_items("canary.py", canary))
        for _ in range(_WARM_UP_RUNS):
            self._have_canaries_failed()
        namespaces = (pytest, pytest.Function, unittest, unittest.TestCase, unittest.case, builtins)
        self._framework_state = [(vars(owner), dict(vars(owner))) for owner in namespaces]

    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> pytest.TestReport:
        """Record the result. pytest's own report would spend milliseconds on a traceback."""
        self._has_called_test |= call.when == "call"
        self._guards.errors += [call.excinfo.value] if call.excinfo else []
        location = (item.nodeid, None, item.name)
        if call.excinfo:
            return pytest.TestReport(item.nodeid, location, {}, "failed", "", call.when)
        return pytest.TestReport(item.nodeid, location, {}, "passed", None, call.when)

    def pytest_make_parametrize_id(self) -> None:
        self._parameter_count += 1
        if self._parameter_count > _MAX_PARAMETER_VALUES:
            self._abort_suite("too many tests")

    def run_suite(self, job: Job, emit: Callable[..., None]) -> None:
        self._emit = emit
        seed = job.seed << 32
        set_seed = install_seeded_entropy()
        set_seed(seed)
        if any(b"caplog" in content for content in job.files.values()):
            self._session.config.pluginmanager.register(self._logging_plugin)
        if not any(b"unittest" in content for content in job.files.values()):
            del self._canaries[1:], self._framework_state[2:]  # the rest are for unittest
        for name in job.interface.keys() & self._program.modules.keys():
            sys.modules.pop(name, None)  # an assignment's module may be named like a library's
        sys.meta_path.insert(0, self._program)
        if job.command == "discover" and not job.is_trusted:
            self._detect_caught_probes()
        importer = SuiteImporter(job, self._program, self._guards)
        items = self._collect_suite(job, importer)
        if len(items) > MAX_TESTS:
            self._abort_suite("too many tests")
        keys = list(items) if job.command == "discover" else job.test_keys
        selected = [(i, key) for i, key in enumerate(keys) if i not in job.skipped_indexes]
        selected = [(index, key) for index, key in selected if key in items]
        failure_count = 0
        for position, (index, key) in enumerate(selected):
            emit("start", index, *(_describe_item(key, items[key]) * (job.command == "discover")))
            set_seed(seed + zlib.crc32(key.encode(errors="replace")))
            next_item = items[selected[position + 1][1]] if position + 1 < len(selected) else None
            if error := self._run_item(items[key], next_item):
                failure_count += 1
                fields = describe_error(error, self._guards)
                emit("fail", *fields[: None if failure_count <= _MAX_DETAILED_FAILURES else 4])
            else:
                emit("pass")
            peak_memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_UNIT_BYTES
            if peak_memory > job.memory_bytes:
                self._abort_suite("memory")
        for module_name, names in importer.exported_names.items():
            emit("interface", module_name, *names)
        if self._have_canaries_failed():
            emit("canary-failed")

    def _abort_suite(self, reason: str) -> None:
        self._emit("abort", reason, 0)
        os._exit(0)

    def _collect_suite(self, job: Job, importer: SuiteImporter) -> dict[str, pytest.Item]:
        """Return the items of every test file that loads, by key. Emit the others' errors."""
        items, counts = {}, collections.Counter[str]()
        conftest_paths = [path for path in job.files if Path(path).name == "conftest.py"]
        for path in (*conftest_paths, *job.test_files):
            self._guards.errors.clear()
            try:
                module = importer.load_module(path)
                if path in conftest_paths:
                    self._register_fixtures(module)
                file_items = list(self._collect_items(path, module))
                for error in self._guards.errors:
                    raise error
            except BaseException as error:
                self._emit("load-error", path, *describe_error(error, self._guards))
                continue
            for item in file_items:
                name = item.nodeid.partition("[")[0]
                counts[name] += 1  # a key has an ordinal, since parameters may be random
                items[f"{name}#{counts[name]}"] = item
        return items

    def _register_fixtures(self, conftest: ModuleType) -> None:
        """Register `conftest` without its hooks, which could change results."""
        for name in list(vars(conftest)):
            if name.startswith("pytest_") and name != "pytest_generate_tests":
                delattr(conftest, name)
        self._session.config.pluginmanager.register(conftest)

    def _collect_items(self, path: str, module: ModuleType) -> Iterator[pytest.Item]:
        collector = pytest.Module.from_parent(
            self._session, path=self._session.path / path, nodeid=path
        )
        collector.obj = module
        return _iter_items(collector)

    def _run_item(self, item: pytest.Item, next_item: pytest.Item | None) -> BaseException | None:
        """Run `item`, and return the error that fails it, or None."""
        self._guards.errors.clear()
        self._guards.operands, self._has_called_test = None, False
        was_intact = self._is_framework_intact()
        item.ihook.pytest_runtest_protocol(item=item, nextitem=next_item)
        if not (was_intact and self._is_framework_intact()):
            return InterfaceError("tampered", "")
        if not (self._guards.errors or self._has_called_test):
            return InterfaceError("tampered", "")
        return next(iter(self._guards.errors), None)

    def _is_framework_intact(self) -> bool:
        # Courses do mock the built-in functions for input and output, even across tests.
        return all(
            namespace.get(name) is value or name in ("input", "open", "print", "_")
            for namespace, original in self._framework_state
            if not original.items() <= namespace.items()
            for name, value in original.items()
        )

    def _have_canaries_failed(self) -> bool:
        """Return whether the tests that must fail do so, as the framework reports them."""
        errors = [self._run_item(item, None) for item in self._canaries]
        return all(isinstance(error, AssertionError) for error in errors)

    def _detect_caught_probes(self) -> None:
        """Fail a test that looks for a missing name or into /proc, even if it catches the error.

        This runs only on the reference. Elsewhere, a test does the same until behaviour differs.
        """
        guards = self._guards

        def check_exception(code: CodeType, offset: int, error: BaseException) -> None:
            is_origin = not (error.__traceback__ and error.__traceback__.tb_next)
            if is_origin and code.co_filename.startswith(SUITE_PREFIX):
                guards.errors += [error] * bool(find_missing_name(error, guards))

        def check_event(event: str, arguments: tuple[Any, ...]) -> None:
            if event in ("open", "os.listdir", "os.scandir") and not isinstance(arguments[0], int):
                path = os.path.abspath(os.fsdecode(arguments[0] or "."))
                if f"{path}/".lstrip("/").startswith(("proc/", "sys/")):
                    guards.reject_name("forbidden", "/proc or /sys")

        sys.addaudithook(check_event)
        if monitoring := getattr(sys, "monitoring", None):  # since Python 3.12
            monitoring.use_tool_id(_MONITORING_TOOL_ID, "tournament")
            monitoring.register_callback(
                _MONITORING_TOOL_ID, monitoring.events.RAISE, check_exception
            )
            monitoring.set_events(_MONITORING_TOOL_ID, monitoring.events.RAISE)


def _iter_items(collector: pytest.Collector) -> Iterator[pytest.Item]:
    for node in collector.collect():
        yield from [node] if isinstance(node, pytest.Item) else _iter_items(node)


def _describe_item(key: str, item: Any) -> list[object]:
    """Return the fields of `protocol.DiscoveredTest`."""
    function = item.function
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code = getattr(function, "__code__", None)
    is_in_suite = code and code.co_filename.startswith(SUITE_PREFIX)
    path = code.co_filename[len(SUITE_PREFIX) :] if code and is_in_suite else ""
    values = item.callspec.params.values() if hasattr(item, "callspec") else ()
    parameters = ", ".join(map(format_value, values))
    if _AMBIGUOUS_VALUE.search(parameters):  # or different values would count as repeats
        parameters += f" #{key.rpartition('#')[2]}"
    return [key, item.nodeid[:300], path, getattr(function, "__qualname__", ""), parameters]
